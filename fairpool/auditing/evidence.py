"""All that the bounds may use: the rows, and what the model says of them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

from .._arrays import Flags, Floats, Indices, Labels
from .._recipe import Recipe
from .._score import LinearScore
from ..bounds import anchored
from ..bounds.scored import ScoredRows
from ..metrics.base import Limits, Metric
from ..predictors.classes import Classes


class Trained(NamedTuple):
    """The rows that the anchored bound reads: the training rows, then any held-out ones."""

    bound: anchored.AnchoredBound
    rows: ScoredRows
    n_training: int
    places: Indices  # of each group among those of the training rows; -1 where it is absent
    score: LinearScore  # rises towards the positive label
    scores: Floats  # of each row
    cut: float  # the score at which the decision changes
    is_logistic: bool
    recipe: Recipe | None  # how the model says that it was trained

    def give(self, metric: Metric) -> bool:
        follows_score = metric.reads != "probabilities" or self.is_logistic
        return isinstance(metric, anchored.NEEDS) and follows_score and self.rows.give(metric)


class Evidence(NamedTuple):
    groups: Labels
    group_names: tuple[Hashable, ...] | None
    sizes: Indices  # of all the rows given
    target_range: Limits | None
    classes: Classes | None
    threshold: float | None
    held_out: ScoredRows | None
    trained: Trained | None
    # The groups for which a part of delta is kept for the anchored bound, used or not: whether it
    # can be used may depend on the rows, and the held-out bound's part must not.
    reserved: Flags

    @property
    def positive(self) -> Any:
        return None if self.classes is None else self.classes.positive

    def gives(self, metric: Metric) -> bool:
        return any(rows.give(metric) for rows in (self.held_out, self.trained) if rows is not None)
