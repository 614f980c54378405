"""What the anchored bound is asked: some metrics of one model, on some groups."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.labels import take_runs
from ..._inputs.numeric import Features
from ..._inputs.samples import Samples
from ..._recipe import Recipe
from ..._score import LinearScore
from ...metrics.base import Majorised


class Members(NamedTuple):
    """Some groups, each with one row or more. The rows may include some that trained nothing."""

    groups: Indices  # their positions among those of the training rows
    sizes: Indices
    rows: Indices  # group after group

    @classmethod
    def of(cls, samples: Samples) -> Members:
        return cls(np.arange(len(samples.sizes)), samples.sizes, samples.order)

    def take(self, positions: Indices | list[int]) -> Members:
        chosen = np.asarray(positions)
        return Members(self.groups[chosen], *take_runs(self.rows, self.sizes, chosen))


class Claim(NamedTuple):
    members: Members
    score: LinearScore
    # For each group, the probability with which each end may fail. It is 0 where no interval is
    # wanted, as it must be where the metric counts none of the group's rows.
    alphas: Mapping[Majorised, Floats]
    recipe: Recipe | None = None  # how the model says that it was trained
    cut: float = 0.0  # the score at which a rate's decision changes
    upper_only: bool = False
    # Whether no rate was asked for, even on no rows. This decides candidates, so rows may not.
    is_smooth: bool = False
    row_scores: Floats | None = None  # `score` of every row of the table, if that is known

    def scores_of(self, features: Features, rows: Indices) -> Floats:
        if self.row_scores is None:
            return self.score.of_table(features, rows)
        return self.row_scores.take(rows)
