"""A lasso on packed rows, as a ridge that is reweighted on each quadratic model of the loss."""

from __future__ import annotations

import numpy as np

from .._arrays import Floats
from .._core.risks import weighted_hessian
from .._problem import Problem
from .._runtime import interruptibly
from .base import Solution
from .outer_ridge import minimise_penalised

MODELS, REWEIGHTINGS = 3, 20
COLLINEAR_GUARD = 1e-12  # keeps equal columns apart where the ridge is lost in rounding


def minimise_with_lasso(
    problem: Problem, ridge: Floats, lasso: Floats, tolerance: float, start: Floats
) -> Solution:
    def ridge_at(point: Floats) -> Floats:
        # A coefficient whose penalty is this small is as good as 0.
        costs = np.maximum(lasso * np.abs(point), tolerance / len(point))
        return np.asarray(lasso**2 / costs + ridge)

    def reweighted(hessian: Floats, last_ridge: Floats, point: Floats) -> Floats:
        hessian = hessian + COLLINEAR_GUARD * np.diag(np.diag(hessian))
        pull = hessian @ point + last_ridge * point  # since `point` is optimal with that ridge
        for _ in range(REWEIGHTINGS):
            point = np.linalg.solve(hessian + np.diag(ridge_at(point)), pull)
        return point

    point = start
    for _ in range(MODELS):
        last_ridge = ridge_at(point)
        point = problem.minimise(tolerance, point, penalty=last_ridge).coef
        hessian = weighted_hessian(problem.objective(), point, problem.weights, problem.n_threads)
        point = interruptibly(reweighted, hessian, last_ridge, point)
    found = minimise_penalised(problem, ridge_at(point), tolerance, point)
    penalty = float(ridge @ found.coef**2 / 2 + lasso @ np.abs(found.coef))
    value = found.value - found.penalty + penalty
    return found._replace(penalty=penalty, value=value, lower_bound=0.0)
