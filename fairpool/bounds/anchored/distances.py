"""How far leaving some groups out usually moves a fit. Only the groups' sizes are read.

A distance is weighted by the loss's curvature. Its square times the number of parameters is the
*spread*, to which a smooth metric's divergence is about proportional.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Indices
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

    def distance(
        self, dimension: float, n_other_rows: int, difference: float = USUAL_DIFFERENCE
    ) -> float:
        own = dimension * self.squares_per_row + difference * self.squares
        return math.sqrt(own + self.total**2 * dimension / n_other_rows)


def folds_for_slight_spreads(sizes: Indices, dimension: int) -> int:
    """About how many it takes, with one for the largest group, even if the groups differ widely."""
    two_folds, spread = np.zeros(len(sizes), dtype=np.intp), 0.0
    two_folds[sizes.argmax()] = 1
    for rule in ("size", DEFAULT_WEIGHTS):
        rest = Absence.of_each_fold(rule, sizes, two_folds)[0]
        spread = max(
            spread, dimension * rest.distance(dimension, int(sizes.sum()), LARGE_DIFFERENCE) ** 2
        )
    return 1 + math.ceil(spread / SLIGHT_SPREAD)
