"""Choosing the rows to hold out."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._arrays import Flags
from .._core.labels import sort_rows
from .._inputs.labels import encode_groups
from .._inputs.settings import Seed, as_generator

TEST_SHARE = 0.3
# Up to about 500 rows, a rate's anchored bound on them all is as narrow as a hold-out of that
# share. From 1,000 it is clearly wider. docs/methods.md compares them.
FEWEST_ROWS_TO_SPARE = 1000


def hold_out(groups: Any, random_state: Seed = None) -> Flags:
    """A mask of test rows: a random 30% of each group that has 1,000 rows or more.

    Smaller groups are left whole for training, and `audit` bounds them from those rows. That
    takes a linear model: any other needs held-out rows of every group.
    """
    if isinstance(groups, str):
        raise TypeError(f"groups is the text {groups!r}. Pass the column itself, not its name.")
    rng, ((labels, codes), _) = as_generator(random_state), encode_groups(groups)
    order, sizes = sort_rows(codes, len(labels))
    mask = np.zeros(len(codes), dtype=bool)
    for rows in np.split(order, np.cumsum(sizes)[:-1]):
        if len(rows) >= FEWEST_ROWS_TO_SPARE:
            mask[rng.choice(rows, round(TEST_SHARE * len(rows)), replace=False)] = True
    return mask
