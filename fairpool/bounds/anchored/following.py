"""Following a recipe on some rows, as the model's own training would have."""

from __future__ import annotations

import functools
import math

import numpy as np

from ..._arrays import Floats
from ..._recipe import Recipe
from ..._score import LinearScore
from ..._solving import PackedDesign, Quadratic
from ...malfare import RULES, normalised
from .folds import Division
from .menu import USUAL
from .others import Others
from .posing import SPREAD_ROWS, Poser
from .target import Target

# `python bench/settings.py anchors` tries most of these numbers.
# The gap that a fit may leave, as a share of its usual squared distance from the model. The fit is
# then off by a tenth of that distance.
TOLERANCE, LOOSEST_TOLERANCE = 0.005, 1e-5
CURVATURE_ROWS = 2**16  # that give the axes
# In log odds, through any one column. The usual Hessian is then still right to a factor of e.
TRUSTED_MOVE = 1.0
# From so many columns, and up to so many rows for each, the folds share their first Hessians' sums.
# With more rows, a fit takes its Hessians from a sample.
SHARING_COLUMNS, SHARING_ROWS = 100, 128


class Follower:
    """Fits on one set of the other groups' rows."""

    def __init__(self, others: Others, target: Target, caution: float = 1.0) -> None:
        self.others, self.target, self.caution = others, target, caution
        self.poser = Poser(others, target)
        self.n_rows, self.frame = others.n_rows, self.poser.frame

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
        others, (division, weights, _) = self.others, self.poser.weighed(USUAL)
        if self._pooled_quadratic is not None:
            return self._pooled_quadratic.hessian
        # A smooth metric loses about 1% to axes that weigh all rows alike. A rate can lose a fifth.
        if others.is_for_smooth and self._shared_hessian is not None:
            return self._curvature_left() * self._shared_hessian
        thinning = 1 + self.n_rows // CURVATURE_ROWS
        if others.is_streamed:  # so only the rows that are read get packed
            others = others.only(others.samples.keep_rows(np.arange(self.n_rows) % thinning == 0))
            weights, thinning = normalised(others.parts(division)[1]), 1
        design = PackedDesign(others.packed(division, self.frame), others.n_threads)
        return design.hessian(weights, self.frame.parameters(self.usual), thinning)

    @functools.cached_property
    def _pooled_quadratic(self) -> Quadratic | None:
        """Of a regression. With too many sizes of group for a matrix each, a fold has one."""
        others = self.others
        if self.target.loss.classifies or (others.is_streamed and not others.has_quadratics):
            return None
        return self._pooled_by("sizes" if others.has_quadratics else "folds")

    def _pooled_by(self, division: Division) -> Quadratic:
        weights = self.others.parts(division)[1] / self.n_rows
        return self.others.quadratic(division, weights, self.frame)

    def _curvature_left(self) -> float:
        """The rows' mean at `usual`, as a share of that at 0."""
        rows = self.others.samples.order[:: 1 + self.n_rows // SPREAD_ROWS]
        scores = self.usual.of(self.others.samples.features.values, rows)
        return float(np.mean(1 - np.tanh(scores / 2) ** 2))

    def fit(self, recipe: Recipe, from_usual: bool) -> LinearScore:
        """It starts from the usual fit, or else from 0."""
        frame, division, weights, penalty = self.poser.posed(recipe)
        ridge = penalty.ridge if penalty.lasso is None else None  # where that is all the penalty
        is_pooled = recipe.weighting == USUAL.weighting and frame is self.frame
        if ridge is not None and is_pooled and self._pooled_quadratic is not None:
            return frame.score(self._pooled_quadratic.minimum(ridge))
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
        if len(self.others.parts("folds")[1]) < 2 or not self.target.loss.classifies:
            return None
        return self._pooled_by("folds").hessian / 8

    def _tolerance(self, recipe: Recipe) -> float:
        distance = self.usual_distance(recipe, len(self.frame.offsets) + 1)
        tolerance = min(TOLERANCE * distance**2, LOOSEST_TOLERANCE)
        return tolerance * self.caution * self.target.usual_loss

    def _is_short(self, move: Floats) -> bool:
        low, high, _ = self.others.summary
        return bool(np.all(np.abs(move[: len(low)]) * (high - low) <= TRUSTED_MOVE))
