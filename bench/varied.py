"""The certificates' race again, on random tables of every size, kind and form."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import certificates
import numpy as np
import pandas as pd
from oracles.tables import Table
from scipy.special import expit
from simulated import log_uniform
from workloads import Workload

N_TABLES, MOST_ENTRIES, FIRST_SEED = 40, 2_000_000, 100
TARGET_RANGE = (-8, 8)


def correlated(rng: np.random.Generator, n: int, d: int) -> np.ndarray:
    return rng.normal(size=(n, d)) + rng.normal(size=(n, 5)) @ rng.normal(0, 0.8, (5, d))


def one_hot(rng: np.random.Generator, n: int, d: int) -> np.ndarray:
    """Two numbers, and categories of about a dozen levels."""
    count = max(d // 12, 1)
    shares = 1 / np.arange(1, max(d // count, 2) + 1)
    levels = rng.choice(len(shares), (n, count), p=shares / shares.sum())
    return np.c_[rng.normal(size=(n, 2)), np.eye(len(shares))[levels].reshape(n, -1)]


KINDS: dict[str, Callable[[np.random.Generator, int, int], np.ndarray]] = {
    "independent": lambda rng, n, d: rng.normal(size=(n, d)),
    "correlated": correlated,
    "amounts": lambda rng, n, d: rng.lognormal(
        rng.uniform(0, 5, d), rng.uniform(0, 1.3, d), (n, d)
    ),
    "counts": lambda rng, n, d: rng.poisson(rng.uniform(0.1, 3, d), (n, d)),
    "Boolean": lambda rng, n, d: rng.random((n, d)) < rng.uniform(0.02, 0.5, d),
    "one-hot": one_hot,
}
FORMS = {"array": np.asarray, "float32": np.float32, "frame": pd.DataFrame}


def table_of(rng: np.random.Generator, loss: str, X: np.ndarray, g: int, form: str) -> Table:
    """The groups are of one size, or fall off as 1/rank or 1/rank²."""
    n, d = X.shape
    shares = 1 / np.arange(1, g + 1) ** rng.integers(3) + 0.02 / g
    groups = rng.permutation(np.append(np.arange(g), rng.choice(g, n - g, p=shares / shares.sum())))
    signal = (X - X.mean(axis=0)) / X.std(axis=0) @ rng.standard_t(3, d)
    scores = rng.uniform(0.7, 2.5) * np.clip(signal / signal.std(), -4, 4)
    scores += rng.normal(-rng.uniform(0, 2), 0.2, g)[groups]
    if loss == "logistic":
        return Table(FORMS[form](X), rng.random(n) < expit(scores), groups, loss, 0, None)
    y = np.clip(scores + rng.normal(size=n), *TARGET_RANGE)
    return Table(FORMS[form](X), y, groups, loss, 0, TARGET_RANGE)


def workload(seed: int, loss: str, most_entries: int) -> Workload:
    rng, n, d = np.random.default_rng(FIRST_SEED + seed), 0, 0
    while not 2 * d < n <= most_entries / max(d, 1):
        n, d = round(log_uniform(rng, 1000, 300_000)), round(log_uniform(rng, 3, 1000))
    g = min(round(log_uniform(rng, 2, 500)), n // 20)
    kind, form = rng.choice(list(KINDS)), rng.choice(list(FORMS))
    X = KINDS[kind](rng, n, d)
    name = f"{n:,} × {X.shape[1]} {kind} {form}, {g} groups"
    return Workload(name, partial(table_of, rng, loss, X, g, form))


def run(quick: bool) -> Iterator[dict]:
    count, most_entries, seconds = (1, 10_000, 0.1) if quick else (N_TABLES // 2, MOST_ENTRIES, 3)
    for first, loss in [(0, "logistic"), (count, "squared")]:
        workloads = (workload(first + k, loss, most_entries) for k in range(count))
        rows = [certificates.compare(each, seconds) for each in workloads]
        for job in (name for name in rows[0] if name.endswith(", ratio")):
            ratios = [row[job] for row in rows]
            quantiles = np.quantile(ratios, np.linspace(0, 1, 5)).tolist()
            yield {
                "loss": loss,
                "job": job.removesuffix(", ratio"),
                **dict(zip(["least", "25%", "median", "75%", "most"], quantiles, strict=True)),
                "slowest table": rows[np.argmin(ratios)]["case"],
            }
