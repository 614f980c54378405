"""The supremum-deviation bound over the whole ball."""

from __future__ import annotations

import numpy as np

from .._problem import pack
from .._runtime import Progress
from ..losses import Metric
from .certificate import Intervals
from .setting import Setting

EVENTS_PER_GROUP = 3  # two tails and the Monte-Carlo estimate


def uniform_intervals(setting: Setting, metric: Metric, progress: Progress) -> Intervals:
    rows = pack(setting.samples, setting.loss, setting.model.fit_intercept, setting.n_threads)
    rademacher = np.empty(len(setting.samples.sizes))
    for group in range(len(rademacher)):
        rademacher[group] = setting.ball_rademacher(metric, rows, group)
        progress(group + 1)
    return setting.intervals(metric, rademacher)
