"""Suprema per second, beside SLSQP and Clarabel on the same classes and directions."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
from oracles.convex import Case, ConicSupremum
from peers import Slsqp
from threadpoolctl import threadpool_limits
from workloads import Workload, poster_workload, real_workloads, simulated_workload, timed

import fairpool as fp

POWERS = (1, 2, np.inf)
Choice = tuple[Workload, float, str]  # the power, and whose class: the "small" or "large" group


def choices(quick: bool) -> list[Choice]:
    if quick:
        small = [poster_workload(1000), simulated_workload("squared", 1000, 5)]
        return [(workload, p, "small") for workload in small for p in POWERS]
    standard = [
        *map(poster_workload, (2_000, 10_000, 100_000)),
        simulated_workload("squared", 10_000, 2),
        simulated_workload("squared", 10_000, 50),
        *real_workloads("compas", "adult", "communities"),
    ]
    return [(workload, p, "small") for workload in standard for p in POWERS] + [
        (simulated_workload("logistic", 200, 2, g=2), 1, "small"),
        (simulated_workload("logistic", 1_000_000, 10), 1, "small"),
        (simulated_workload("logistic", 5_000, 500), 1, "small"),
        (simulated_workload("squared", 5_000, 500), 2, "small"),
        (simulated_workload("logistic", 20_000, 60, one_hot=True), 2, "small"),
        (simulated_workload("squared", 20_000, 200, one_hot=True), 1, "small"),
        (simulated_workload("logistic", 20_000, 20, g=200), 2, "small"),
        (simulated_workload("squared", 20_000, 20, g=200), np.inf, "small"),
        (simulated_workload("logistic", 20_000, 20), 3, "small"),
        (poster_workload(100_000), 1, "large"),
        (simulated_workload("logistic", 30_000, 40, g=5), 2, "large"),
    ]


def poster_class(workload: Workload, p: float, whose: str) -> tuple[Case, np.ndarray, np.ndarray]:
    """A group's class with proved constants and size weights, 1,000 directions, and the fit."""
    X, y, groups, loss, radius, target_range = workload.load()
    malfare = fp.PowerMean(p, "size")
    model = fp.fit(
        X, y, groups, loss=loss, malfare=malfare, radius=radius, fit_intercept=workload.intercept
    )
    wanted = 0.05 * len(y) if whose == "small" else len(y)
    group = np.abs(np.log(model.sizes / wanted)).argmin()
    found = fp.empirical_class(
        model, X, y, groups, model.groups[group], feature_bound=1, target_range=target_range,
        random_state=0,
    )  # fmt: skip
    codes = np.searchsorted(model.groups, groups)
    X = np.column_stack([X, np.ones(len(X))]) if workload.intercept else X
    y = y if model.classes is None else np.where(y == model.classes[1], 1.0, -1.0)
    case = Case(X, y, codes, loss, p, model.sizes / len(y), radius, found.shifts, found.threshold)
    own, rng = X[codes == group], np.random.default_rng(0)
    directions = np.array([rng.choice([-1.0, 1.0], len(own)) @ own / len(own) for _ in range(500)])
    return case, np.stack([directions, -directions], axis=1).reshape(1000, -1), model.parameters


def peer_time(solve, directions: np.ndarray, ours: fp.Suprema, case: Case, budget: float) -> float:
    """Mean seconds a solve. No feasible point of the peer's may beat our upper value."""
    times, agreed = [], 0
    centre = ours.argmax.mean(axis=0)
    with threadpool_limits(1):
        while len(times) < 2 or (sum(times) < budget and len(times) < 100):
            k = len(times)
            seconds, point = timed(lambda k=k: solve(directions[k]), most=1, rest=0)
            times.append(seconds)
            if point is not None:
                assert directions[k] @ case.pull_inside(point, centre) <= ours.upper[k]
                width = ours.upper[k] + ours.upper[k ^ 1]
                agreed += abs(directions[k] @ point - ours.upper[k]) <= 1e-3 * width
    assert agreed >= len(times) / 2, "the peer's answers differ from ours"
    return float(np.mean(times))


def measure(workload: Workload, p: float, whose: str, quick: bool) -> dict:
    case, directions, fitted = poster_class(workload, p, whose)
    ours = {}
    for threads in (1, 2):
        seconds, result = timed(lambda n=threads: case.restricted_class(n).sup(directions))
        assert result.converged.all()
        ours[threads] = seconds / len(directions)
    budget = 0.05 if quick else 1.5
    slsqp = Slsqp(case)
    peers = {
        "SLSQP": peer_time(lambda c: slsqp.supremum(c, fitted), directions, result, case, budget)
    }
    # Beyond this a logistic cone program takes minutes, and cannot be the faster peer.
    if case.X.size <= (150_000 if case.loss == "logistic" else 600_000):
        conic = ConicSupremum(case, tolerance=None)
        conic(directions[0])
        peers["Clarabel"] = peer_time(conic, directions, result, case, budget)
    best = min(peers.values())
    return {
        "case": workload.name + ", large group" * (whose == "large"),
        "p": f"{p:g}",
        "µs, 1 thread": 1e6 * ours[1],
        "µs, 2 threads": 1e6 * ours[2],
        "SLSQP ms": 1e3 * peers["SLSQP"],
        "Clarabel ms": 1e3 * peers["Clarabel"] if "Clarabel" in peers else None,
        "ratio per core": best / ours[1],
        "ratio": best / ours[2],
    }


def tolerances(quick: bool) -> Iterator[dict]:
    """What `empirical_classes.WIDTH_RTOL` trades: the excess of the mean width, against time."""
    workloads = [poster_workload(1000), *([] if quick else real_workloads("compas", "adult"))]
    for workload in workloads:
        case, directions, _ = poster_class(workload, 1, "small")
        members = case.restricted_class()
        exact = members.sup(directions, rtol=1e-6).upper.mean()
        for rtol in (1e-4, 1e-2, 2e-2, 5e-2):
            seconds, result = timed(partial(members.sup, directions, rtol=rtol))
            excess = 100 * (result.upper.mean() / exact - 1)
            yield {"case": workload.name, "rtol": rtol, "ms": 1e3 * seconds, "excess, %": excess}


def run(quick: bool) -> Iterator[dict]:
    for choice in choices(quick):
        yield measure(*choice, quick)
