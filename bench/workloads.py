"""The tables that the benchmarks run on, and a stopwatch."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from oracles import tables
from scipy.special import expit


def timed(
    work: Callable[[], Any], seconds: float = 0.6, most: int = 25, rest: float = 0.15
) -> tuple[float, Any]:
    """The best time of as many runs as fit in `seconds`, and the result."""
    time.sleep(rest)  # until the previous contestant's threads have stopped spinning
    times: list[float] = []

    def has_time_left() -> bool:
        # A first run may pay for fresh memory, so it stands alone only if it was very long.
        return sum(times) < (4 * seconds if len(times) == 1 else seconds)

    while len(times) < most and has_time_left():
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result


def side_by_side(peer: Callable[[], Any], *ours: Callable[[], Any], seconds: float) -> list[float]:
    """Their times in the round with the median ratio, of up to five that fit in `seconds`.

    A shared machine's speed drifts, so only neighbouring times can be compared.
    """
    rounds, deadline = [], time.perf_counter() + seconds
    while not rounds or (len(rounds) < 5 and time.perf_counter() < deadline):
        rounds.append([timed(work, seconds / 100)[0] for work in (peer, *ours)])
    return sorted(rounds, key=lambda times: times[0] / sum(times[1:]))[(len(rounds) - 1) // 2]


def simulated(loss: str, n: int, d: int, g: int = 3, one_hot: bool = False) -> tables.Table:
    """Correlated or one-hot features in [-1, 1], and groups whose sizes fall off as 1/rank²."""
    rng = np.random.default_rng([n, d, g])
    if one_hot:
        levels = 1 / np.arange(1, 12)
        draws = rng.choice(11, (n, d // 10), p=levels / levels.sum())
        X = np.eye(11, dtype=bool)[draws][:, :, 1:].reshape(n, d).astype(float)
    else:
        X = rng.uniform(-0.6, 0.6, (n, d))
        X += rng.uniform(-0.4, 0.4, (n, 1))
    shares = 1 / np.arange(1, g + 1) ** 2 + 0.1 / g
    groups = rng.permutation(np.append(np.arange(g), rng.choice(g, n - g, p=shares / shares.sum())))
    truth = rng.normal(size=d) * 2 / np.sqrt(d)
    scores = X @ truth + X[:, 0] * rng.normal(size=g)[groups] / 2
    radius = float(np.ceil(1.5 * np.abs(truth).sum()))
    if loss == "logistic":
        return tables.Table(X, rng.random(n) < expit(scores), groups, loss, radius, None)
    return tables.Table(
        X, np.clip(scores + rng.normal(size=n), -6, 6), groups, loss, radius, (-6, 6)
    )


class Workload(NamedTuple):
    name: str
    load: Callable[[], tables.Table]
    intercept: bool = True


def poster_workload(n: int) -> Workload:
    return Workload(f"poster, {n:,} × 15", lambda: tables.poster(n), intercept=False)


def simulated_workload(loss: str, n: int, d: int, g: int = 3, one_hot: bool = False) -> Workload:
    name = f"{loss}, {n:,} × {d}" + " one-hot" * one_hot + f", {g} groups" * (g != 3)
    return Workload(name, lambda: simulated(loss, n, d, g, one_hot))


def real_workloads(*names: str) -> list[Workload]:
    """Empty where the tables are absent."""
    present = names if tables.available() else ()
    return [Workload(name, lambda name=name: tables.load(name)) for name in present]
