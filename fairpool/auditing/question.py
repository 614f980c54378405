"""The settings that say what a model's predictions mean, checked once."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from .._arrays import Labels
from .._inputs.ranges import require_task
from .._inputs.settings import as_finite, as_interval, as_thread_count
from ..metrics.base import Limits, Metric
from ..metrics.rates import DecisionRate


class Question(NamedTuple):
    threshold: float | None
    positive: Any
    target_range: Limits | None
    n_threads: int | None
    counts_decisions: bool = True  # whether a metric that is asked for may, on training rows

    @classmethod
    def checked(cls, threshold: Any, positive: Any, target_range: Any, n_threads: Any) -> Question:
        if target_range is not None:
            refuse_for_regression(threshold=threshold, positive=positive)
        return cls(
            None if threshold is None else as_finite(threshold, "threshold"),
            positive,
            None if target_range is None else as_interval(target_range, "target_range"),
            as_thread_count(n_threads),
        )

    @property
    def classifies(self) -> bool:
        return self.target_range is None

    def would_classify(self, classes: Labels | None) -> bool:
        """For a model with these classes. A threshold turns any score into decisions."""
        return classes is not None or self.threshold is not None

    def about(self, metrics: Iterable[Metric]) -> Question:
        """The same, once those are known to be all that is asked for."""
        return self._replace(counts_decisions=any(isinstance(m, DecisionRate) for m in metrics))

    def require_suits(self, classes: Labels | None) -> None:
        require_task(self.would_classify(classes), self.target_range)


def refuse_for_regression(**settings: Any) -> None:
    for name, value in settings.items():
        if value is not None:
            raise ValueError(
                f"{name} is for decisions between two classes, and target_range makes this a "
                "regression. Remove one of them."
            )
