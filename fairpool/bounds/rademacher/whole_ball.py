"""The supremum-deviation bound over the whole ball."""

from __future__ import annotations

import numpy as np

from ..._problem import pack
from ..._runtime import Progress
from ...metrics.base import Lipschitz
from ..intervals import Intervals
from .premises import Premises

EVENTS_PER_GROUP = 3  # two tails and the Monte-Carlo estimate


def uniform_intervals(premises: Premises, metric: Lipschitz, progress: Progress) -> Intervals:
    rows = pack(premises.samples, premises.loss, premises.model.fit_intercept, premises.n_threads)
    rademacher = np.empty(len(premises.samples.sizes))
    for group in range(len(rademacher)):
        rademacher[group] = premises.ball_rademacher(metric, rows, group)
        progress((group + 1) / len(rademacher))
    return premises.intervals(metric, rademacher)
