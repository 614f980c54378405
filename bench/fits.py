"""The public `fit`, beside each peer at the loosest tolerance that reaches the same objective."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from oracles.convex import Case
from peers import Slsqp, pooled_fitters
from scipy.special import expit
from workloads import Workload, poster_workload, real_workloads, simulated_workload, timed

import fairpool as fp

TOLERANCES = 10.0 ** -np.arange(2, 11)
HOPELESS = 10  # times the best peer's time, which is more than one run's noise


def time_to_reach(
    fit: Callable[[float], np.ndarray], good: Callable[[np.ndarray], bool], to_beat: float
) -> float:
    """Infinite for a peer that fails, never gets there, or is too slow to be the fastest."""
    for tol in TOLERANCES:
        try:
            seconds, coef = timed(lambda tol=tol: fit(tol), most=1, rest=0)
        except (ValueError, np.linalg.LinAlgError):
            break
        # The first run may include a compilation.
        if tol < TOLERANCES[0] and seconds > HOPELESS * to_beat:
            break
        if good(coef):
            return timed(lambda tol=tol: fit(tol), seconds=0.3)[0]
        if seconds > 20:
            break
    return np.inf


def measure(workload: Workload, p: float, shrink: float | None) -> dict:
    """`shrink` scales the table's radius; None leaves the norm free."""
    X, y, groups, loss, radius, _ = workload.load()
    radius = shrink and shrink * radius
    malfare = fp.PowerMean(p, "size" if p == 1 else "equal")
    seconds, model = timed(lambda: fp.fit(X, y, groups, loss=loss, malfare=malfare, radius=radius))

    full, logistic = np.column_stack([X, np.ones(len(X))]), loss == "logistic"
    y = (y == model.classes[1]).astype(float) if logistic else y
    weights = malfare.group_weights(model.groups, model.sizes)
    codes = np.searchsorted(model.groups, groups)
    case = Case(full, 2 * y - 1 if logistic else y, codes, loss, p, weights, radius, 0 * weights)
    allowed = model.tol * case.value(0 * model.parameters)
    if p == 1:
        # On the ball's boundary, the largest entry of the gradient is the equivalent penalty.
        scores = model.decision_function(X)
        gradient = (expit(scores) - y if logistic else 2 * (scores - y)) @ full / len(y)
        penalty = float(np.abs(gradient).max()) if radius else 0.0
        fitters = {
            name: lambda tol, fit=fit: fit(full if radius else X, y, tol)
            for name, fit in pooled_fitters(loss, penalty).items()
        }
    else:
        penalty, fitters = 0.0, {"SLSQP": lambda tol: Slsqp(case).fit(tol)}

    def reaches(coef: np.ndarray) -> bool:
        norms = np.abs(coef).sum() - np.abs(model.parameters).sum()
        excess = case.value(coef) - model.objective + penalty * norms
        assert excess >= -2 * allowed, "a peer found a better optimum"
        return excess <= allowed

    peers: dict[str, float] = {}
    for name, fit in reversed(fitters.items()):  # the last are usually the fastest
        peers[name] = time_to_reach(fit, reaches, min(peers.values(), default=np.inf))
    fastest = min(peers, key=peers.__getitem__)
    assert peers[fastest] < np.inf, "no peer reaches our objective"
    return {
        "case": workload.name,
        "p": f"{p:g}",
        "ball": "yes" if radius else "no",
        "ms": 1e3 * seconds,
        "fastest peer": fastest,
        "its ms": 1e3 * peers[fastest],
        "ratio": peers[fastest] / seconds,
    }


def run(quick: bool) -> Iterator[dict]:
    if quick:
        yield measure(poster_workload(2_000), 1, None)
        yield measure(simulated_workload("squared", 2_000, 10), 1, None)
        yield measure(poster_workload(2_000), np.inf, 0.2)
        return
    balls = {"adult": 1, "law_gpa": 0.5}
    for workload in [
        *map(poster_workload, (10_000, 100_000)),
        *real_workloads("adult", "law_gpa"),
        simulated_workload("squared", 10_000, 2),
        simulated_workload("squared", 100_000, 50),
        simulated_workload("logistic", 1_000_000, 50),
        simulated_workload("logistic", 50_000, 200, one_hot=True),
        simulated_workload("logistic", 20_000, 20, g=200),
        simulated_workload("logistic", 10_000, 500),
        simulated_workload("squared", 10_000, 500),
        simulated_workload("squared", 12_000, 600),
    ]:
        yield measure(workload, 1, None)
        yield measure(workload, 1, balls.get(workload.name, 0.2))
    for workload in real_workloads("adult"):
        yield from (measure(workload, p, 1) for p in (2, np.inf))
