"""Metrics of a regression's residuals, each capped where a residual is the target's whole range."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from .._arrays import Floats
from .base import Extent, Limits, Lipschitz, Smooth
from .majorants import Majorant, Moments, Plan, at_odds, giving_up, normal_cdf

# The noise can push a residual past the cap. A majorant leaves it some headroom there, gives up
# where the noise's deviation is over half of that, and then loses at most this share of it.
OVERFLOW = 0.0043
BUMP_HEIGHT = 2 / math.sqrt(math.pi)  # makes up for the noise's rounding of |e| at 0
USUAL_CAP = 0.01


def _width(target_range: Limits | None) -> float:
    assert target_range is not None
    return float(target_range[1] - target_range[0])


class SquaredError(Smooth, Lipschitz):
    name, title = "squared_error", "squared error"
    classifies, reads, is_loss = False, "scores", True

    def of_rows(self, predicted: Floats, outcomes: Floats) -> Floats:
        return (predicted - outcomes) ** 2

    def limits(self, target_range: Limits | None) -> Limits:
        return 0.0, _width(target_range) ** 2

    def extent(self, score_bound: float, target_bound: float) -> Extent:
        return Extent(0, (score_bound + target_bound) ** 2, 2 * (score_bound + target_bound))

    def plan(self, complement: bool) -> Plan:
        if complement:
            wide, narrow = map(square_complement, (0.04, 0.002))
            return Plan(at_odds(wide, narrow, 11), 91, 0.0005, 0.7, USUAL_CAP)
        wide, narrow = capped_square(1.5, 0.04), capped_square(1.1, 0.0006)
        return Plan(at_odds(wide, narrow, 16), 720, 0.0014, 0.7, USUAL_CAP)


class AbsoluteError(Smooth):
    name, title = "absolute_error", "absolute error"
    classifies, reads, is_loss = False, "scores", True

    def of_rows(self, predicted: Floats, outcomes: Floats) -> Floats:
        return np.abs(predicted - outcomes)

    def limits(self, target_range: Limits | None) -> Limits:
        return 0.0, _width(target_range)

    def plan(self, complement: bool) -> Plan:
        if complement:
            wide, narrow = map(absolute_complement, (0.04, 0.002))
            return Plan(at_odds(wide, narrow, 0.062), 45, 9.2e-05, 0.7, USUAL_CAP)
        wide, narrow = map(capped_absolute, (0.4, 0.1))
        return Plan(at_odds(wide, narrow, 0.062), 180, 0.00025, 0.7, USUAL_CAP)


class ResidualBias(Smooth):
    name, title = "bias", "mean of prediction minus target"
    classifies, reads = False, "scores"

    def of_rows(self, predicted: Floats, outcomes: Floats) -> Floats:
        return predicted - outcomes

    def limits(self, target_range: Limits | None) -> Limits:
        return -_width(target_range), _width(target_range)

    def plan(self, complement: bool) -> Plan:
        wide, narrow = (capped_residual(complement, room) for room in (0.4, 0.1))
        return Plan(at_odds(wide, narrow, 16), 92, 0.0014, 0.7, USUAL_CAP)


def capped_square(cap: float, max_noise: float) -> Majorant:
    return Majorant(cap, partial(_capped_square_moments, cap, max_noise))


def square_complement(max_noise: float) -> Majorant:
    return Majorant(1 + max_noise, partial(_square_complement_moments, max_noise))


def _square_variance(residuals: Floats, noise: Floats) -> Floats:
    return noise * (4 * residuals**2 + 2 * noise)


def _capped_square_moments(
    cap: float, max_noise: float, scores: Floats, targets: Floats, noise: Floats
) -> Moments:
    residuals = scores - targets
    floor, mean = np.minimum(residuals**2, 1), np.minimum(residuals**2 + noise, cap)
    return giving_up(noise > max_noise, floor, mean, _square_variance(residuals, noise))


def _capped_square_mean(residuals: Floats, noise: Floats) -> Floats:
    """`E min((residual + √noise·ξ)², 1)` for a standard normal ξ."""
    # From 100 deviations beyond the cap, the answer is 1 to the last digit.
    spread = np.sqrt(noise)
    centre = np.minimum(np.abs(residuals), 1 + 100 * spread)
    low, high = (-1 - centre) / spread, (1 - centre) / spread
    inside = normal_cdf(high) - normal_cdf(low)
    edges = (1 - centre) * np.exp(-(low**2) / 2) + (1 + centre) * np.exp(-(high**2) / 2)
    return np.asarray(1 + (centre**2 + noise - 1) * inside - spread * edges / np.sqrt(2 * np.pi))


def _square_complement_moments(
    max_noise: float, scores: Floats, targets: Floats, noise: Floats
) -> Moments:
    residuals = scores - targets
    floor, mean = 1 - np.minimum(residuals**2, 1), 1 + noise - _capped_square_mean(residuals, noise)
    return giving_up(noise > max_noise, floor, mean, _square_variance(residuals, noise))


def capped_absolute(headroom: float) -> Majorant:
    return Majorant(1 + (1 + OVERFLOW) * headroom, partial(_capped_absolute_moments, headroom))


def absolute_complement(max_noise: float) -> Majorant:
    ceiling = 1 + BUMP_HEIGHT * math.sqrt(max_noise)
    return Majorant(ceiling, partial(_absolute_complement_moments, max_noise))


def capped_residual(complement: bool, headroom: float) -> Majorant:
    ceiling = 1 + (1 + OVERFLOW) * headroom / 2
    return Majorant(ceiling, partial(_capped_residual_moments, complement, headroom))


def _ramp_mean(centre: Floats | float, spread: Floats) -> Floats:
    """`E max(centre + spread·ξ, 0)` for a standard normal ξ."""
    steps = np.clip(centre / spread, -40, 40)
    density = np.exp(-(steps**2) / 2) / math.sqrt(2 * math.pi)
    return np.asarray(centre * normal_cdf(steps) + spread * density)


def _clipped_mean(centre: Floats, spread: Floats, low: float, high: float) -> Floats:
    """`E clip(centre + spread·ξ, low, high)`."""
    # From 40 deviations beyond an end, the answer is that end to the last digit.
    centre = np.clip(centre, low - 40 * spread, high + 40 * spread)
    mean = low + _ramp_mean(centre - low, spread) - _ramp_mean(centre - high, spread)
    return np.asarray(np.clip(mean, low, high))


def _capped_absolute_mean(residuals: Floats, spread: Floats, cap: float) -> Floats:
    """`E min(|residual + spread·ξ|, cap)`."""
    return _clipped_mean(residuals, spread, 0, cap) - _clipped_mean(residuals, spread, -cap, 0)


def _capped_absolute_moments(
    headroom: float, scores: Floats, targets: Floats, noise: Floats
) -> Moments:
    residuals, spread = scores - targets, np.sqrt(noise)
    mean = _capped_absolute_mean(residuals, spread, 1 + headroom) + _ramp_mean(-headroom, spread)
    return giving_up(2 * spread > headroom, np.minimum(np.abs(residuals), 1), mean, noise)


def _absolute_complement_moments(
    max_noise: float, scores: Floats, targets: Floats, noise: Floats
) -> Moments:
    residuals, spread = scores - targets, np.sqrt(noise)
    steps = np.minimum(np.abs(residuals) / spread, 40)
    bump = BUMP_HEIGHT / math.sqrt(2) * spread * np.exp(-(steps**2) / 4)
    floor = 1 - np.minimum(np.abs(residuals), 1)
    mean = 1 - _capped_absolute_mean(residuals, spread, 1) + bump
    slope = 1 + BUMP_HEIGHT * math.exp(-0.5)
    return giving_up(noise > max_noise, floor, mean, slope**2 * noise)


def _capped_residual_moments(
    complement: bool, headroom: float, scores: Floats, targets: Floats, noise: Floats
) -> Moments:
    residuals, spread = targets - scores if complement else scores - targets, np.sqrt(noise)
    mean = _clipped_mean(residuals, spread, -1, 1 + headroom) + _ramp_mean(-headroom, spread)
    floor = (np.clip(residuals, -1, 1) + 1) / 2
    return giving_up(2 * spread > headroom, floor, (mean + 1) / 2, noise / 4)


SQUARED_ERROR = SquaredError()
METRICS = (SQUARED_ERROR, AbsoluteError(), ResidualBias())
