"""The lower bound of an unpenalised wide fit, from passes over a sample of its rows.

Most of such a fit's passes only rule out a gain along some very flat direction. The rows outside
the sample have a convex risk, which lies above its tangent. So the sample's risk plus that tangent
lies below the objective, and a search for its least value rules out the same gains more cheaply.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from .._core.penalty import Penalty
from .._core.search import Search
from .._core.softening import Softening
from .._core.status import Status
from .._core.stream import Stream

# `python bench/settings.py sample` tries these numbers.
# With fewer rows a feature, the sample's search takes more passes than its size saves.
ROWS_PER_FEATURE = 4
# A sample of more than one row in so many saves less than the further accuracy that it needs.
SHORTEST_STEP = 4
PASSES_BETWEEN_LOOKS = 4
# The part of the tolerance that is left for the sample's own search. The rest is for the minorant.
OWN_SLACK = 1 / 8
# The whole search first assumes this curvature, times the sample's share. A square sample would
# lose all of it in some direction, and one of the height above keeps about a quarter.
KEPT_CURVATURE = 0.2


class Sample(NamedTuple):
    """One row in every `step` of each group."""

    stream: Stream
    weights: Floats  # of its groups
    share: float  # of the whole objective, which those weights are relative to
    step: int

    @classmethod
    def of(cls, whole: Stream, weights: Floats) -> Sample | None:
        """None where it would save nothing."""
        step = whole.n_rows // (ROWS_PER_FEATURE * whole.n_features)
        if step < SHORTEST_STEP or whole.n_groups > whole.n_rows / step / 2:
            return None
        stream = whole.thinned(step)
        parts = weights * stream.group_sizes / whole.group_sizes
        return cls(stream, parts / parts.sum(), float(parts.sum()), step)

    @property
    def flattest(self) -> float:
        """With this, a whole search goes about far enough for `lower_bound` to succeed."""
        return KEPT_CURVATURE * self.share

    def lower_bound(self, whole: Search, flattest: float) -> float | None:
        """None unless it confirms `whole`, a search on a weighted sum of risks with no penalty.

        It gives up once it has read twice as many rows as `whole` has.
        """
        coef, value, slope = whole.tangent()
        least = (whole.value - whole.tolerance) / self.share
        zeros, slack = np.zeros(len(coef)), OWN_SLACK * whole.tolerance / self.share
        softening, unpenalised = Softening(1, self.weights), Penalty(zeros, zeros, math.inf)
        search = Search(self.stream, softening, unpenalised, slack, flattest, whole.n_threads)
        search.start_touching(coef, value / self.share, slope / self.share)
        while search.value >= least and search.passes < 2 * whole.passes * self.step:
            search.run(PASSES_BETWEEN_LOOKS)
            if search.status != Status.OUT_OF_PASSES:
                break
        return search.lower_bound * self.share if search.lower_bound >= least else None
