"""What the Rademacher methods assume, checked once: a fixed ball and declared ranges."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import numpy as np

from ..._arrays import Floats
from ..._core.rows import Rows
from ..._inputs.limits import MAX_DRAWS, require_memory
from ..._inputs.ranges import declared_feature_bound, declared_target_range
from ..._inputs.samples import Samples
from ..._inputs.settings import Seed, as_count, as_generator
from ...losses import LOSSES, Loss
from ...metrics.base import Extent, Lipschitz
from ...model import Model
from .. import budget
from ..intervals import Intervals
from .averages import (
    average_at_most,
    ball_widths,
    draw_directions,
    fewest_pairs,
    hoeffding_margin,
)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Premises:
    model: Model
    samples: Samples
    radius: float
    score_bound: float
    target_bound: float
    event_probability: float  # the delta' of the theory page
    n_pairs: int
    proved: bool
    seed: list[int]
    n_threads: int | None

    @classmethod
    def checked(
        cls,
        model: Model,
        samples: Samples,
        *,
        delta: float,
        events_per_group: int,
        feature_bound: Any,
        target_range: Any,
        n_draws: Any,
        random_state: Seed,
        n_threads: int | None,
        needs_feature_bound: bool = True,
        proved: bool = True,
    ) -> Premises:
        if model.radius is None or not np.abs(model.parameters).sum() <= model.radius:
            raise ValueError(
                "This bound needs a model fitted with a radius that was chosen before the rows "
                "were seen. Pass radius to fit, or use method='anchored'."
            )
        targets = declared_target_range(samples, target_range)
        bound = declared_feature_bound(samples, feature_bound) if needs_feature_bound else math.inf
        event_probability = budget.event_probability(delta, len(samples.sizes), events_per_group)
        n_pairs = as_count(n_draws, "n_draws", 2, MAX_DRAWS) // 2
        if proved and n_pairs < (fewest := fewest_pairs(event_probability)):
            raise ValueError(
                f"n_draws={n_draws} is too few draws for delta={delta:g} and "
                f"{len(samples.sizes)} groups. Use at least {2 * fewest}; ten times that is tight."
            )
        require_memory(12 * n_pairs * len(model.parameters), f"n_draws={n_draws}", "Draw fewer.")
        return cls(
            model=model,
            samples=samples,
            radius=model.radius,
            score_bound=model.radius * (max(bound, 1) if model.fit_intercept else bound),
            target_bound=1 if targets is None else max(map(abs, targets)),
            event_probability=event_probability,
            n_pairs=n_pairs,
            proved=proved,
            seed=as_generator(random_state).integers(1 << 63, size=2).tolist(),
            n_threads=n_threads,
        )

    @property
    def loss(self) -> Loss:
        return LOSSES[self.model.loss]

    @property
    def allowed_gap(self) -> float:
        """The `tol` of the theory page: a ceiling on the fit's gap that no row influenced."""
        worst_target = np.array([self.target_bound])
        return self.model.tol * float(self.loss.metric.of_scores(np.zeros(1), worst_target)[0])

    def extent(self, metric: Lipschitz) -> Extent:
        return metric.extent(self.score_bound, self.target_bound)

    def epsilon(self, metric: Lipschitz, group: int) -> float:
        size = int(self.samples.sizes[group])
        return hoeffding_margin(self.extent(metric).width, size, self.event_probability)

    def generator(self, group: int, stream: int) -> np.random.Generator:
        """Independent for each group and stream."""
        return np.random.default_rng([*self.seed, group, stream])

    def directions(self, rows: Rows, group: int, stream: int) -> Floats:
        size, rng = int(self.samples.sizes[group]), self.generator(group, stream)
        return draw_directions(rows, group, size, self.n_pairs, rng, self.n_threads)

    def rademacher(self, metric: Lipschitz, widths: Floats) -> float:
        """The metric's Rademacher average over a set with these widths, by contraction."""
        plain = float(widths.mean()) / 2
        average = average_at_most(widths, self.event_probability) if self.proved else plain
        return self.extent(metric).lipschitz * average

    def ball_rademacher(self, metric: Lipschitz, rows: Rows, group: int) -> float:
        return self.rademacher(metric, ball_widths(self.directions(rows, group, 0), self.radius))

    def intervals(
        self, metric: Lipschitz, rademacher: Floats, ceiling: Floats | float = math.inf
    ) -> Intervals:
        """`empirical ± (2·rademacher + 2·epsilon)`, or `± ceiling` where that is less."""
        empirical = self.samples.risks(metric.of_scores, self.model.coef, self.model.intercept)
        epsilon = np.array([self.epsilon(metric, group) for group in range(len(empirical))])
        deviation = np.minimum(2 * rademacher + 2 * epsilon, ceiling)
        low, high, _ = self.extent(metric)
        return Intervals(
            empirical,
            empirical - deviation,
            empirical + deviation,
            (low, high),
            rademacher,
            epsilon,
        )
