"""A lasso on packed rows, by the proximal Newton method."""

from __future__ import annotations

import numpy as np

from .._arrays import Floats
from .._core.penalty import Penalty
from .._core.risks import risks_and_gradient, weighted_hessian
from .._core.search import Search
from .._core.softening import Softening
from .._core.stream import Stream
from .._problem import Problem
from .._runtime import serial_blas
from ..losses import SQUARED
from ..status import Status
from .base import Solution
from .streamed import FLATTEST_IF_PENALISED, MAX_PASSES

MAX_STEPS = 100  # halved ones included; five is usual
COLLINEAR_GUARD = 1e-10  # of the Hessian's diagonal, which lets equal columns be factorised


def minimise_with_lasso(
    problem: Problem, ridge: Floats, lasso: Floats, tolerance: float, start: Floats
) -> Solution:
    objective, weights, n_threads = problem.objective(), problem.weights, problem.n_threads

    def visit(coef: Floats) -> tuple[Solution, Floats]:
        risks, gradient = risks_and_gradient(objective, coef, weights, n_threads)
        penalty = float(ridge @ coef**2 / 2 + lasso @ np.abs(coef))
        value = float(weights @ risks) + penalty
        return Solution(coef, risks, penalty, value, 0.0, Status.OUT_OF_PASSES), gradient

    (best, gradient), step = visit(start), None
    for _ in range(MAX_STEPS):
        if step is None:
            hessian = weighted_hessian(objective, best.coef, weights, n_threads)
            model = _model_search(hessian, gradient, best.coef, ridge, lasso, tolerance)
            at_best = model.value
            model.run(MAX_PASSES)
            step, gain = model.coef - best.coef, at_best - model.value
        trial, trial_gradient = visit(best.coef + step)
        lower_bound = min(best.value - 2 * gain, trial.value)
        if trial.value <= best.value:
            best, gradient, step = trial, trial_gradient, None
        else:
            step = step / 2
        if best.value - lower_bound <= tolerance:
            return best._replace(lower_bound=lower_bound, status=Status.CONVERGED)
    return best


def _model_search(
    hessian: Floats, gradient: Floats, at: Floats, ridge: Floats, lasso: Floats, tolerance: float
) -> Search:
    """Up to a constant, the quadratic model is least squares on the rows of the Hessian's root."""
    d, diagonal = len(at), hessian.diagonal()
    with serial_blas:
        root = np.linalg.cholesky(hessian + np.diag(COLLINEAR_GUARD * diagonal + 1e-200))
        targets = (at @ root - np.linalg.solve(root, gradient)) * np.sqrt(d / 2)
    rows = np.ascontiguousarray(root.T) * np.sqrt(d / 2)
    largest = np.abs(rows).max(axis=0)
    stream = Stream(
        rows, targets, np.arange(d), np.array([d]), SQUARED.name, np.zeros(d), False, largest
    )
    penalty = Penalty(ridge, lasso, np.inf)
    search = Search(stream, Softening(1, np.ones(1)), penalty, tolerance, FLATTEST_IF_PENALISED, 1)
    search.start_at(at)
    return search
