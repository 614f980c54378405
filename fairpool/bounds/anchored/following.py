"""Following a recipe on some rows, as the model's own training would have."""

from __future__ import annotations

import functools
import math

import numpy as np

from ..._arrays import Floats
from ..._recipe import Recipe
from ..._score import LinearScore
from ..._solving import PackedDesign
from ...malfare import RULES
from .frame import Frame
from .menu import USUAL
from .others import Others
from .posing import Poser
from .target import Target

# `python bench/settings.py anchors` tries most of these numbers.
# The gap that a fit may leave, as a share of its usual squared distance from the model. The fit is
# then off by a tenth of that distance.
TOLERANCE, LOOSEST_TOLERANCE = 0.005, 1e-5
LAST_GAIN = 4.0  # in such gaps: a Newton step that promises so little leaves far less
# A ridge with this share of the usual one holds its column. Through any other, a fit may move so
# far in log odds, and the usual Hessian is still right to a factor of e.
HOLDING_SHARE, TRUSTED_MOVE = 0.25, 1.0
# From so many columns, and up to so many rows for each, the folds share their Hessians' sums at 0.
# With more rows, a fit takes its Hessians from a sample.
SHARING_COLUMNS, SHARING_ROWS = 100, 128
# A fit on half of the table repays its cost from so many entries, and so many rows for each column.
GUESSING_ENTRIES, GUESSING_ROWS = 2**17, 8
NEAR_GUESS = 0.4  # in log odds, on a usual row: its Hessian then stands for that of the whole fit


class Follower:
    """Fits on one set of the other groups' rows."""

    def __init__(self, others: Others, target: Target, caution: float = 1.0) -> None:
        self.others, self.target, self.caution = others, target, caution
        self.poser = Poser(others, target)
        self.n_rows, self.frame = others.n_rows, self.poser.frame
        d = len(self.frame.offsets)
        may_share = target.loss.classifies and others.n_folds > 1 and not others.is_streamed
        self._shares_at_0 = may_share and d >= SHARING_COLUMNS and self.n_rows <= SHARING_ROWS * d
        # A smooth metric loses about 1% to axes that weigh all rows alike. A rate can lose a fifth.
        self._weighs_rows_alike = self._shares_at_0 and others.is_for_smooth
        self._may_guess = may_share and caution == 1 and self.n_rows * d >= GUESSING_ENTRIES

    def usual_distance(self, recipe: Recipe, dimension: float) -> float:
        """How far the absent groups' rows usually move the fit, weighted by the curvatures."""
        rule = str(recipe.weighting) if recipe.weighting in RULES else "size"
        return self.others.absence(rule).distance(dimension, self.n_rows)

    @functools.cached_property
    def usual(self) -> LinearScore:
        return self.fit(USUAL, self._guess)

    @functools.cached_property
    def _guess(self) -> LinearScore | None:
        """The usual fit on one half of the folds, from which all of the other half start."""
        if not self._may_guess or self._weighs_rows_alike:
            return None
        fewest_rows = GUESSING_ROWS * len(self.frame.offsets)
        return self.others.of_far_half(lambda half: Follower(half, self.target).usual, fewest_rows)

    @functools.cached_property
    def hessian(self) -> Floats:
        """About that of a narrow table's pooled loss at `usual`, in the frame's features."""
        others, frame = self.others, self.frame
        if others.has_quadratics(division := others.pooled_division):
            return others.quadratic(division, others.shares(division), frame).hessian
        if self._weighs_rows_alike:
            curvatures = 1 - np.tanh(self._sampled_scores(self.usual) / 2) ** 2  # over that at 0
            return np.asarray(curvatures.mean() * self._hessian_at_0)
        if self._guess is not None:
            moves = self._sampled_scores(self.usual) - self._sampled_scores(self._guess)
            if np.mean(moves**2) <= NEAR_GUESS**2:
                return self._hessian_at_guess
        return others.hessian(frame, frame.parameters(self.usual))

    @functools.cached_property
    def _hessian_at_guess(self) -> Floats:
        assert self._guess is not None
        return self.others.shared_hessian(self.frame, self.frame.parameters(self._guess))

    @functools.cached_property
    def _hessian_at_0(self) -> Floats:
        """The logistic loss's, which is an eighth of the squared error's."""
        return self.others.quadratic("folds", self.others.shares("folds"), self.frame).hessian / 8

    def _sampled_scores(self, score: LinearScore) -> Floats:
        return score.of(self.others.samples.features.values, self.others.sample)

    def fit(self, recipe: Recipe, start: LinearScore | None = None) -> LinearScore:
        """It starts from 0, from `usual`, or from the guess at that."""
        frame, division, weights, penalty = self.poser.posed(recipe)
        ridge = penalty.ridge if penalty.lasso is None else None  # where that is all the penalty
        if ridge is not None and self.others.has_quadratics(division):
            return frame.score(self.others.quadratic(division, weights, frame).minimum(ridge))

        design, tolerance = self.others.design(division, frame), self._tolerance(recipe)
        point = np.zeros(design.n_parameters) if start is None else frame.parameters(start)
        # A much smaller ball has a sparse optimum, which the active set reaches sooner from 0.
        if penalty.radius < math.inf and np.abs(point).sum() >= 4 * penalty.radius:
            point = np.zeros(len(point))
        if ridge is not None and isinstance(design, PackedDesign):
            first, hessian = point, self._hessian_near(start, frame)
            point = design.approach(weights, ridge, LAST_GAIN * tolerance, first, hessian)
            if recipe == USUAL or not self._may_be_sliding(point - first, ridge):
                return frame.score(point)
        # Along collinear columns only a ridge places the fit, and a rough one would drift there.
        rough = recipe.penalty != "ridge"
        return frame.score(design.minimise(weights, penalty, tolerance, point, rough=rough).coef)

    def _hessian_near(self, start: LinearScore | None, frame: Frame) -> Floats | None:
        """One that costs nothing more, if there is any."""
        if frame is not self.frame:
            return None
        if start is not None:
            return self._hessian_at_guess if start is self._guess else self.hessian
        return self._hessian_at_0 if self._shares_at_0 else None

    def _tolerance(self, recipe: Recipe) -> float:
        distance = self.usual_distance(recipe, len(self.frame.offsets) + 1)
        tolerance = min(TOLERANCE * distance**2, LOOSEST_TOLERANCE)
        return tolerance * self.caution * self.target.usual_loss

    def _may_be_sliding(self, move: Floats, ridge: Floats) -> bool:
        """As a rare level's coefficient does, where its few rows share a class."""
        if not self.target.loss.classifies:
            return False
        low, high, _ = self.others.summary
        is_loose = ridge[: len(low)] < HOLDING_SHARE * self.poser.usual_ridge
        return bool(np.any(is_loose & (np.abs(move[: len(low)]) * (high - low) > TRUSTED_MOVE)))
