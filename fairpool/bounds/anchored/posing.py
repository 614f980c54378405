"""A recipe as a problem on the anchors' rows: its weights, its penalty and its origin."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats
from ..._problem import centring_offsets
from ..._recipe import Recipe
from ..._solving import Penalty
from ...malfare import RULES, normalised
from .folds import Division
from .frame import Frame
from .menu import USUAL
from .others import Others
from .scalers import Scaling
from .target import Target

# In rows' worth of loss, these ridges keep a fit finite where the recipe does not.
FAINT_RIDGE, FAINTEST_RIDGE = 0.01, 1e-4


class Weighed(NamedTuple):
    division: Division
    weights: Floats  # of its parts
    n_rows: float  # that the whole table is worth


class Posed(NamedTuple):
    frame: Frame
    division: Division
    weights: Floats
    penalty: Penalty


class Poser:
    """It leaves the rows nearly raw, to keep their zeros."""

    def __init__(self, others: Others, target: Target) -> None:
        self.others, self.target, self.n_rows = others, target, others.n_rows
        self.frame = Frame(_shareable_offsets(others), target.middle, True)

    @functools.cached_property
    def usual_scaling(self) -> Scaling:
        return Scaling.by(USUAL.scaler, self.others, is_rough=True)

    def posed(self, recipe: Recipe) -> Posed:
        is_weak = recipe == USUAL or recipe.penalty == "none"
        origin, scales = self.usual_scaling if is_weak else Scaling.by(recipe.scaler, self.others)
        frame = self.frame
        if recipe.intercept != "free" or recipe.penalty == "ball":  # tied to the model's origin
            origin = np.zeros(len(origin)) if recipe.scaler == "none" else origin
            frame = Frame(origin, 0.0, recipe.intercept != "absent")
            frame = self.frame if frame.key == self.frame.key else frame
        division, weights, n_rows = self.weighed(recipe)
        units = np.concatenate([scales, [1.0]]) if frame.has_intercept else scales
        return Posed(frame, division, weights, self._penalty(recipe, units, n_rows, is_weak))

    @functools.cached_property
    def usual_ridge(self) -> Floats:
        return np.asarray(self._strength(USUAL, self.n_rows) * self.usual_scaling.scale**2)

    def added_ridge(self, recipe: Recipe) -> tuple[Floats, float] | None:
        """What `recipe` adds to the usual one's, if it only has another, unscaled ridge.

        That is on the coefficients, and on the intercept.
        """
        is_like = recipe.weighting == USUAL.weighting and recipe.scaler == "none"
        if not is_like or recipe.penalty not in ("ridge", "none") or recipe.intercept == "absent":
            return None
        strength = self._strength(recipe, self.n_rows)
        return strength - self.usual_ridge, strength * (recipe.intercept == "penalised")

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

    def weighed(self, recipe: Recipe) -> Weighed:
        n_rows = float(self.others.n_table_rows)
        if recipe.weighting in RULES:
            if (rule := str(recipe.weighting)) == "size":
                division = self.others.pooled_division
                return Weighed(division, self.others.shares(division), n_rows)
            sizes, rows = self.others.parts("sizes")
            present, tempered = (
                normalised(RULES[each](sizes) * rows / sizes) for each in (rule, "tempered")
            )
            # An absent group is most like the others in the mean that best weighs their noise.
            absent = self.others.absence(rule).total
            return Weighed("sizes", (1 - absent) * present + absent * tempered, n_rows)

        classes, sizes = self.others.parts("classes")
        if isinstance(recipe.weighting, str):
            class_sizes = np.where(classes > 0, sizes[classes > 0].sum(), sizes[classes < 0].sum())
            weights = sizes / class_sizes
        else:
            weights = np.where(classes > 0, recipe.weighting, 1) * sizes / self.n_rows
            n_rows *= weights.sum() / min(recipe.weighting, 1)  # the lighter class weighs 1
        return Weighed("classes", weights / weights.sum(), n_rows)


def _shareable_offsets(others: Others) -> Floats:
    """Round ones, so that most folds choose the same and can use one packing of the rows."""
    summary = others.summary
    offsets = centring_offsets(summary)
    if not offsets.any():
        return offsets
    span = summary.high - summary.low
    grid = np.ldexp(1.0, np.frexp(span)[1])
    return np.where(span > 0, np.round(offsets / np.maximum(grid, 1e-200)) * grid, offsets)
