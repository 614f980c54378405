"""Following a recipe on some rows, as the model's own training would have."""

from __future__ import annotations

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.risks import weighted_hessian
from ..._core.rows import Rows
from ..._inputs.numeric import Summary
from ..._inputs.samples import Samples
from ..._matrices import dense_rows
from ..._problem import Problem, centring_offsets, pack
from ..._recipe import Recipe, Scaler
from ..._runtime import interruptibly
from ..._score import LinearScore
from ...losses import LOGISTIC, SQUARED, Loss
from ...malfare import PowerMean, normalised
from ...metrics.base import Limits
from .basis import SMALLEST_SCALE, Scaling
from .menu import USUAL

# The gap that a fit may leave, as a share of its usual squared distance from the model. The fit is
# then off by a tenth of that distance.
TOLERANCE, LOOSEST_TOLERANCE = 0.005, 1e-5
# The squared distance between two groups' true models, if their log odds differ by about 0.3.
USUAL_DIFFERENCE = 0.02
# In rows' worth of loss, these ridges keep a fit finite where the recipe does not.
FAINT_RIDGE, FAINTEST_RIDGE = 0.01, 1e-4
SPREAD_ROWS = 2048  # at a time; for the usual recipe's weak penalty, in all
# A lasso is a ridge that is reweighted, several times on each quadratic model of the loss.
LASSO_MODELS, LASSO_REWEIGHTINGS, LASSO_ZERO = 3, 20, 1e-5
COLLINEAR_GUARD = 1e-12  # keeps equal columns apart where the ridge is lost in rounding


class Target(NamedTuple):
    loss: Loss
    middle: float
    width: float
    usual_loss: float
    doubling: float  # the squared error's Hessian is twice the features' second moments

    @classmethod
    def of(cls, target_range: Limits | None) -> Target:
        if target_range is None:
            return cls(LOGISTIC, 0.0, 1.0, 1.0, 1.0)
        low, high = target_range
        return cls(SQUARED, (low + high) / 2, high - low, (high - low) ** 2 / 100, 2.0)


class _Packing(NamedTuple):
    rows: Rows
    offsets: Floats
    target_offset: float
    has_intercept: bool

    def parameters(self, score: LinearScore) -> Floats:
        intercept = score.intercept + score.coef @ self.offsets - self.target_offset
        return np.append(score.coef, [intercept] * self.has_intercept)

    def score(self, parameters: Floats) -> LinearScore:
        coef, intercept = np.split(parameters, [len(self.offsets)])
        return LinearScore(coef, float(intercept.sum() + self.target_offset - coef @ self.offsets))


class Follower:
    """Fits on one set of the other groups' rows, which it packs nearly raw to keep their zeros."""

    def __init__(
        self,
        rows: Samples,
        summary: Summary,
        absent_sizes: Indices,
        target: Target,
        n_threads: int | None,
        caution: float = 1.0,
    ) -> None:
        self.rows, self.summary, self.absent_sizes = rows, summary, absent_sizes
        self.target, self.n_threads, self.caution = target, n_threads, caution
        self.n_rows = len(rows.order)
        self.packing = self._pack(rows, centring_offsets(summary), target.middle, True)
        self.usual_scaling = self._scaling(USUAL.scaler, 1 + self.n_rows // SPREAD_ROWS)

    def usual_distance(self, recipe: Recipe, dimension: float) -> float:
        """How far the absent groups' rows usually move the fit, weighted by the curvatures."""
        absent = self._group_weights(recipe)[len(self.rows.sizes) :]
        own = absent**2 @ (dimension / self.absent_sizes + USUAL_DIFFERENCE)
        return math.sqrt(own + absent.sum() ** 2 * dimension / self.n_rows)

    def hessian(self, at: LinearScore) -> Floats:
        """Of the pooled loss, in the features less `packing.offsets`, and 1."""
        problem = Problem(self.packing.rows, 1.0, normalised(self.rows.sizes), math.inf, None)
        return self._hessian(problem, self.packing.parameters(at))

    def fit(self, recipe: Recipe, start: LinearScore | None) -> LinearScore:
        is_weak = recipe == USUAL or recipe.penalty == "none"
        origin, scales = self.usual_scaling if is_weak else self._scaling(recipe.scaler, 1)
        packing, weights, n_rows = self._weighed(recipe, origin * (recipe.scaler != "none"))
        radius = recipe.amount if recipe.penalty == "ball" else math.inf
        problem = Problem(packing.rows, 1.0, weights, radius, self.n_threads)
        distance = self.usual_distance(recipe, len(scales) + 1)
        tolerance = min(TOLERANCE * distance**2, LOOSEST_TOLERANCE)
        tolerance *= self.caution * self.target.usual_loss
        point = np.zeros(packing.rows.n_features) if start is None else packing.parameters(start)
        if recipe.penalty == "ball":
            # A much smaller ball has a sparse optimum, which the active set reaches sooner from 0.
            point = point * (np.abs(point).sum() < 4 * radius)
            return packing.score(problem.minimise(tolerance, point).coef)

        # A weak penalty is a prior for these rows. A chosen one must shrink as the model's did.
        strength = self._strength(recipe, self.n_rows if is_weak else n_rows)
        units = np.append(scales, [1.0] * packing.has_intercept)
        strengths = np.full(len(units), strength)
        if recipe.intercept == "free":
            strengths[-1] = 0
        floor = FAINTEST_RIDGE / n_rows * (strengths == 0)
        if recipe.penalty == "lasso":
            point = self._lasso(problem, point, strengths, units, floor, tolerance)
        else:
            ridge = strengths * units**2 + floor
            point = problem.minimise(tolerance, point, penalty=ridge).coef
        return packing.score(point)

    def _strength(self, recipe: Recipe, n_rows: float) -> float:
        """What multiplies `‖coef‖²/2` or `‖coef‖₁`, beside the mean loss."""
        if recipe.penalty == "none":
            return FAINT_RIDGE / n_rows
        if self.target.loss.classifies:
            return 1 / (recipe.amount * n_rows)
        return 2 * recipe.amount / (n_rows if recipe.penalty == "ridge" else 1)

    def _lasso(
        self,
        problem: Problem,
        point: Floats,
        strengths: Floats,
        units: Floats,
        floor: Floats,
        tolerance: float,
    ) -> Floats:
        def ridge_at(point: Floats) -> Floats:
            sizes = np.maximum(np.abs(point * units), LASSO_ZERO * self.target.width)
            return strengths * units**2 / sizes + floor

        def reweighted(hessian: Floats, ridge: Floats, point: Floats) -> Floats:
            hessian = hessian + COLLINEAR_GUARD * np.diag(np.diag(hessian))
            pull = (hessian + np.diag(ridge)) @ point  # since `point` is optimal with that ridge
            for _ in range(LASSO_REWEIGHTINGS):
                point = np.linalg.solve(hessian + np.diag(ridge_at(point)), pull)
            return point

        for _ in range(LASSO_MODELS):
            ridge = ridge_at(point)
            point = problem.minimise(tolerance, point, penalty=ridge).coef
            point = interruptibly(reweighted, self._hessian(problem, point), ridge, point)
        return problem.minimise(tolerance, point, penalty=ridge_at(point)).coef

    def _hessian(self, problem: Problem, point: Floats) -> Floats:
        return weighted_hessian(problem.objective(), point, problem.weights, self.n_threads)

    def _group_weights(self, recipe: Recipe) -> Floats:
        """Of these rows' groups, and then of the absent ones."""
        rule = recipe.weighting if recipe.weighting in ("tempered", "equal") else "size"
        sizes = np.append(self.rows.sizes, self.absent_sizes)
        return PowerMean(1, str(rule)).group_weights(np.arange(len(sizes)), sizes)

    def _weighed(self, recipe: Recipe, origin: Floats) -> tuple[_Packing, Floats, float]:
        """The packed rows, their parts' weights, and how many rows the whole table is worth."""
        rows, n_rows = self.rows, float(self.n_rows + self.absent_sizes.sum())
        if recipe.weighting in ("size", "tempered", "equal"):
            present, absent = np.split(self._group_weights(recipe), [len(rows.sizes)])
            # An absent group is most like the others in the mean that best weighs their noise.
            rule = PowerMean(1, "size" if recipe.weighting == "size" else "tempered")
            weights = present + absent.sum() * rule.group_weights(rows.groups, rows.sizes)
        else:
            rows = _by_class(rows)
            weights = np.full(len(rows.sizes), 1 / len(rows.sizes))
            if not isinstance(recipe.weighting, str):
                weights = np.where(rows.groups > 0, recipe.weighting, 1) * rows.sizes / self.n_rows
                n_rows *= weights.sum() / min(recipe.weighting, 1)  # the lighter class weighs 1

        packing = self.packing
        if recipe.intercept != "free" or recipe.penalty == "ball":  # tied to the model's origin
            is_there = np.array_equal(origin, packing.offsets) and packing.target_offset == 0
            if rows is not self.rows or not is_there or recipe.intercept == "absent":
                packing = self._pack(rows, origin, 0.0, recipe.intercept != "absent")
        elif rows is not self.rows:
            packing = self._pack(rows, *packing[1:])
        return packing, normalised(weights), n_rows

    def _pack(
        self, rows: Samples, offsets: Floats, target_offset: float, has_intercept: bool
    ) -> _Packing:
        packed = pack(rows, self.target.loss, has_intercept, self.n_threads, offsets, target_offset)
        return _Packing(packed, offsets, target_offset, has_intercept)

    def _scaling(self, scaler: Scaler, step: int) -> Scaling:
        """What that scaler would subtract and divide by, judged on every `step`th row."""
        low, high, mean = self.summary
        if scaler == "none":
            return Scaling(np.zeros(len(mean)), np.ones(len(mean)))
        if scaler == "range":
            return Scaling(low, np.where(high - low > SMALLEST_SCALE, high - low, 1.0))
        X, order = self.rows.features.values, self.rows.order[::step]
        sample = dense_rows(X, order[:: 1 + len(order) // 64])
        is_indicator = (low == 0) & (high == 1) & np.all((sample == 0) | (sample == 1), axis=0)
        numbers, variances = np.flatnonzero(~is_indicator), mean * (1 - mean) * is_indicator
        for block in np.array_split(order, 1 + len(order) // SPREAD_ROWS):
            deviations = dense_rows(X, block, numbers) - mean[numbers]
            variances[numbers] += np.einsum("ij,ij->j", deviations, deviations) / len(order)
        spreads = np.where((high > low) & (variances > SMALLEST_SCALE**2), np.sqrt(variances), 1.0)
        is_scaled = ~is_indicator | (scaler == "all")
        return Scaling(mean * is_scaled, np.where(is_scaled, spreads, 1.0))


def _by_class(rows: Samples) -> Samples:
    """The same rows, with their classes as the groups."""
    targets = rows.targets[rows.order]
    classes, sizes = np.unique(targets, return_counts=True)
    order = rows.order[np.argsort(targets, kind="stable")]
    return dataclasses.replace(rows, groups=classes, sizes=sizes, order=order)
