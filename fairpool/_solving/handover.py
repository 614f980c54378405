"""A fit that streams its rows first, and turns to Newton's method where that does better."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from .._core.entries import tally_entries
from .._core.scales import SMALLEST_SCALE
from ..status import Status
from .base import Design, Penalty, Solution
from .streamed import StreamedDesign

# Among correlated columns, a stream takes about this many passes to prove its gap on a ball.
PASSES_FOR_A_BALL = 64
USUAL_ENTRIES_PER_SPAN = 16  # as in a normal column, by the geometric mean of their sizes


class StreamedFirst(NamedTuple):
    """Correlated columns slow a stream down, and no count foretells that.

    So it goes on only while it seems to need fewer passes than a packed fit would cost.
    """

    streamed: StreamedDesign
    passes: int
    for_newton: Callable[[], Design]
    spans: Floats  # of the columns
    farthest: float  # that a column moves the score, before the search has run away

    @property
    def n_parameters(self) -> int:
        return self.streamed.n_parameters

    def minimise(
        self,
        weights: Floats,
        penalty: Penalty,
        tolerance: float,
        start: Floats,
        p: float = 1.0,
        rough: bool = False,
    ) -> Solution:
        if penalty.lasso is not None:  # whose packed fit runs the same search on each of its models
            return self.streamed.minimise(weights, penalty, tolerance, start, p, rough)
        if rough or penalty.radius == math.inf or self.passes > PASSES_FOR_A_BALL:
            found = self.streamed.minimise(
                weights, penalty, tolerance, start, p, rough, self.passes
            )
            if not self._has_run_away(found.coef, penalty):
                if found.status == Status.CONVERGED:
                    return found
                start = found.coef
        return self.for_newton().minimise(weights, penalty, tolerance, start, p, rough)

    def _has_run_away(self, coef: Floats, penalty: Penalty) -> bool:
        """Along columns that separate some rows. Newton's method stops far sooner there."""
        if penalty.ridge is not None or penalty.radius < math.inf:
            return False
        sizes, samples = np.abs(coef[: len(self.spans)]), self.streamed.samples
        if not (is_far := sizes * self.spans > self.farthest).any():
            return False
        # An outlier gives any coefficient a long reach, so the usual entries must have one too.
        uses, _, logs = tally_entries(samples.features.values, samples.order, SMALLEST_SCALE)
        usual = np.exp2(logs[is_far] / np.maximum(uses[is_far], 1))
        return bool(np.any(sizes[is_far] * usual * USUAL_ENTRIES_PER_SPAN > self.farthest))

    def target_moments(self) -> Floats:
        return self.streamed.target_moments()
