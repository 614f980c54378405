"""Following a recipe on some rows, as the model's own training would have."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats
from ..._problem import centring_offsets
from ..._recipe import Recipe
from ..._score import LinearScore
from ..._solving import PackedDesign, Penalty
from ...malfare import RULES, normalised
from .folds import Division, Frame
from .menu import USUAL
from .others import Others
from .scalers import Scaling
from .target import Target

# `python bench/settings.py anchors` tries most of these numbers.
# The gap that a fit may leave, as a share of its usual squared distance from the model. The fit is
# then off by a tenth of that distance.
TOLERANCE, LOOSEST_TOLERANCE = 0.005, 1e-5
# In rows' worth of loss, these ridges keep a fit finite where the recipe does not.
FAINT_RIDGE, FAINTEST_RIDGE = 0.01, 1e-4
SPREAD_ROWS = 512  # that give the units of a weak penalty
CURVATURE_ROWS = 2**16  # that give the axes
# In log odds, through any one column. The usual Hessian is then still right to a factor of e.
TRUSTED_MOVE = 1.0
# From so many columns, and up to so many rows for each, the folds share their first Hessians' sums.
# With more rows, a fit takes its Hessians from a sample.
SHARING_COLUMNS, SHARING_ROWS = 100, 128


class _Weighed(NamedTuple):
    division: Division
    weights: Floats  # of its parts
    n_rows: float  # that the whole table is worth


class _Posed(NamedTuple):
    """A recipe as a problem on these rows."""

    frame: Frame
    division: Division
    weights: Floats
    penalty: Penalty


class Follower:
    """Fits on one set of the other groups' rows, which it leaves nearly raw to keep their zeros."""

    def __init__(self, others: Others, target: Target, caution: float = 1.0) -> None:
        self.others, self.target, self.caution = others, target, caution
        self.n_rows = others.n_rows
        self.frame = Frame(_shareable_offsets(others), target.middle, True)

    @functools.cached_property
    def usual_scaling(self) -> Scaling:
        """A wide table has too few rows, or too rare columns, for any penalty to be weak."""
        step = 1 if self.others.is_wide else 1 + self.n_rows // SPREAD_ROWS
        return Scaling.by(USUAL.scaler, self.others, step)

    def usual_distance(self, recipe: Recipe, dimension: float) -> float:
        """How far the absent groups' rows usually move the fit, weighted by the curvatures."""
        rule = str(recipe.weighting) if recipe.weighting in RULES else "size"
        return self.others.absence(rule).distance(dimension, self.n_rows)

    @functools.cached_property
    def usual(self) -> LinearScore:
        return self.fit(USUAL, from_usual=False)

    @functools.cached_property
    def hessian(self) -> Floats:
        """About that of a narrow table's pooled loss at `usual`, in the frame's features."""
        others, (division, weights, _) = self.others, self._weighed(USUAL)
        if others.has_quadratics:
            return others.quadratic(division, weights, self.frame).hessian
        # A smooth metric loses about 1% to axes that weigh all rows alike. A rate can lose a fifth.
        if others.is_for_smooth and self._shared_hessian is not None:
            return self._curvature_left() * self._shared_hessian
        thinning = 1 + self.n_rows // CURVATURE_ROWS
        if others.is_streamed:  # so only the rows that are read get packed
            others = others.only(others.samples.keep_rows(np.arange(self.n_rows) % thinning == 0))
            weights, thinning = normalised(others.parts(division)[1]), 1
        design = PackedDesign(others.packed(division, self.frame), others.n_threads)
        return design.hessian(weights, self.frame.parameters(self.usual), thinning)

    def _curvature_left(self) -> float:
        """The rows' mean at `usual`, as a share of that at 0."""
        rows = self.others.samples.order[:: 1 + self.n_rows // SPREAD_ROWS]
        scores = self.usual.of(self.others.samples.features.values, rows)
        return float(np.mean(1 - np.tanh(scores / 2) ** 2))

    def fit(self, recipe: Recipe, from_usual: bool) -> LinearScore:
        """It starts from the usual fit, or else from 0."""
        frame, division, weights, penalty = self._posed(recipe)
        ridge = penalty.ridge if penalty.lasso is None else None  # where that is all the penalty
        if ridge is not None and self.others.has_quadratics:
            return frame.score(self.others.quadratic(division, weights, frame).minimum(ridge))

        design, tolerance = self.others.design(division, frame), self._tolerance(recipe)
        point = frame.parameters(self.usual) if from_usual else np.zeros(design.n_parameters)
        # A much smaller ball has a sparse optimum, which the active set reaches sooner from 0.
        if penalty.radius < math.inf and np.abs(point).sum() >= 4 * penalty.radius:
            point = np.zeros(len(point))
        if ridge is not None and isinstance(design, PackedDesign) and self.target.loss.classifies:
            if from_usual:
                near = self.hessian if frame is self.frame else None
            else:
                near = self._shared_hessian if recipe == USUAL else None
            start, point = point, design.approach(weights, ridge, tolerance, point, near)
            # The usual ridge holds every column. Under another, a rare level may still be sliding.
            if recipe == USUAL or self._is_short(point - start):
                return frame.score(point)
        # Along collinear columns only a ridge places the fit, and a rough one would drift there.
        rough = recipe.penalty != "ridge"
        return frame.score(design.minimise(weights, penalty, tolerance, point, rough=rough).coef)

    @functools.cached_property
    def _shared_hessian(self) -> Floats | None:
        """The logistic loss's at 0, an eighth of the squared error's. None if that saves little."""
        d = len(self.frame.offsets)
        if d < SHARING_COLUMNS or self.n_rows > SHARING_ROWS * d or self.others.is_streamed:
            return None
        if len(sizes := self.others.parts("folds")[1]) < 2 or not self.target.loss.classifies:
            return None
        return self.others.quadratic("folds", sizes / self.n_rows, self.frame).hessian / 8

    def _posed(self, recipe: Recipe) -> _Posed:
        is_weak = recipe == USUAL or recipe.penalty == "none"
        origin, scales = self.usual_scaling if is_weak else Scaling.by(recipe.scaler, self.others)
        frame = self.frame
        if recipe.intercept != "free" or recipe.penalty == "ball":  # tied to the model's origin
            origin = np.zeros(len(origin)) if recipe.scaler == "none" else origin
            frame = Frame(origin, 0.0, recipe.intercept != "absent")
        division, weights, n_rows = self._weighed(recipe)
        units = np.concatenate([scales, [1.0]]) if frame.has_intercept else scales
        return _Posed(frame, division, weights, self._penalty(recipe, units, n_rows, is_weak))

    def _tolerance(self, recipe: Recipe) -> float:
        distance = self.usual_distance(recipe, len(self.frame.offsets) + 1)
        tolerance = min(TOLERANCE * distance**2, LOOSEST_TOLERANCE)
        return tolerance * self.caution * self.target.usual_loss

    def _is_short(self, move: Floats) -> bool:
        low, high, _ = self.others.summary
        return bool(np.all(np.abs(move[: len(low)]) * (high - low) <= TRUSTED_MOVE))

    def pull(self, recipe: Recipe) -> Floats | None:
        """The slope that `recipe` adds at the usual fit, if it only has another, unscaled ridge."""
        is_like = recipe._replace(penalty="ridge", amount=1.0) == USUAL._replace(scaler="none")
        if not is_like or recipe.penalty not in ("ridge", "none"):
            return None
        of_usual = self._strength(USUAL, self.n_rows) * self.usual_scaling.scale**2
        return np.asarray((self._strength(recipe, self.n_rows) - of_usual) * self.usual.coef)

    def _penalty(self, recipe: Recipe, units: Floats, n_rows: float, is_weak: bool) -> Penalty:
        if recipe.penalty == "ball":
            return Penalty(radius=recipe.amount)
        # A weak penalty is a prior for these rows. A chosen one must shrink as the model's did.
        strength = self._strength(recipe, self.n_rows if is_weak else n_rows)
        strengths, floor = np.full(len(units), strength), np.zeros(len(units))
        if recipe.intercept == "free":
            strengths[-1], floor[-1] = 0, FAINTEST_RIDGE / n_rows
        if recipe.penalty == "lasso":
            return Penalty(ridge=floor, lasso=strengths * units)
        return Penalty(ridge=strengths * units**2 + floor)

    def _strength(self, recipe: Recipe, n_rows: float) -> float:
        """What multiplies `‖coef‖²/2` or `‖coef‖₁`, beside the mean loss."""
        if recipe.penalty == "none":
            return FAINT_RIDGE / n_rows
        if self.target.loss.classifies:
            return 1 / (recipe.amount * n_rows)
        return 2 * recipe.amount / (n_rows if recipe.penalty == "ridge" else 1)

    def _weighed(self, recipe: Recipe) -> _Weighed:
        n_rows = float(self.others.n_table_rows)
        if recipe.weighting in RULES:
            rule, (sizes, rows) = str(recipe.weighting), self.others.parts("sizes")
            if rule == "size":
                return _Weighed("sizes", rows / self.n_rows, n_rows)
            present, tempered = (
                normalised(RULES[each](sizes) * rows / sizes) for each in (rule, "tempered")
            )
            # An absent group is most like the others in the mean that best weighs their noise.
            absent = self.others.absence(rule).total
            return _Weighed("sizes", (1 - absent) * present + absent * tempered, n_rows)

        classes, sizes = self.others.parts("classes")
        if isinstance(recipe.weighting, str):
            class_sizes = np.where(classes > 0, sizes[classes > 0].sum(), sizes[classes < 0].sum())
            weights = sizes / class_sizes
        else:
            weights = np.where(classes > 0, recipe.weighting, 1) * sizes / self.n_rows
            n_rows *= weights.sum() / min(recipe.weighting, 1)  # the lighter class weighs 1
        return _Weighed("classes", weights / weights.sum(), n_rows)


def _shareable_offsets(others: Others) -> Floats:
    """Round ones, so that most folds choose the same and can use one packing of the rows."""
    summary = others.summary
    offsets = centring_offsets(summary)
    if not offsets.any():
        return offsets
    span = summary.high - summary.low
    grid = np.ldexp(1.0, np.frexp(span)[1])
    return np.where(span > 0, np.round(offsets / np.maximum(grid, 1e-200)) * grid, offsets)
