"""Metrics of a classifier's probabilities."""

from __future__ import annotations

import math

import numpy as np

from .._arrays import Flags, Floats
from .base import Extent, Limits, Lipschitz, Smooth
from .majorants import Majorant, Plan, at_odds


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
        formula = "brier_complement" if complement else "brier"
        wide, narrow = Majorant(formula, 1.1, 1.685), Majorant(formula, 1.01, 0.5169)
        if complement:
            return Plan(at_odds(wide, narrow, 0.12), 23, 0.011, 1, 0.4)
        return Plan(at_odds(wide, narrow, 8), 32, 0.016, 1, 0.4)


class ProbabilityBias(Smooth):
    name, title = "bias", "mean of probability minus outcome"
    classifies, reads = True, "probabilities"

    def of_rows(self, predicted: Floats, outcomes: Flags) -> Floats:
        return np.subtract(predicted, outcomes, dtype=float)

    def limits(self, target_range: Limits | None) -> Limits:
        return -1.0, 1.0

    def plan(self, complement: bool) -> Plan:
        """The values sit far from the ceiling: one majorant will do."""
        formula = "probability_bias_complement" if complement else "probability_bias"
        return Plan(((Majorant(formula, 1.1, 4.57), 1.0),), 32, 0.023, 1, 1.1)


LOG_LOSS, BRIER = LogLoss(), Brier()
METRICS = (LOG_LOSS, BRIER, ProbabilityBias())
