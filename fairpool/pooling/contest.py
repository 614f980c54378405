"""The shared model against the groups' own: the rows and settings, checked once."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._arrays import Floats, Indices
from .._inputs.given import Triple, refuse_copied_rows
from .._inputs.limits import require_memory
from .._inputs.ranges import declared_target_range
from .._inputs.samples import Samples, as_samples
from .._runtime import checkpoint
from .._score import LinearScore, Lookup
from ..bounds import anchored
from ..metrics import choose_from, finest_first, offered
from ..metrics.base import Limits, Majorised
from ..training.trainer import Trainer


class Contest(NamedTuple):
    """What every task needs. It may be sent to another process."""

    samples: Samples
    trainer: Trainer
    metric: Majorised
    target_range: Limits | None
    n_threads: int | None

    @classmethod
    def checked(
        cls, rows: Triple, trainer: Trainer, metric: Any, target_range: Any, n_threads: int | None
    ) -> Contest:
        classifies = trainer.loss.classifies
        losses = finest_first(each for each in offered(anchored.NEEDS, classifies) if each.is_loss)
        chosen = losses[0] if metric is None else choose_from(losses, metric, "metric")
        samples = as_samples(*rows, classify=classifies, n_threads=n_threads)
        # Check the weights' labels now: each fold keeps only those of the groups that it has.
        trainer.malfare.group_weights(samples.groups, samples.sizes)
        limits = declared_target_range(samples, target_range)
        if len(samples.sizes) < 2:
            raise ValueError("groups holds only one group, so there is nothing to pool it with.")
        require_memory(
            len(samples.sizes) * samples.n_features,
            f"A model for each of {len(samples.sizes):,} groups",
            "Take fewer groups or features.",
        )
        refuse_copied_rows(samples, rows)
        return cls(samples, trainer, chosen, limits, n_threads)

    @property
    def quantity(self) -> str:
        return self.metric.quantity(self.target_range)

    def trainer_for(self, samples: Samples) -> Trainer:
        checkpoint()
        return self.trainer._replace(malfare=self.trainer.malfare.among(samples.groups))

    def train(self, samples: Samples) -> LinearScore:
        if len(samples.order) == 0:  # a group of one row has nothing left to train on
            lookups = (Lookup({}, 0.0),) * len(samples.features.categories)
            middle = float(np.mean(self.target_range or 0))
            return LinearScore(np.zeros(samples.n_features), middle, lookups)
        return self.trainer_for(samples).train(samples, self.n_threads).model._score

    def losses(self, rows: Indices, *scores: LinearScore) -> Floats:
        """The metric on these rows, before any cap, under each score."""
        features, targets = self.samples.features, self.samples.targets[rows]
        return np.array(
            [self.metric.of_scores(score.of_table(features, rows), targets) for score in scores]
        )
