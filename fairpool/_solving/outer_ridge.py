"""Minimising the malfare of packed rows with a ridge added outside it."""

from __future__ import annotations

import math

import numpy as np

from .._arrays import Floats
from .._problem import Problem
from ..malfare import row_means
from .base import Solution

# Each round cuts the error by about the penalty's share of the objective, so two or three suffice.
MAX_ROUNDS = 30
# The groups' multipliers are read off their risks, which must be more exact than the objective.
INNER_TOLERANCE = 1e-3


def minimise_penalised(
    problem: Problem, curvatures: Floats | None, tolerance: float, start: Floats
) -> Solution:
    """Minimise `malfare(risks) + curvatures·coef²/2`.

    The core adds a penalty to each risk, which is the same at `p = 1` and at infinity, and
    otherwise gives a lower bound. In between, each round rescales that penalty and shifts the
    risks back, so that the two objectives have the same gradient at the last round's point.
    """
    if curvatures is None:
        plain = problem.minimise(tolerance, start)
        return Solution(plain.coef, plain.risks, 0.0, plain.value, plain.lower_bound, plain.status)
    found = _solve_inside(problem, curvatures, tolerance, start)
    if problem.p in (1, math.inf):
        return found
    lower_bound = found.lower_bound
    for _ in range(MAX_ROUNDS):
        if found.value - lower_bound <= tolerance:
            break
        factor = 1 / _multipliers(problem, found.risks).sum()
        inner = INNER_TOLERANCE * tolerance
        found = _solve_inside(problem, curvatures, inner, found.coef, factor, found.penalty)
        lower_bound = max(lower_bound, _dual_bound(problem, curvatures, inner, found))
    return found._replace(lower_bound=lower_bound)


def _solve_inside(
    problem: Problem,
    curvatures: Floats,
    tolerance: float,
    start: Floats,
    factor: float = 1.0,
    expected: float = 0.0,
) -> Solution:
    """With `factor * (penalty - expected)` added to each risk. The bound is of that problem."""
    shifts = np.full(len(problem.weights), -factor * expected)
    minimum = problem.minimise(tolerance, start, shifts, factor * curvatures)
    penalty = float(curvatures @ minimum.coef**2) / 2
    risks = np.maximum(minimum.risks - factor * penalty, 0.0)
    value = float(row_means(risks[np.newaxis], problem.p, problem.weights)[0]) + penalty
    return Solution(minimum.coef, risks, penalty, value, minimum.lower_bound, minimum.status)


def _multipliers(problem: Problem, risks: Floats) -> Floats:
    """The malfare's gradient `u` at these risks. At any others, it is at least `u·risks`."""
    ratios = np.maximum(risks, 1e-300) / max(risks.max(), 1e-300)
    powers = problem.weights * ratios ** (problem.p - 1)
    return np.asarray(np.maximum(powers / (powers @ ratios) ** (1 - 1 / problem.p), 1e-100))


def _dual_bound(problem: Problem, curvatures: Floats, tolerance: float, found: Solution) -> float:
    """A lower bound on the optimum: that of the weighted sum which touches the malfare here."""
    multipliers = _multipliers(problem, found.risks)
    total = float(multipliers.sum())
    weighted = problem._replace(p=1.0, weights=multipliers / total)
    return total * _solve_inside(weighted, curvatures, tolerance, found.coef, 1 / total).lower_bound
