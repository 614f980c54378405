"""How `delta` is split among the events that may fail. Nothing else divides it."""

from __future__ import annotations

import numpy as np

from .._arrays import Flags, Floats

ENDS = 2  # of an interval
# Where a cell has both routes. Giving up a quarter widens an exact binomial interval by under 7%
# at delta = 0.05, and a quarter costs the anchored bound 1.4 nats.
HELD_OUT_SHARE = 0.75


def event_probability(delta: float, n_cells: int, events_per_cell: int) -> float:
    """The same part for every event. A cell is one metric on one group, even if it has no rows."""
    return delta / (events_per_cell * n_cells)


def split_between_routes(alpha: float, held_out: Flags, trained: Flags) -> tuple[Floats, Floats]:
    """Each cell's part for the held-out bound and for the anchored, from which rows it has."""
    held_share = held_out * np.where(trained, HELD_OUT_SHARE, 1.0)
    return alpha * held_share, alpha * (1 - held_share) * trained
