"""A fit that streams its rows first, and turns to Newton's method where that does better."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from ..status import Status
from .base import Design, Penalty, Solution
from .streamed import StreamedDesign

# Among correlated columns, a stream takes about this many passes to prove its gap on a ball.
PASSES_FOR_A_BALL = 64


class StreamedFirst(NamedTuple):
    """Correlated columns slow a stream down, and no count foretells that.

    So it goes on only while it seems to need fewer passes than a packed fit would cost.
    """

    streamed: StreamedDesign
    passes: int
    for_newton: Callable[[], Design]
    largest_moves: Floats | None  # of a classifier's coefficients, before it has run away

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
        if self.largest_moves is None or penalty.ridge is not None or penalty.radius < math.inf:
            return False
        return bool(np.any(np.abs(coef[: len(self.largest_moves)]) > self.largest_moves))

    def target_moments(self) -> Floats:
        return self.streamed.target_moments()
