"""Checking that a model decides each row as its exact score does, apart from near ties."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._arrays import Flags, Floats, Indices
from .._inputs.numeric import Features
from .._score import ROUNDING, LinearScore, reach_of_cut
from .refusal import NeedsHeldOutRowsError

# Of a group's small margins: well above float32 rounding.
TIE, SMALL_QUANTILE = 0.02, 0.02
# A bound may tell even such rows from the boundary. So a group may have one, and this share of the
# deviation of its rarest pair of decision and outcome: under a tenth of any rate's margin.
STRAY_DEVIATIONS = 0.25


class Decided(NamedTuple):
    """For each row."""

    scores: Floats
    decisions: Flags
    outcomes: Flags
    groups: Indices


def _are_strays(sizes: Floats, differs: Flags, kinds: Indices) -> bool:
    """Whether a group's rows that are decided otherwise are few, and their margins negligible.

    A rate's bound may magnify the score at will, and may give up a group's largest margins to do
    so. Only that group's small ones are a safe measure.
    """
    most = 1 + STRAY_DEVIATIONS * np.bincount(kinds, minlength=4).min() ** 0.5
    if differs.all() or np.count_nonzero(differs) > most:
        return False
    return bool(sizes[differs].max() <= TIE * np.quantile(sizes[~differs], SMALL_QUANTILE))


def confirm_decisions(
    name: str, score: LinearScore, cut: float, features: Features, rows: Decided
) -> None:
    """Refuse audited decisions that are not those of `score` at `cut`, which the bound is about."""
    margins = rows.scores - cut
    agrees = np.asarray(rows.decisions == (margins > 0))
    if len(doubtful := np.flatnonzero(~agrees)):
        sizes, kinds = np.abs(margins), 2 * (margins > 0) + rows.outcomes
        reach = score.reach(features, doubtful) + reach_of_cut(cut)
        agrees[doubtful] = sizes[doubtful] <= ROUNDING * reach  # which the bound allows for
        for group in np.unique(rows.groups[~agrees]):
            own = rows.groups == group
            if not _are_strays(sizes[own], ~agrees[own], kinds[own]):
                break
            agrees[own] = True
    if not agrees.all():
        raise NeedsHeldOutRowsError(
            f"The decisions of this {name} are not those of its linear score at that threshold, "
            f"first in row {agrees.argmin()}. Its decision_function may be another function of the "
            "score, or its probabilities may be rounded too coarsely, as float32 can round them. "
            "If X is float32, pass it as float64."
        )
