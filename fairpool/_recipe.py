"""The choices in training a linear model that move its coefficients."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

Penalty: TypeAlias = Literal["none", "ridge", "lasso", "ball"]
# Standardise no column, those that are not indicators, or all; or bring each to a range of 1.
Scaler: TypeAlias = Literal["none", "numbers", "all", "range"]
Intercept: TypeAlias = Literal["free", "penalised", "absent"]


class Recipe(NamedTuple):
    # A rule for the groups' weights, "balanced" classes, or a positive row's weight over another's.
    weighting: str | float
    penalty: Penalty
    amount: float  # a ball's radius, or as in scikit-learn: a classifier's C, a regression's alpha
    scaler: Scaler
    intercept: Intercept
