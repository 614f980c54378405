"""What a bound proves about one metric, before it becomes a certificate."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._arrays import Flags, Floats
from ..metrics.base import Limits


class Intervals(NamedTuple):
    """An entry for each group. The ends may lie beyond the metric's range."""

    empirical: Floats  # NaN for a cell with no rows
    lower: Floats
    upper: Floats
    metric_range: Limits
    rademacher: Floats | None = None
    epsilon: Floats | None = None
    converged: Flags | None = None

    def cut(self) -> tuple[Floats, Floats]:
        """An end that is NaN proves nothing, and so becomes the metric's limit."""
        low, high = self.metric_range
        return (
            np.fmin(np.fmax(self.lower, low), self.empirical),
            np.fmax(np.fmin(self.upper, high), self.empirical),
        )
