"""The origin of an anchor's fit, and the way between its parameters and a score."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats
from ..._score import LinearScore


class Frame(NamedTuple):
    """What a fit subtracts from the features and the targets, and whether it adds a column of 1."""

    offsets: Floats
    target_offset: float
    has_intercept: bool

    @property
    def key(self) -> tuple[bytes, float, bool]:
        return self.offsets.tobytes(), self.target_offset, self.has_intercept

    def parameters(self, score: LinearScore) -> Floats:
        intercept = score.intercept + score.coef @ self.offsets - self.target_offset
        return np.concatenate([score.coef, [intercept] * self.has_intercept])

    def score(self, parameters: Floats) -> LinearScore:
        coef, intercept = parameters[: len(self.offsets)], parameters[-1] * self.has_intercept
        return LinearScore(coef, float(intercept + self.target_offset - coef @ self.offsets))
