"""The anchors: models fitted without a group.

Nothing here ever receives the rows of the group being certified. That independence is the one
condition of the anchored bound's proof.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.risks import weighted_hessian
from ..._inputs.samples import Samples
from ..._problem import Problem, centring_offsets, decrement_caution, pack
from ..._score import LinearScore
from ...losses import LOGISTIC, SQUARED, Loss
from ...malfare import normalised
from ...metrics.base import Limits
from .basis import Basis, Scaling, principal_axes
from .candidates import bell
from .outliers import without_wild_rows

MAX_FOLDS = 8
TOLERANCE = 1e-5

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


def radius_step(score: LinearScore) -> int:
    """The l1 anchor whose radius is nearest to a model's norm."""
    norm = max(score.norm, 1e-300)
    return int(np.clip(round(4 * math.log2(norm)), STEPS[0], STEPS[-1]))


class Anchors(NamedTuple):
    """In the basis. Each array has a row for each set of rows that was fitted, and then more."""

    basis: Basis
    ridge: Floats  # for each of RIDGES and BLENDS
    balls: dict[int, Floats]  # for each of BLENDS, at each radius step that was asked for
    step_shares: Floats  # for each of STEPS

    def near(self, step: int) -> tuple[Floats, Floats]:
        """The anchors worth trying for a model of that norm, and their shares of the prior."""
        ball_shares = (1 - RIDGE_SHARES.sum()) * self.step_shares[:, step - STEPS[0]]
        shares = [np.outer(np.append(RIDGE_SHARES, ball), BLEND_SHARES) for ball in ball_shares]
        centres = np.concatenate([self.ridge, self.balls[step]], axis=1)
        return np.concatenate(centres), np.ravel(shares) / len(shares)


class _Fitter:
    """Fits on one set of the other groups' rows, which it packs nearly raw to keep their zeros."""

    def __init__(
        self, rows: Samples, n_groups: int, target: _Target, offsets: Floats, n_threads: int | None
    ) -> None:
        self.rows, self.target, self.offsets, self.n_threads = rows, target, offsets, n_threads
        # Pooled weights, and equal ones with the pooled rows standing in for the absent groups.
        pooled = normalised(rows.sizes)
        self.weightings = [pooled, normalised(1 + (n_groups - len(pooled)) * pooled)][: len(pooled)]
        self.tolerance = TOLERANCE * target.usual_loss
        self.problem = self._packed(offsets, target.middle)

    def ridge(self, scaling: Scaling) -> list[Floats]:
        """With the weakest penalty on the standardised features; in the packed coordinates."""
        drift = np.append(scaling.centre - self.offsets, 1.0)
        penalty = np.outer(drift, drift) + np.diag(np.append(scaling.scale**2, 0.0))
        penalty *= RIDGES[0] / len(self.rows.order)
        return self._fits(self.problem, np.zeros(len(drift)), penalty)

    def basis(self, scaling: Scaling, at: Floats, blocks: Sequence[slice]) -> Basis:
        objective, target = self.problem.objective(), self.target
        hessian = weighted_hessian(objective, at, self.problem.weights, self.n_threads)
        values, axes = principal_axes(hessian, scaling, self.offsets, blocks)
        return Basis(*scaling, axes, values / target.doubling, target.middle, target.width)

    def anchors(self, basis: Basis, ridge: list[Floats], steps: Collection[int]) -> Anchors:
        for fit in ridge:
            fit[-1] += self.target.middle - fit[:-1] @ self.offsets
        # The stronger ridges, as the quadratic model at the weakest would have them.
        strengths = RIDGES[:, None, None] / len(self.rows.order)
        values = basis.curvatures * self.target.doubling
        path = (values + strengths[0]) / (values + strengths) * _blends(basis, ridge)

        if self.offsets.any() or self.target.middle != 0:
            del self.problem  # a ball is tied to the user's own coordinates
            self.problem = self._packed(None, 0.0)
        balls = {step: _blends(basis, self._ball(step, ridge[0]))[None] for step in steps}
        # A ball matters only where it binds: somewhat below the norm of the unconstrained fit.
        step_shares = bell(2 ** (STEPS / 4), 2 ** (radius_step(_as_score(ridge[0])) / 4 - 0.7), 1.0)
        return Anchors(basis, np.concatenate(path)[None], balls, step_shares[None])

    def _ball(self, step: int, free: Floats) -> list[Floats]:
        # A much smaller ball has a sparse optimum, which the active set reaches sooner from 0.
        start = free if step > radius_step(_as_score(free)) - 8 else np.zeros(len(free))
        return self._fits(self.problem._replace(radius=2 ** (step / 4)), start)

    def _fits(self, problem: Problem, start: Floats, penalty: Floats | None = None) -> list[Floats]:
        """One for each weighting, with the intercept last."""
        fits = []
        for weights in self.weightings:
            weighted = problem._replace(weights=weights)
            start = weighted.minimise(self.tolerance, start, penalty=penalty).coef
            fits.append(start)
        return fits

    def _packed(self, offsets: Floats | None, target_offset: float) -> Problem:
        rows = pack(self.rows, self.target.loss, True, self.n_threads, offsets, target_offset)
        return Problem(rows, 1.0, self.weightings[0], math.inf, self.n_threads)


class _Target(NamedTuple):
    loss: Loss
    middle: float
    width: float
    usual_loss: float
    doubling: float  # the squared error's Hessian is twice the features' second moments

    @classmethod
    def of(cls, target_range: Limits | None) -> _Target:
        if target_range is None:
            return cls(LOGISTIC, 0.0, 1.0, 1.0, 1.0)
        low, high = target_range
        return cls(SQUARED, (low + high) / 2, high - low, (high - low) ** 2 / 100, 2.0)


def _as_score(parameters: Floats) -> LinearScore:
    return LinearScore(parameters[:-1], float(parameters[-1]))


def _blends(basis: Basis, ends: list[Floats]) -> Floats:
    points = [basis.of_model(_as_score(end)) for end in ends]
    return np.asarray(points[0] + np.outer(BLENDS, points[-1] - points[0]))


def fit_anchors(
    others: Samples,
    n_groups: int,
    target_range: Limits | None,
    steps: Collection[int],
    n_threads: int | None,
    blocks: Sequence[slice],
) -> Anchors:
    """`others` is a matrix of numbers, in which the columns of each of `blocks` sum to 1."""
    target, whole = _Target.of(target_range), others.summary(n_threads)
    tame = without_wild_rows(others, whole)
    summary = whole if tame is others else tame.summary(n_threads)
    scaling, offsets = Scaling.of(summary), centring_offsets(summary)
    fitter = _Fitter(tame, n_groups, target, offsets, n_threads)
    ridge = fitter.ridge(scaling)
    found = fitter.anchors(fitter.basis(scaling, ridge[0], blocks), ridge, steps)
    if tame is others:
        return found

    # One wild row can move a fit a long way, and the model may have seen it or not.
    fitter = _Fitter(others, n_groups, target, offsets, n_threads)
    fitter.tolerance *= decrement_caution(others, whole)
    more = fitter.anchors(found.basis, fitter.ridge(scaling), steps)
    return Anchors(
        found.basis,
        np.concatenate([found.ridge, more.ridge]),
        {step: np.concatenate([found.balls[step], more.balls[step]]) for step in steps},
        np.concatenate([found.step_shares, more.step_shares]),
    )
