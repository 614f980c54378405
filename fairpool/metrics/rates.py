"""Shares of rows, counted from a classifier's decisions."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from .._arrays import Flags, Floats
from .base import Bounded, Limits, Majorised
from .majorants import Majorant, Moments, Plan, normal_cdf


class Rate(Bounded):
    """Each row counts 0 or 1, so a count on held-out rows is binomial."""

    classifies = True
    reads = "decisions"

    def limits(self, target_range: Limits | None) -> Limits:
        return 0.0, 1.0


class DecisionRate(Rate, Majorised):
    """The share of rows that get one decision, which may depend on the row's outcome."""

    def counted_decision(self, outcomes: Any) -> Any:
        """True where a positive decision counts, and False where a negative one does."""
        raise NotImplementedError

    def of_rows(self, predicted: Flags, outcomes: Any) -> Floats:
        return np.asarray(predicted == self.counted_decision(outcomes), dtype=float)

    def plan(self, complement: bool) -> Plan:
        reaches = {2.5: 0.4, 3: 0.6} if complement else {1.5: 0.2, 2: 0.4, 2.5: 0.4}
        shares = {self.step(complement, reach): share for reach, share in reaches.items()}
        return Plan(shares, 23 if complement else 19, 5e-4, 2.3)

    def step(self, complement: bool, reach: float) -> Majorant:
        """A step that stays up until `reach` deviations past the boundary: the `γ` of the proof."""
        ceiling = 1 / float(normal_cdf(np.asarray(reach)))
        return Majorant(ceiling, partial(self._step_moments, complement, reach))

    def _step_moments(
        self, complement: bool, reach: float, scores: Floats, targets: Floats, noise: Floats
    ) -> Moments:
        margins = np.where(self.counted_decision(targets > 0) != complement, -scores, scores)
        mean = normal_cdf(reach - margins / np.sqrt(noise)) / normal_cdf(np.asarray(reach))
        return Moments((margins <= 0).astype(float), mean, None)


class SelectionRate(DecisionRate):
    name, title = "selection_rate", "selection rate"
    needs_outcomes = False

    def counted_decision(self, outcomes: Any) -> bool:
        return True


class FalsePositiveRate(DecisionRate):
    name, title = "false_positive_rate", "false-positive rate"
    only_outcome = False

    def counted_decision(self, outcomes: Flags) -> bool:
        return True


class FalseNegativeRate(DecisionRate):
    name, title = "false_negative_rate", "false-negative rate"
    only_outcome = True

    def counted_decision(self, outcomes: Flags) -> bool:
        return False


class Error(DecisionRate):
    name, title = "error", "error rate"
    is_loss = True

    def counted_decision(self, outcomes: Flags) -> Flags:
        return ~outcomes


class Precision(Rate):
    """It has no majorants: the model picks the rows, so only held-out ones are a fair sample."""

    name, title = "precision", "precision"

    def of_rows(self, predicted: Flags, outcomes: Flags) -> Floats:
        return outcomes.astype(float)

    def among(self, predicted: Flags, outcomes: Flags) -> Flags:
        return predicted


SELECTION_RATE, ERROR = SelectionRate(), Error()
METRICS = (SELECTION_RATE, FalsePositiveRate(), FalseNegativeRate(), ERROR, Precision())
