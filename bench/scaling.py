"""How time and memory grow, what an import costs, and how near the row pass is to the peak."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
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
import resource, sys, numpy as np, fairpool as fp
n, method = int(sys.argv[1]), sys.argv[2]
rng = np.random.default_rng(0)
X = rng.uniform(-1, 1, (n, 50))
y, groups = X[:, 0] + rng.logistic(size=n) > 0, rng.choice(3, n, p=[0.75, 0.2, 0.05])
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
model = fp.fit(X, y, groups, loss="logistic", radius=15)
fp.certify(model, X, y, groups, method=method, feature_bound=1, n_draws=100)
print(1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / X.nbytes)
"""


def run_python(*arguments: str) -> str:
    # A shell between us and Python keeps this process's peak memory out of the child's.
    command = ["sh", "-c", '"$@"; exit', "sh", sys.executable, *arguments]
    folder = Path(__file__).parent
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def footprint(quick: bool) -> Iterator[dict]:
    n = 10_000 if quick else 1_000_000
    for method in ("anchored", "restricted"):
        ratio = float(run_python("-c", MEMORY_SCRIPT, str(n), method))
        yield {
            "what": f"peak memory of fit and {method} over the size of X, {n:,} × 50",
            "ratio": ratio,
        }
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
