"""The fixed lists of recipes and thresholds that an anchor may follow, with their shares.

These shares are not tuned. They guess how often people make each choice: defaults most, then round
numbers. A model's settings say which entries to evaluate, and change no share.
"""

from __future__ import annotations

import functools
import math
from typing import NamedTuple, TypeAlias

import numpy as np

from ..._arrays import Floats
from ..._recipe import Intercept, Penalty, Recipe, Scaler
from .candidates import bell

Kinds: TypeAlias = dict[str | float, dict[Penalty, float]]

# Always fitted: it gives the coordinates, and anchors any model that names no recipe.
USUAL = Recipe("size", "ridge", 1.0, "numbers", "free")
_STANDARDISED, _TEMPERED = USUAL._replace(scaler="all"), USUAL._replace(weighting="tempered")
_UNPENALISED = Recipe("size", "none", 1.0, "none", "free")


def _round_numbers(decades: dict[int, float], leading: dict[float, float]) -> dict[float, float]:
    return {
        digits * 10.0**power: decade_share * share
        for power, decade_share in decades.items()
        for digits, share in leading.items()
    }


AMOUNTS = _round_numbers(
    {-5: 0.01, -4: 0.03, -3: 0.14, -2: 0.26, -1: 0.26, 0: 0.2, 1: 0.05, 2: 0.03, 3: 0.01, 4: 0.01},
    {1: 0.68, 1.5: 0.02, 2: 0.06, 3: 0.07, 4: 0.02, 5: 0.11, 6: 0.02, 8: 0.02},
)
RADII = _round_numbers(
    dict.fromkeys(range(-2, 4), 1.0),
    {1: 3, 1.2: 1, 1.5: 2, 2: 2, 2.5: 1, 3: 2, 4: 1.5, 5: 2, 6: 1.5, 8: 1.5},
)
_HEAVIER = {1.5: 0.08, 2: 0.26, 3: 0.2, 4: 0.12, 5: 0.14, 7: 0.03, 10: 0.13, 20: 0.04}
CLASS_RATIOS = {float(ratio): 0.8 * share for ratio, share in _HEAVIER.items()} | {
    1 / ratio: 0.2 * share for ratio, share in _HEAVIER.items()
}
_CLASS_WEIGHTS: dict[str | float, float] = {"balanced": 0.55}
_CLASS_WEIGHTS |= {ratio: 0.45 * share for ratio, share in CLASS_RATIOS.items()}
_SCALERS: dict[Scaler, float] = {"none": 0.42, "numbers": 0.24, "all": 0.3, "range": 0.04}

_FREE_OR_ABSENT: dict[Intercept, float] = {"free": 0.93, "absent": 0.07}
# For each penalty: its amounts, its scalers and its intercepts.
OPTIONS: dict[Penalty, tuple[dict[float, float], dict[Scaler, float], dict[Intercept, float]]] = {
    "none": ({1.0: 1.0}, {"none": 1.0}, _FREE_OR_ABSENT),
    "ridge": (AMOUNTS, _SCALERS, {"free": 0.88, "penalised": 0.08, "absent": 0.04}),
    "lasso": (AMOUNTS, _SCALERS, {"free": 0.48, "penalised": 0.5, "absent": 0.02}),
    "ball": (RADII, {"none": 1.0}, _FREE_OR_ABSENT),
}


class Menu(NamedTuple):
    kinds: Kinds  # the shares of each weighting's penalties, which `OPTIONS` then divides
    favourites: dict[Recipe, float]  # on top of those: the default ridge, in its common forms

    @classmethod
    def of(cls, kinds: Kinds, favourites: dict[Recipe, float], class_weights: float) -> Menu:
        """`class_weights` is the share of all the recipes that have them."""
        kinds, favourites = dict(kinds), dict(favourites)
        for weighting, part in _CLASS_WEIGHTS.items():
            share = class_weights * part
            kinds[weighting] = {"none": 0.02 * share, "ridge": 0.15 * share, "lasso": 0.08 * share}
            for scaler, scaler_share in _SCALERS.items():
                recipe = USUAL._replace(weighting=weighting, scaler=scaler)
                favourites[recipe] = 0.75 * share * scaler_share
        return cls(kinds, favourites)

    def share_of(self, recipe: Recipe, usual_norm: float | None) -> float:
        """Of a listed recipe. `usual_norm` is the l1 norm of the usual anchor, if any."""
        amounts, scalers, intercepts = OPTIONS[recipe.penalty]
        if recipe.penalty == "ball":
            amounts = _radius_shares(usual_norm)
        kind = self.kinds[recipe.weighting][recipe.penalty]
        details = amounts[recipe.amount] * scalers[recipe.scaler] * intercepts[recipe.intercept]
        return self.favourites.get(recipe, 0.0) + kind * details


# A rate gains little from an anchor that leaves out a heavily weighted group, so pooled fits get
# the most. For the smooth metrics, the usual anchor serves for most pooled fits.
FOR_RATES = Menu.of(
    {
        "size": {"none": 0.005, "ridge": 0.12, "lasso": 0.07, "ball": 0.02},
        "tempered": {"none": 0.08, "ridge": 0.005, "ball": 0.01},
        "equal": {"none": 0.008, "ridge": 0.002, "ball": 0.005},
    },
    {USUAL: 0.39, _STANDARDISED: 0.1, _TEMPERED: 0.06},
    class_weights=0.125,
)
FOR_SMOOTH = Menu.of(
    {
        "size": {"none": 0.005, "ridge": 0.025, "lasso": 0.02, "ball": 0.1},
        "tempered": {"none": 0.12, "ridge": 0.005, "ball": 0.1},
        "equal": {"none": 0.135, "ridge": 0.005, "ball": 0.125},
    },
    {USUAL: 0.24, _STANDARDISED: 0.03, _TEMPERED: 0.04},
    class_weights=0.05,
)


def _radius_shares(usual_norm: float | None) -> dict[float, float]:
    """A ball matters only where it binds: at about half the norm of a fit without one."""
    radii, weights = np.array(list(RADII.items())).T
    if usual_norm is not None:
        weights *= bell(radii, max(0.45 * usual_norm, radii[0]), 1.2)
    return dict(zip(RADII, weights / weights.sum(), strict=True))


def worth_fitting(stated: Recipe | None) -> list[Recipe]:
    """The usual recipe, and the listed one nearest a model's, also without a costly penalty."""
    if stated is None:
        return [USUAL]
    listed = _nearest(stated)
    if listed.weighting not in ("tempered", "equal") or listed == _TEMPERED:
        return [USUAL, listed]
    return [USUAL, listed, _UNPENALISED._replace(weighting=listed.weighting)]


@functools.lru_cache(maxsize=64)
def _nearest(stated: Recipe) -> Recipe:
    weighting = stated.weighting
    if not isinstance(weighting, str):
        ratio = _nearest_number(weighting, [1.0, *CLASS_RATIOS])
        weighting = "size" if ratio == 1 else ratio
    penalty = stated.penalty if stated.penalty in FOR_RATES.kinds[weighting] else "none"
    amounts, scalers, intercepts = OPTIONS[penalty]
    return Recipe(
        weighting,
        penalty,
        _nearest_number(stated.amount, list(amounts)),
        stated.scaler if stated.scaler in scalers else "none",
        stated.intercept if stated.intercept in intercepts else "free",
    )


def _nearest_number(value: float, listed: list[float]) -> float:
    value = min(max(value, min(listed)), max(listed))
    return min(listed, key=lambda number: abs(math.log(number / value)))


def _threshold_shares() -> Floats:
    """A half for 0.5. The rest goes by roundness, and leans towards the middle."""
    hundredths = np.arange(1, 100)
    roundness = np.select([hundredths % 10 == 0, hundredths % 5 == 0], [50, 12], 1)
    weights = roundness * (hundredths * (100 - hundredths)) * (hundredths != 50)
    return np.asarray(0.5 * weights / weights.sum() + 0.5 * (hundredths == 50))


# The scores at which the probability is 0.01, 0.02 and so on.
CUTS = np.log(np.arange(1, 100) / np.arange(99, 0, -1))
CUT_SHARES = _threshold_shares()

# A group's own indicator moves the cut by any amount. Cuts this many usual distances apart leave an
# offset that adds little to that distance, since a row's curvature is at most a quarter.
SHIFT_SPACING, FINEST_SHIFT, SHIFTS_EACH_WAY = 3, 1 / 128, 1024
USUAL_SHIFT = 0.5  # in log odds, of the indicator and the threshold together


def shifted_cuts(usual_distances: Floats) -> tuple[Floats, Floats]:
    """For a column of anchors, evenly spaced cuts. Their shares are a Cauchy distribution's."""
    spacings = np.maximum(SHIFT_SPACING * usual_distances, FINEST_SHIFT)
    edges = spacings * np.arange(-SHIFTS_EACH_WAY - 0.5, SHIFTS_EACH_WAY + 1)
    return edges[:, 1:] - spacings / 2, np.diff(np.arctan(edges / USUAL_SHIFT)) / math.pi
