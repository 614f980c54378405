"""An l2 penalty that needs no scaling, and minimising the malfare with it added outside."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from .._inputs.numeric import Summary
from .._inputs.samples import Samples
from .._matrices import dense_rows
from .._problem import Problem
from ..losses import Loss
from ..malfare import row_means

# Without a penalty, a level whose few rows share a class has no finite coefficient.
RIDGE_FOR_CATEGORIES = 1.0
BLOCK_ENTRIES = 1 << 16
# Each round cuts the error by about the penalty's share of the objective, so two or three suffice.
MAX_ROUNDS = 30
# The groups' multipliers are read off their risks, which must be more exact than the objective.
INNER_TOLERANCE = 1e-3


class Solution(NamedTuple):
    coef: Floats
    risks: Floats  # without the penalty
    penalty: float
    value: float  # their malfare, plus the penalty
    lower_bound: float
    status: int


def squared_units(samples: Samples, summary: Summary) -> Floats:
    """Each column's variance, or its squared span if it has two values, as an indicator does.

    A rare indicator has so little variance that a penalty in those units would not hold it.
    """
    totals = np.zeros(samples.n_features)
    n_blocks = 1 + len(samples.order) * samples.n_features // BLOCK_ENTRIES
    for rows in np.array_split(samples.order, n_blocks):
        centred = dense_rows(samples.features.values, rows) - summary.mean
        totals += np.einsum("ij,ij->j", centred, centred)
    variances = totals / len(samples.order)
    # Only a column with no value between its ends reaches this variance.
    most = (summary.high - summary.mean) * (summary.mean - summary.low)
    return np.where(variances >= most * (1 - 1e-9), (summary.high - summary.low) ** 2, variances)


def ridge_curvatures(ridge: float, loss: Loss, samples: Samples, summary: Summary) -> Floats:
    """The penalty's second derivative in each coefficient.

    `ridge` is scikit-learn's `1/C` for the logistic loss, and its `alpha` for the squared.
    """
    strength = ridge * (1 if loss.classifies else 2) / len(samples.order)
    return strength * squared_units(samples, summary)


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
