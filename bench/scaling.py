"""How time and memory grow, what an import costs, and how near the row pass is to the peak."""

from __future__ import annotations

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits
from wide import size_of, words
from workloads import simulated, timed

import fairpool as fp
from fairpool._core import supremum


def jobs(table, n_draws: int = 1000) -> dict[str, Callable[[], object]]:
    X, y, groups, loss, radius, _ = table
    model = fp.fit(X, y, groups, loss=loss, radius=radius)

    def certify(method: str) -> Callable[[], object]:
        return lambda: fp.certify(
            model, X, y, groups, method=method, feature_bound=1, n_draws=n_draws, random_state=0
        )

    fitting = {"fit": lambda: fp.fit(X, y, groups, loss=loss, radius=radius)}
    return fitting | {method: certify(method) for method in ("anchored", "uniform", "restricted")}


def growth(quick: bool) -> Iterator[dict]:
    """Whole calls, from 20,000 rows, 15 features, 10 groups, 1,000 draws."""
    n, draws = (500, 100) if quick else (20_000, 1000)
    variants = {
        "base, ms": jobs(simulated("logistic", n, 15, 10), draws),
        "10x rows": jobs(simulated("logistic", 10 * n, 15, 10), draws),
        "10x features": jobs(simulated("logistic", n, 150, 10), draws),
        "10x groups": jobs(simulated("logistic", n, 15, 100), draws),
        "10x draws": jobs(simulated("logistic", n, 15, 10), 10 * draws),
    }
    for job in ("fit", "anchored") if quick else variants["base, ms"]:
        base, *others = (
            timed(variant[job], most=1 if quick else 25)[0] for variant in variants.values()
        )
        row = [1e3 * base, *(seconds / base for seconds in others)]
        yield {"job": job} | dict(zip(variants, row, strict=True))


MEMORY_SCRIPT = """
import pickle, resource, sys, scipy.sparse, scipy.special, fairpool as fp
with open(sys.argv[1], "rb") as file:
    rows, penalty, method = pickle.load(file)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
model = fp.fit(*rows, loss="logistic", **penalty)
fp.certify(model, *rows, method=method, feature_bound=1, n_draws=100)
print(1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before))
"""


def run_python(*arguments: str) -> str:
    # A shell between us and Python keeps this process's peak memory out of the child's.
    command = ["sh", "-c", '"$@"; exit', "sh", sys.executable, *arguments]
    folder = Path(__file__).parent
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def peak_memory(name: str, X, method: str = "anchored", groups=None, **penalty: float) -> dict:
    """What `fit` and then `certify` add to a fresh process, over the size of their input."""
    rng, n = np.random.default_rng(0), X.shape[0]
    signal = X @ (rng.normal(size=X.shape[1]) * (np.arange(X.shape[1]) < 50)).astype(np.float32)
    y = signal - signal.mean() > 2 * signal.std() * rng.logistic(size=n)
    if groups is None:
        groups = rng.choice(3, n, p=[0.75, 0.2, 0.05])
    with tempfile.NamedTemporaryFile() as file:
        pickle.dump(((X, y, groups), penalty, method), file, protocol=5)
        file.flush()
        peak = float(run_python("-c", MEMORY_SCRIPT, file.name))
    return {
        "what": f"peak memory of fit and {method} over the input, {n:,} × {X.shape[1]:,} {name}",
        "ratio": peak / sum(map(size_of, (X, y, groups))),
    }


def footprint(quick: bool) -> Iterator[dict]:
    rng, n = np.random.default_rng(0), 2_000 if quick else 1_000_000
    X = rng.uniform(-1, 1, (n, 50))
    yield peak_memory("float64", X, radius=15)
    yield peak_memory("float64", X, "restricted", radius=15)
    if not quick:
        yield peak_memory("sparse", words(rng, n // 10, n // 25), ridge=1)
        yield peak_memory("sparse", words(rng, n // 5, n), radius=100)
        thin = sparse.random_array((n, 250), density=0.012, format="csr", rng=rng)
        yield peak_memory("sparse", thin, ridge=1)
        yield peak_memory("float32", X.astype(np.float32), radius=15)
        yield peak_memory("float32", X.astype(np.float32).reshape(-1, 1000), ridge=1)
        yield peak_memory("Boolean", X > 0, radius=15)
        groups = np.arange(n // 4) % 100_000
        yield peak_memory("in 100,000 groups", X[: n // 4], groups=groups, radius=15)
    clock = "import time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"
    runs = [
        [float(run_python("-c", clock.format(name))) for name in ("fairpool", "numpy")]
        for _ in range(1 if quick else 30)
    ]
    ours, numpys = np.min(runs, axis=0)
    yield {"what": "import fairpool over import numpy", "ratio": ours / numpys}


def row_pass(quick: bool) -> Iterator[dict]:
    """Double-precision passes on one thread, against a large matrix product on one thread."""
    side = 200 if quick else 2000
    square = np.ones((side, side))
    with threadpool_limits(1):
        peak = 2 * side**3 / timed(lambda: square @ square)[0]
    for d in (15,) if quick else (15, 50, 200):
        X, y, groups, loss, radius, _ = simulated("logistic", 2_000 if quick else 50_000, d)
        malfare = fp.PowerMean()
        # A limit of one pass makes that pass exact.
        region = fp.RestrictedClass(
            X, y, groups, loss=loss, malfare=malfare, radius=100 * radius, threshold=0.7
        )._region
        directions = np.random.default_rng(0).normal(size=(96, d))
        seconds = timed(lambda r=region, c=directions: supremum.maximise(r, c, 1e-9, 1, 1))[0]
        per_row = seconds / len(directions) / len(X)
        # Two products with the row, and 17 multiply-adds for the exponential and the loss.
        flops = 2 * (2 * d + 17) / per_row
        yield {
            "features": d,
            "ns a row": 1e9 * per_row,
            "GFLOP/s": flops / 1e9,
            "% of dgemm": 100 * flops / peak,
        }
