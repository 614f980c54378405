"""The public `fit`, beside each peer at the loosest tolerance that reaches the same objective."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import wide
from oracles.convex import Case
from peers import Slsqp, pooled_fitters, wide_lasso_fitters, wide_ridge_fitters
from scipy import sparse
from scipy.special import expit
from workloads import (
    Workload,
    poster_workload,
    real_workloads,
    side_by_side,
    simulated_workload,
    timed,
)

import fairpool as fp
from fairpool._inputs.samples import as_samples
from fairpool._matrices import product
from fairpool.training.ridge import squared_units

TOLERANCES = 10.0 ** -np.arange(1, 11)
HOPELESS = 2  # times the best peer's time, which is more than one run's noise


def quickest_run(
    fit: Callable[[float], np.ndarray], good: Callable[[np.ndarray], bool], to_beat: float
) -> tuple[float, float | None]:
    """Its time and tolerance: none for a peer that fails, never gets there, or is far too slow."""
    for tol in TOLERANCES:
        try:
            seconds, coef = timed(lambda tol=tol: fit(tol), most=1, rest=0)
        except (ValueError, np.linalg.LinAlgError):
            break
        # The first runs may include a compilation.
        if tol < TOLERANCES[1] and seconds > HOPELESS * to_beat:
            break
        if good(coef):
            return timed(lambda tol=tol: fit(tol), seconds=0.3)[0], tol
        if seconds > 20:
            break
    return np.inf, None


def race(ours: Callable, fitters: dict[str, Callable], good: Callable[[np.ndarray], bool]) -> dict:
    """Our time beside the fastest peer's."""
    fastest, best, tolerance = None, np.inf, None
    for name, fit in reversed(fitters.items()):  # the last are usually the fastest
        seconds, tol = quickest_run(fit, good, best)
        if seconds < best:
            fastest, best, tolerance = name, seconds, tol
    assert fastest is not None, "no peer reaches our objective"
    theirs, own = side_by_side(partial(fitters[fastest], tolerance), ours, seconds=5)
    return {"ms": 1e3 * own, "fastest peer": fastest, "its ms": 1e3 * theirs, "ratio": theirs / own}


def measure(workload: Workload, p: float, shrink: float | None) -> dict:
    """`shrink` scales the table's radius; None leaves the norm free."""
    X, y, groups, loss, radius, _ = workload.load()
    radius = shrink and shrink * radius
    malfare = fp.PowerMean(p, "size" if p == 1 else "equal")
    fit_ours = partial(fp.fit, X, y, groups, loss=loss, malfare=malfare, radius=radius)
    model = fit_ours()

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

    case_columns = {"case": workload.name, "p": f"{p:g}", "ball": "yes" if radius else "no"}
    return case_columns | race(fit_ours, fitters, reaches)


def measure_wide(case: wide.Case, table: tuple, radius: float | None) -> dict:
    """A pooled logistic fit on a ball, or else with `ridge=1`.

    It has no intercept, since liblinear cannot leave one unpenalised and celer has none.
    """
    X, y, groups = table
    settings = {"radius": radius, "ridge": 0 if radius else 1, "fit_intercept": False}
    pooled = fp.PowerMean(1, "size")
    fit_ours = partial(fp.fit, *table, loss="logistic", malfare=pooled, **settings)
    model = fit_ours()
    assert model.status == fp.Status.CONVERGED

    if radius:
        gradient = (expit(model.decision_function(X)) - y) @ X / len(y)
        strength, power, coef = float(np.abs(gradient).max()), 1, model.coef
        fitters = wide_lasso_fitters(strength, X, y)
    else:  # the peers get the columns in the ridge's own units, free of charge
        samples = as_samples(X, y, groups, classify=True, n_threads=None)
        units = np.sqrt(squared_units(samples, samples.summary(None))) + (model.coef == 0)
        X = X @ sparse.diags_array(1 / units) if sparse.issparse(X) else X / units.astype(X.dtype)
        strength, power, coef = 0.5 / len(y), 2, model.coef * units
        fitters = wide_ridge_fitters(X, y)

    def objective(coef: np.ndarray) -> float:
        scores = product(X, coef.astype(float))
        losses = np.logaddexp(0, scores) - y * scores
        return float(losses.mean() + strength * np.sum(np.abs(coef, dtype=float) ** power))

    ours, allowed = objective(coef), model.tol * np.log(2)

    def reaches(coef: np.ndarray) -> bool:
        excess = objective(coef) - ours
        assert excess >= -2 * allowed, "a peer found a better optimum"
        return excess <= allowed

    return {
        "case": f"{case.n_rows:,} × {case.n_features:,} {case.features.__name__}",
        "penalty": f"radius {radius:,}" if radius else "ridge 1",
        "coefficients not 0": f"{np.count_nonzero(model.coef):,}",
    } | race(fit_ours, fitters, reaches)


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
        simulated_workload("squared", 10_000, 20),
        simulated_workload("squared", 1_000_000, 10),
        simulated_workload("squared", 100_000, 50),
        simulated_workload("squared", 30_000, 150),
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


def run_wide(quick: bool) -> Iterator[dict]:
    dense, weighted_words, embeddings, words, correlated = wide.CASES
    if quick:  # a ball would wait for skglm to compile
        small = words._replace(n_rows=500, n_features=700)
        yield measure_wide(small, small.table(), None)
        return
    for case, radii in [
        (words, (None, 100, 1000)),
        (weighted_words, (None, 500)),
        (dense, (None, 10)),
        (embeddings, (None,)),
        (correlated, (None,)),
    ]:
        table = case.table()
        yield from (measure_wide(case, table, radius) for radius in radii)
