"""Majorants of the metrics under Gaussian noise in the score, and the row term `T` they give.

Every metric here is scaled to `[0, 1]` and is a function of one number, the row's position: the
margin `y·u` of a classifier, or the residual `(u - y)/W` of a regression.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .._arrays import Flags, Floats
from ..losses import logistic

# Bounds on the derivatives of the Brier score f, and on that of its majorant F.
BRIER_FOURTH, BRIER_SECOND, BRIER_SLOPE = 0.2782, 0.1541, 0.3462


class Moments(NamedTuple):
    """Of the majorant `F` under the noise: `floor <= E F <= mean` and `Var F <= variance`."""

    floor: Floats
    mean: Floats
    variance: Floats | None  # None where only the ceiling bounds it


class Majorant(NamedTuple):
    ceiling: float  # the `a` of the theory page: 0 <= F <= a
    moments: Callable[[Floats, Floats], Moments]  # from positions and noise variances


def normal_cdf(x: Floats) -> Floats:
    from scipy.special import ndtr

    return np.asarray(ndtr(x))


def _giving_up(hopeless: Flags, floor: Floats, mean: Floats, variance: Floats) -> Moments:
    """A row whose noise is too large for the majorant counts as the worst loss, 1."""
    if not hopeless.any():
        return Moments(floor, mean, variance)
    return Moments(
        np.where(hopeless, 1, floor), np.where(hopeless, 1, mean), np.where(hopeless, 0, variance)
    )


def brier_offset(noise: Floats) -> Floats:
    """The `b` of the theory page: the error that is left after undoing the smoothing."""
    undone = np.minimum(noise, 0.5)
    return np.asarray(BRIER_FOURTH / 8 * undone**2 + BRIER_SECOND / 2 * (noise - undone))


def bump_mean(power: int, margins: Floats, noise: Floats) -> Floats:
    """At least the mean of `w^power` under the noise, where `w = s²(1 - s)` and `s = logistic(-z)`.

    `ln w` is concave, so any tangent bounds it. The best lies towards the top of the bump.
    """
    lean = power * noise
    shift = np.clip(lean * (2 - 3 * logistic(-margins)) / (1 + 0.4 * lean), -30, 30)
    touch = np.clip(margins - shift, -60, 60)
    wrong = 1 / (1 + np.exp(touch))
    slope = 2 - 3 * wrong
    log_bump = 3 * np.log(wrong) + touch
    exponent = power * (log_bump - slope * (margins - touch - slope * lean / 2))
    return np.asarray(np.exp(np.clip(exponent, -60, 0)))


def _brier(complement: bool, spare: float, margins: Floats, noise: Floats) -> Moments:
    brier, offset, undone = logistic(-margins) ** 2, brier_offset(noise), np.minimum(noise, 0.5)
    floor = 1 - brier if complement else brier
    # Each derivative of the score is at most a constant times w, which is small for most rows.
    fourth, second = (16, 2) if complement else (2.725, 4)
    drift = (fourth / 8 * undone**2 + second / 2 * (noise - undone)) * bump_mean(1, margins, noise)
    mean = np.minimum(floor + offset + np.minimum(offset, drift), 1 + spare)
    slope_squared = (2 + 11 / 16 * undone) ** 2 * bump_mean(2, margins, noise)
    return _giving_up(
        offset > spare, floor, mean, noise * np.minimum(slope_squared, BRIER_SLOPE**2)
    )


def brier(complement: bool, spare: float) -> Majorant:
    return Majorant(1 + spare, partial(_brier, complement, spare))


def _error(complement: bool, gamma: float, margins: Floats, noise: Floats) -> Moments:
    signed = -margins if complement else margins
    mean = normal_cdf(gamma - signed / np.sqrt(noise)) / normal_cdf(np.asarray(gamma))
    return Moments((signed <= 0).astype(float), mean, None)


def error(complement: bool, gamma: float) -> Majorant:
    return Majorant(1 / float(normal_cdf(np.asarray(gamma))), partial(_error, complement, gamma))


def _square_variance(residuals: Floats, noise: Floats) -> Floats:
    return noise * (4 * residuals**2 + 2 * noise)


def _squared_error(cap: float, max_noise: float, residuals: Floats, noise: Floats) -> Moments:
    floor, mean = np.minimum(residuals**2, 1), np.minimum(residuals**2 + noise, cap)
    return _giving_up(noise > max_noise, floor, mean, _square_variance(residuals, noise))


def squared_error(cap: float, max_noise: float) -> Majorant:
    return Majorant(cap, partial(_squared_error, cap, max_noise))


def capped_square_mean(residuals: Floats, noise: Floats) -> Floats:
    """`E min((residual + √noise·ξ)², 1)` for a standard normal ξ."""
    # From 100 deviations beyond the cap, the answer is 1 to the last digit.
    spread = np.sqrt(noise)
    centre = np.minimum(np.abs(residuals), 1 + 100 * spread)
    low, high = (-1 - centre) / spread, (1 - centre) / spread
    inside = normal_cdf(high) - normal_cdf(low)
    edges = (1 - centre) * np.exp(-(low**2) / 2) + (1 + centre) * np.exp(-(high**2) / 2)
    return np.asarray(1 + (centre**2 + noise - 1) * inside - spread * edges / np.sqrt(2 * np.pi))


def _squared_error_complement(max_noise: float, residuals: Floats, noise: Floats) -> Moments:
    floor, mean = 1 - np.minimum(residuals**2, 1), 1 + noise - capped_square_mean(residuals, noise)
    return _giving_up(noise > max_noise, floor, mean, _square_variance(residuals, noise))


def squared_error_complement(max_noise: float) -> Majorant:
    return Majorant(1 + max_noise, partial(_squared_error_complement, max_noise))


def slope_of(rate: Floats, ceiling: float) -> Floats:
    """The λ of the theory page."""
    return -np.expm1(-rate) / ceiling


def row_terms(moments: Moments, ceiling: float, rate: Floats) -> Floats:
    """The `T` of the theory page: at least `E -ln(1 - λF)`."""
    floor, mean, variance = moments
    chord = rate / ceiling * mean
    if variance is None:
        return chord
    slope = slope_of(rate, ceiling)
    # 1 - λG, written so that it keeps its digits when λa is within 1e-9 of 1.
    least = np.exp(-rate)
    room = least + slope * (ceiling - mean)
    rest = np.minimum(least / room, 1 - 1e-4)  # 1 - h
    reach = 1 - rest
    bend = (slope / (room * reach)) ** 2 * (-np.log(rest) - reach)
    return np.asarray(np.minimum(chord, bend * (variance + (mean - floor) ** 2) - np.log(room)))
