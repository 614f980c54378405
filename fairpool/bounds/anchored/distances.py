"""How far leaving some groups out usually moves a fit. Only the groups' sizes are read.

A distance is weighted by the loss's curvature. Its square times the number of parameters is the
*spread*, to which a smooth metric's divergence is about proportional.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ...malfare import DEFAULT_WEIGHTS, RULES, normalised

# The squared distance between two groups' true models, if their log odds differ by about 0.3, or 1.
USUAL_DIFFERENCE, LARGE_DIFFERENCE = 0.02, 0.2
# This spread costs about a quarter of a nat at the usual noises, or a percent of a width.
SLIGHT_SPREAD = 0.008


class Absence(NamedTuple):
    """Sums over absent groups: of their weights, of the squares, and of those over the sizes."""

    total: float
    squares: float
    squares_per_row: float

    @classmethod
    def of_each_fold(cls, rule: str, sizes: Indices, folds: Indices) -> list[Absence]:
        weights = normalised(RULES[rule](sizes))
        terms = weights, weights**2, weights**2 / sizes
        return list(map(cls, *(np.bincount(folds, each).tolist() for each in terms)))

    def distance(self, dimension: float, n_other_rows: int) -> float:
        own = dimension * self.squares_per_row + USUAL_DIFFERENCE * self.squares
        return math.sqrt(own + self.total**2 * dimension / n_other_rows)


def fold_loads(sizes: Indices, dimension: int) -> Floats:
    """The part of a fold that each group takes up, if no fold's spread is to be more than slight.

    That is for a pooled fit and for `fit`'s default, and even if the groups differ widely.
    """
    weights = np.maximum(*(normalised(RULES[rule](sizes)) for rule in ("size", DEFAULT_WEIGHTS)))
    spreads = dimension * weights**2 * (dimension / sizes + LARGE_DIFFERENCE)
    return np.asarray(np.minimum(spreads / SLIGHT_SPREAD, 1))
