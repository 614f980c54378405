"""Models fitted without a group, and the coordinates in which distances from them are measured.

Nothing here ever receives the rows of the group being certified. That independence is the one
condition of the anchored bound's proof.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .._arrays import Floats, Indices
from .._core.risks import weighted_hessian
from .._inputs.samples import Samples
from .._problem import Problem, centring_offsets, pack
from .._runtime import interruptibly
from ..losses import Loss
from ..malfare import normalised
from .candidates import bell

MAX_FOLDS = 8
TOLERANCE = 1e-5
NULL_EIGENVALUE = 1e-10  # of the largest

# The l1 anchors have radius 2^(step/4), for these steps.
STEPS = np.arange(-16, 48)
# Ridge strengths, in units of one row's loss. The first is fitted, and the rest derived from it.
RIDGES = np.array([0.1, 1, 10, 100])
RIDGE_SHARES = np.array([0.22, 0.12, 0.04, 0.02])
# Anchors lie on the segment from the pooled fit (0) to the fit with equal weights (1).
BLENDS = np.array([0, 0.25, 0.5, 0.75, 1])
BLEND_SHARES = np.array([0.5, 0.03, 0.04, 0.08, 0.35])


def assign_folds(sizes: Indices) -> Indices:
    """Groups in one fold share the anchors fitted on the other folds.

    Up to eight groups have a fold each. More are dealt out by size, which keeps the work linear
    in the number of groups.
    """
    folds, loads = np.empty(len(sizes), dtype=np.intp), [0] * MAX_FOLDS
    for group in np.argsort(-sizes, kind="stable").tolist():
        lightest = loads.index(min(loads))
        folds[group] = lightest
        loads[lightest] += int(sizes[group])
    return folds


def radius_step(coef: Floats, intercept: float) -> int:
    """The l1 anchor whose radius is nearest to a model's norm."""
    norm = max(float(np.abs(coef).sum()) + abs(intercept), 1e-300)
    return int(np.clip(round(4 * math.log2(norm)), STEPS[0], STEPS[-1]))


class Basis(NamedTuple):
    """Standardised features and an intercept, turned to the axes of the loss's curvature."""

    centre: Floats
    scale: Floats
    axes: Floats  # orthonormal columns
    curvatures: Floats  # along each axis; exactly 0 where the other groups' rows do not vary
    target_middle: float
    target_width: float

    def of_rows(self, X: Floats) -> Floats:
        return np.asarray(
            (X - self.centre) @ (self.axes[:-1] / self.scale[:, None]) + self.axes[-1]
        )

    def of_model(self, coef: Floats, intercept: float) -> Floats:
        """Such that `of_rows(X) @ of_model(...)` is the score, in units of the target's range."""
        at_centre = intercept + coef @ self.centre - self.target_middle
        return np.append(coef * self.scale, at_centre) @ self.axes / self.target_width


class Anchors(NamedTuple):
    basis: Basis
    ridge: Floats  # a row for each of RIDGES and BLENDS, in the basis
    balls: dict[int, Floats]  # a row for each of BLENDS, at each radius step that was asked for
    step_shares: Floats

    def near(self, step: int) -> tuple[Floats, Floats]:
        """The anchors worth trying for a model of that norm, and their shares of the prior."""
        ball_share = (1 - RIDGE_SHARES.sum()) * self.step_shares[step - STEPS[0]]
        shares = np.outer(np.append(RIDGE_SHARES, ball_share), BLEND_SHARES).ravel()
        return np.concatenate([self.ridge, self.balls[step]]), shares


def _weightings(sizes: Indices, n_groups: int) -> list[Floats]:
    """Pooled weights, and equal ones with the pooled rows standing in for the absent groups."""
    pooled = normalised(sizes)
    return [pooled, normalised(1 + (n_groups - len(sizes)) * pooled)][: len(sizes)]


def _blends(basis: Basis, ends: list[Floats]) -> Floats:
    points = [basis.of_model(end[:-1], end[-1]) for end in ends]
    return np.asarray(points[0] + np.outer(BLENDS, points[-1] - points[0]))


def _fits(
    problem: Problem,
    weightings: list[Floats],
    tolerance: float,
    start: Floats,
    penalty: Floats | None = None,
) -> list[Floats]:
    fits = []
    for weights in weightings:
        start = problem._replace(weights=weights).minimise(tolerance, start, penalty=penalty).coef
        fits.append(start)
    return fits


def fit_anchors(
    others: Samples,
    n_groups: int,
    loss: Loss,
    target_range: tuple[float, float] | None,
    steps: Iterable[int],
    n_threads: int | None,
) -> Anchors:
    summary, d = others.summary(n_threads), others.n_features
    constant = summary.high == summary.low
    centre = np.where(constant, summary.low, summary.mean)
    scale = np.maximum(summary.high - centre, centre - summary.low)
    scale = np.where(constant | (scale < 1e-20), 1.0, scale)
    low, high = target_range or (-0.5, 0.5)
    middle, width = (low + high) / 2, high - low
    weightings = _weightings(others.sizes, n_groups)
    tolerance = TOLERANCE * (1 if loss.classifies else width**2 / 100)

    # The rows are packed nearly raw, which keeps their zeros; the penalty carries the scaling.
    offsets = centring_offsets(summary)
    drift = np.append(centre - offsets, 1.0)
    penalty = np.outer(drift, drift) + np.diag(np.append(scale**2, 0.0))
    penalty *= RIDGES[0] / len(others.order)
    problem = Problem(
        pack(others, loss, True, n_threads, offsets, target_offset=middle),
        1.0,
        weightings[0],
        math.inf,
        n_threads,
    )
    ridge = _fits(problem, weightings, tolerance, np.zeros(d + 1), penalty)
    hessian = weighted_hessian(problem.objective(), ridge[0], weightings[0], n_threads)
    for _ in range(2):  # to the standardised features: the columns, then the rows
        hessian[:, :-1] = (hessian[:, :-1] - np.outer(hessian[:, -1], drift[:-1])) / scale
        hessian = hessian.T
    curvatures, axes = interruptibly(np.linalg.eigh, hessian)
    curvatures = np.where(curvatures > NULL_EIGENVALUE * curvatures[-1], curvatures, 0.0)
    basis = Basis(centre, scale, axes, curvatures / (1 if loss.classifies else 2), middle, width)
    for fit in ridge:
        fit[-1] += middle - fit[:-1] @ offsets

    if offsets.any() or middle != 0:  # a ball is tied to the user's own coordinates
        del problem
        problem = Problem(pack(others, loss, True, n_threads), 1.0, weightings[0], 0, n_threads)
    balls, free_step = {}, radius_step(ridge[0], 0)
    for step in steps:
        # A much smaller ball has a sparse optimum, which the active set reaches sooner from 0.
        start = ridge[0] if step > free_step - 8 else np.zeros(d + 1)
        fits = _fits(problem._replace(radius=2 ** (step / 4)), weightings, tolerance, start)
        balls[step] = _blends(basis, fits)
    strengths = RIDGES[:, None, None] / len(others.order)
    shrinking = (curvatures + strengths[0]) / (curvatures + strengths)
    # A ball matters only where it binds: somewhat below the norm of the unconstrained fit.
    step_shares = bell(2 ** (STEPS / 4), 2 ** (free_step / 4 - 0.7), 1.0)
    return Anchors(basis, np.concatenate(shrinking * _blends(basis, ridge)), balls, step_shares)
