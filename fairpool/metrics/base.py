"""What a metric is, and the three things that a bound may need of one."""

from __future__ import annotations

from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias, final

import numpy as np

from .._arrays import Flags, Floats, logistic
from .majorants import Plan

Limits: TypeAlias = tuple[float, float]
CAPPED = "capped_"  # goes before a metric's name once its limits have changed a row's value


class Predictions(NamedTuple):
    """What a model says of each row, about the positive label. None where it does not say."""

    decisions: Flags | None = None
    probabilities: Floats | None = None
    scores: Floats | None = None  # log odds, or a regression's predicted target

    @classmethod
    def of_scores(cls, scores: Floats, classifies: bool) -> Predictions:
        """Those of a model that fairpool fitted."""
        return cls(scores > 0, logistic(scores), scores) if classifies else cls(scores=scores)


class Metric:
    """The mean of a value over some of a group's rows.

    Outcomes are True for the positive label, or the targets of a regression.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    classifies: ClassVar[bool]
    reads: ClassVar[Literal["decisions", "probabilities", "scores"]]
    needs_outcomes: ClassVar[bool] = True
    is_loss: ClassVar[bool] = False  # lower is better, over all the rows
    only_outcome: ClassVar[bool | None] = None  # of the rows that count; None for every row

    def of_rows(self, predicted: Any, outcomes: Any) -> Floats:
        """Each row's value, from the field of `Predictions` that the metric reads."""
        raise NotImplementedError

    def among(self, predicted: Any, outcomes: Any) -> Flags:
        """The rows that count."""
        if self.only_outcome is None:
            return np.ones(len(predicted), dtype=bool)
        return np.asarray(outcomes == self.only_outcome)

    def read(self, predictions: Predictions) -> Any:
        return getattr(predictions, self.reads)

    def of_scores(self, scores: Floats, targets: Floats) -> Floats:
        """`of_rows` for a model that fairpool fitted. A classifier's targets are -1 and 1."""
        predictions = Predictions.of_scores(scores, self.classifies)
        return self.of_rows(self.read(predictions), targets > 0 if self.classifies else targets)


class Bounded(Metric):
    """A metric with a known range, which is all that a bound on held-out rows needs."""

    def limits(self, target_range: Limits | None) -> Limits:
        """A regression's values are capped at these."""
        raise NotImplementedError

    def reported_name(self, is_capped: bool) -> str:
        return CAPPED + self.name if is_capped else self.name

    def quantity(self, target_range: Limits | None) -> str:
        """In words, what a bound on this metric is a bound on."""
        if target_range is None:
            return self.title
        low, high = self.limits(target_range)
        return f"{self.title} (capped at {'±' if low < 0 else ''}{high:g})"


class Majorised(Bounded):
    """A metric with majorants under Gaussian noise in the score, as the anchored bound needs.

    It is either `Smooth` or a `DecisionRate`, whose majorants are all alike.
    """

    @final
    def among(self, predicted: Any, outcomes: Any) -> Flags:
        """On training rows, a cell that the model picked would not be a fair sample."""
        return super().among(predicted, outcomes)


class Smooth(Majorised):
    """A metric of all of a group's rows, with majorants of its own."""

    only_outcome: ClassVar[None] = None

    def plan(self, complement: bool) -> Plan:
        """For the metric scaled to `[0, 1]`, or for one minus that."""
        raise NotImplementedError


class Extent(NamedTuple):
    """A metric's range, and its Lipschitz constant in the score, on a class of models."""

    low: float
    high: float
    lipschitz: float

    @property
    def width(self) -> float:
        return self.high - self.low


class Lipschitz(Metric):
    """A metric that changes slowly with the score, as the Rademacher bounds need."""

    needs_score_bound: ClassVar[bool] = True

    def extent(self, score_bound: float, target_bound: float) -> Extent:
        """From bounds on |score| and |target|."""
        raise NotImplementedError
