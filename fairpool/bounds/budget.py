"""How `delta` is split among the events that may fail. Nothing else divides it."""

from __future__ import annotations

import numpy as np

from .._arrays import Flags, Floats

ENDS = 2  # of an interval
# A width grows as `ln(1/α)` for small counts, and as the normal quantile for large ones.
# Beside training rows, a held-out bound cedes as much as lets neither grow by over this factor.
CEDING_GROWTH = 1.095
# Of what is ceded, a group with held-out rows gets this times another's part: it needs it less.
SECOND_ROUTE_WEIGHT = 0.25


def event_probability(delta: float, n_cells: int, events_per_cell: int) -> float:
    """The same part for every event. A cell is one metric on one group, even if it has no rows."""
    return delta / (events_per_cell * n_cells)


def split_between_routes(total: float, held_out: Flags, trained: Flags) -> tuple[Floats, Floats]:
    """Each group's part for the held-out bound and for the anchored, from which rows it has.

    `total`, which is under a half, is for one end of one metric in all the groups.
    """
    if not (held_out.any() and trained.any()):
        alone = total / max(int(np.sum(held_out | trained)), 1)
        return alone * held_out, alone * trained
    from scipy.special import ndtr, ndtri

    alone = total / held_out.sum()
    held_alphas = held_out * max(alone**CEDING_GROWTH, ndtr(CEDING_GROWTH * ndtri(alone)))
    weights = trained * np.where(held_out, SECOND_ROUTE_WEIGHT, 1.0)
    return held_alphas, (total - held_alphas.sum()) * weights / weights.sum()
