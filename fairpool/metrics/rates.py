"""Shares of rows, counted from a classifier's decisions."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._arrays import Flags, Floats
from .base import Bounded, Limits, Majorised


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
