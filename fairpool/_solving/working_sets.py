"""Where most coefficients are 0, a search goes on with a copy of the columns that matter."""

from __future__ import annotations

import numpy as np

from .._arrays import Flags
from .._core.search import Search
from .._core.status import Status

# `python bench/settings.py working-sets` tries these numbers.
# A copy costs several passes, so a search first gets this many on all the columns, which is enough
# for most. Each copy may then do as much work.
PASSES_PER_COPY = 20
# A small share of a dense table's columns may be copied sooner. A sparse table's would be its
# fullest, and a rough search is nearly over by then.
FEWEST_PASSES, SMALL_SHARE = 8, 0.25
# The passes over all the columns between two copies, which check the gap and find new columns.
CHECKING_PASSES = 4
# A copy of more than this share of the columns would save too little.
LARGEST_SHARE = 0.5


def is_worth_copying(kept: Flags) -> bool:
    # A copy needs a column, and the last flag may be that of the intercept.
    return bool(np.mean(kept) <= LARGEST_SHARE and kept[:-1].any())


def _is_time_to_copy(whole: Search, kept: Flags) -> bool:
    is_due = whole.passes >= PASSES_PER_COPY or np.mean(kept) <= SMALL_SHARE
    return bool(is_due and is_worth_copying(kept))


def run_on_working_sets(whole: Search, max_passes: int, rough: bool = False) -> None:
    """Only `whole` bounds the optimum. A pass over some entries counts as that share of one."""
    passes_on_copies, copies_help = 0.0, True
    first_passes = FEWEST_PASSES if whole.stream.is_dense and not rough else PASSES_PER_COPY
    whole.run(min(first_passes, max_passes))
    while whole.status == Status.OUT_OF_PASSES and whole.passes + passes_on_copies < max_passes:
        if copies_help and _is_time_to_copy(whole, kept := whole.likely_support()):
            part, coef = whole.among(kept), whole.latest()
            share = (1 + part.stream.n_entries) / (1 + whole.stream.n_entries)
            part.start_at(coef[kept])
            part.run(min(int(PASSES_PER_COPY / share), max_passes))
            passes_on_copies += share * part.passes
            copies_help = part.status != Status.STALLED
            coef[kept] = part.latest()
            whole.start_at(coef)
        whole.run(CHECKING_PASSES)
