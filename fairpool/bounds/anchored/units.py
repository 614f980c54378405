"""Units for the columns that are 0 in all of the anchors' rows, such as income times an indicator.

Those rows cannot tell whether such a column counts dollars or millions, and the group's own may not
set a candidate. So every choice of units has a share, and the rows and the model only pick one.
"""

from __future__ import annotations

import collections
import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.entries import tally_entries
from ..._core.scales import SMALLEST_SCALE
from ..._matrices import Matrix
from .anchors import Anchors
from .basis import Basis
from .claims import Members

# `python bench/settings.py units` tries the numbers that choose a unit.
# A unit is 1, or `STEP` to a power of at least this size: a nearer one would not repay its share.
STEP, LEAST_POWER = 4.0, 3
PLAIN_SHARE = 0.95  # for every unit being 1, which suits indicators and standardised columns
LEAST_SHARE = 1e-200  # a share must not underflow, even once it is divided further
USUAL_ENTRY = 0.5  # at most, in its unit, as for the columns that the anchors' rows scale
JUDGING_ROWS = 256


class Units(NamedTuple):
    columns: Indices
    powers: Indices  # 0 for a unit of 1

    @classmethod
    def suiting(cls, columns: Indices, X: Matrix, rows: Indices, coef: Floats) -> Units:
        """Those worth evaluating on these rows and that model. Any choice is valid."""
        sample = np.ascontiguousarray(rows[:: 1 + len(rows) // JUDGING_ROWS])
        uses, _, logs = tally_entries(X, sample, SMALLEST_SCALE)[:, columns]
        # Another group's column matters only through a huge coefficient, as its tiny entries give.
        of_coef = -np.log2(np.maximum(np.abs(coef[columns]), 1))
        logs = np.where(uses > 0, logs / np.maximum(uses, 1), of_coef)
        powers = np.ceil((logs - math.log2(USUAL_ENTRY)) / math.log2(STEP))
        powers = np.where(np.abs(powers) < LEAST_POWER, 0, powers).astype(np.intp)
        return cls(columns, powers if cls(columns, powers).share > LEAST_SHARE else 0 * powers)

    @property
    def share(self) -> float:
        """Shared out by the number of units that are not 1, then their places and powers."""
        if not (sizes := np.abs(self.powers[self.powers != 0]).tolist()):
            return PLAIN_SHARE
        count = len(sizes)
        of_places = (1 - PLAIN_SHARE) / (count * (count + 1) * math.comb(len(self.columns), count))
        return of_places * math.prod(LEAST_POWER / (2 * size * (size + 1)) for size in sizes)

    def applied_to(self, anchors: Anchors) -> Anchors:
        assert isinstance(anchors.basis, Basis)
        scale = anchors.basis.scale.copy()
        scale[self.columns] = STEP**self.powers
        return anchors.moved_to(anchors.basis._replace(scale=scale))


def units_of_groups(
    anchors: Anchors, coef: Floats, X: Matrix, members: Members
) -> list[tuple[list[int], Units]]:
    """The positions of groups that suit the same units, with those. Empty if there is no choice."""
    if not len(columns := _unused_columns(anchors, len(coef))):
        return []
    coef = coef / anchors.basis.target.width
    alike = collections.defaultdict(list)
    for position, rows in enumerate(np.split(members.rows, members.sizes.cumsum()[:-1])):
        alike[tuple(Units.suiting(columns, X, rows, coef).powers.tolist())].append(position)
    return [(positions, Units(columns, np.array(powers))) for powers, positions in alike.items()]


def _unused_columns(anchors: Anchors, n_numbers: int) -> Indices:
    """Those that seem so, of the first `n_numbers`. A category's columns must keep their scales."""
    basis = anchors.basis
    if not isinstance(basis, Basis) or basis.bands.curvatures[0] > 0:
        return np.empty(0, np.intp)
    return np.flatnonzero((basis.centre[:n_numbers] == 0) & (basis.scale[:n_numbers] == 1))
