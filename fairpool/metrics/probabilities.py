"""Metrics of a classifier's probabilities."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from .._arrays import Flags, Floats, logistic
from .base import Extent, Limits, Lipschitz, Smooth
from .majorants import Majorant, Moments, Plan, at_odds, giving_up

MOST_UNDONE = 0.5  # of the noise's variance, whose smoothing a majorant undoes
# Bounds on the derivatives of the Brier score f, and on that of its majorant F.
BRIER_FOURTH, BRIER_SECOND, BRIER_SLOPE = 0.2782, 0.1541, 0.3462
LOGISTIC_FOURTH, LOGISTIC_SECOND = 0.1277, 0.0963  # the same for the logistic function


class LogLoss(Lipschitz):
    name, title = "log_loss", "log loss"
    classifies, reads, is_loss = True, "scores", True

    def of_rows(self, predicted: Floats, outcomes: Flags) -> Floats:
        return np.logaddexp(0, np.where(outcomes, -predicted, predicted))

    def extent(self, score_bound: float, target_bound: float) -> Extent:
        low = math.log1p(math.exp(-score_bound))
        return Extent(low, low + score_bound, 1 / (1 + math.exp(-score_bound)))


class Brier(Smooth, Lipschitz):
    name, title = "brier", "Brier score"
    classifies, reads, is_loss = True, "probabilities", True
    needs_score_bound = False

    def of_rows(self, predicted: Floats, outcomes: Flags) -> Floats:
        return np.subtract(predicted, outcomes, dtype=float) ** 2

    def limits(self, target_range: Limits | None) -> Limits:
        return 0.0, 1.0

    def extent(self, score_bound: float, target_bound: float) -> Extent:
        return Extent(0, 1, 8 / 27)

    def plan(self, complement: bool) -> Plan:
        wide, narrow = (
            Majorant(1 + spare, partial(_brier_moments, complement, spare)) for spare in (0.1, 0.01)
        )
        if complement:
            return Plan(at_odds(wide, narrow, 16), 32, 0.011, 0.7, 0.4)
        return Plan(at_odds(wide, narrow, 16), 32, 0.016, 0.7, 0.4)


class ProbabilityBias(Smooth):
    name, title = "bias", "mean of probability minus outcome"
    classifies, reads = True, "probabilities"

    def of_rows(self, predicted: Floats, outcomes: Flags) -> Floats:
        return np.subtract(predicted, outcomes, dtype=float)

    def limits(self, target_range: Limits | None) -> Limits:
        return -1.0, 1.0

    def plan(self, complement: bool) -> Plan:
        """The values sit far from the ceiling: one majorant will do."""
        majorant = Majorant(1.1, partial(_bias_moments, complement, 0.1))
        return Plan({majorant: 1.0}, 32, 0.023, 0.7, 1.1)


def _smoothing_error(fourth: float, second: float, noise: Floats) -> Floats:
    """The `b` of the theory page, from bounds on a function's fourth and second derivatives."""
    undone = np.minimum(noise, MOST_UNDONE)
    return np.asarray(fourth / 8 * undone**2 + second / 2 * (noise - undone))


def _bump_mean(power: int, margins: Floats, noise: Floats) -> Floats:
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


def _brier_moments(
    complement: bool, spare: float, scores: Floats, targets: Floats, noise: Floats
) -> Moments:
    margins = targets * scores
    brier, offset = logistic(-margins) ** 2, _smoothing_error(BRIER_FOURTH, BRIER_SECOND, noise)
    floor = 1 - brier if complement else brier
    # Each derivative of the score is at most a constant times w, which is small for most rows.
    fourth, second = (16, 2) if complement else (2.725, 4)
    drift = _smoothing_error(fourth, second, noise) * _bump_mean(1, margins, noise)
    mean = np.minimum(floor + offset + np.minimum(offset, drift), 1 + spare)
    slope_factor = 2 + 11 / 16 * np.minimum(noise, MOST_UNDONE)
    slope_squared = np.minimum(slope_factor**2 * _bump_mean(2, margins, noise), BRIER_SLOPE**2)
    return giving_up(offset > spare, floor, mean, noise * slope_squared)


def _bias_moments(
    complement: bool, spare: float, scores: Floats, targets: Floats, noise: Floats
) -> Moments:
    sign = -1 if complement else 1
    floor = (logistic(sign * scores) + (sign * targets < 0)) / 2
    offset = _smoothing_error(LOGISTIC_FOURTH, LOGISTIC_SECOND, noise) / 2
    slope = (1 + np.minimum(noise, MOST_UNDONE) / 4) / 8
    mean = np.minimum(floor + 2 * offset, 1 + spare)
    return giving_up(offset > spare, floor, mean, noise * slope**2)


LOG_LOSS, BRIER = LogLoss(), Brier()
METRICS = (LOG_LOSS, BRIER, ProbabilityBias())
