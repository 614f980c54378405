"""Every bound needs independent rows. Refuse rows that are unmistakably copies of each other."""

from __future__ import annotations

import hashlib
import sys
from typing import Any

import numpy as np

from .columns import blocks
from .contents import as_contents, labels_as_numbers, with_column
from .copied_labels import MOST_ROWS, Labelled, count_copied_labels, read_labelled
from .draws import GROUP_COLUMN, with_outcomes
from .draws import Draws as Draws
from .frames import row_index as row_index
from .overlap import count_shared_rows
from .repeats import find_resampled_group

_USE_THE_ORIGINALS = (
    "Copies add no evidence, so the intervals would be too narrow. Use the original rows, from "
    "before any resampling or oversampling."
)
_SPLIT_FIRST = (
    "Rows that a model has seen say too little about new ones. Split the original rows once, "
    "before any resampling, and pass as test only rows that played no part in training."
)


def _may_repeat(index: Any) -> bool:
    if index is None or isinstance(index, sys.modules["pandas"].RangeIndex):
        return False
    # For a long index, pandas would build and keep a hash table larger than the data.
    return len(index) > MOST_ROWS or not index.is_unique


def refuse_copies(draws: Draws) -> None:
    """Refuse rows that were resampled or oversampled, where their index or their values show it."""
    contents = as_contents(draws.X)
    if _may_repeat(draws.index):
        labelled = read_labelled(contents, draws, MOST_ROWS / contents.n_rows)
        if count_copied_labels(labelled):
            raise ValueError(
                "Some rows are copies of others: they have the same index label and the same "
                f"contents. {_USE_THE_ORIGINALS}"
            )
    if (group := find_resampled_group(contents, draws)) is not None:
        raise ValueError(
            f"Many rows of the group {draws.groups.labels.tolist()[group]!r} are copies of "
            f"others, more than coarse or rounded values explain. {_USE_THE_ORIGINALS}"
        )


def refuse_overlap(train: Draws, test: Draws) -> None:
    """Refuse rows that are in both tables, where that can be seen.

    Their groups are coded on the same labels. `test` has passed `refuse_copies`; `train` may hold
    copies of its own.
    """
    if train.outcomes is None or test.outcomes is None:
        train, test = train._replace(outcomes=None), test._replace(outcomes=None)
    # One of the tables may have been stored in single precision.
    contents = as_contents(train.X).rounded(), as_contents(test.X).rounded()
    if train.index is not None and test.index is not None:
        share = MOST_ROWS / (contents[0].n_rows + contents[1].n_rows)
        seen = read_labelled(contents[0], train, share).without_copies()
        parts = seen, read_labelled(contents[1], test, share)
        if count_copied_labels(Labelled(*map(np.concatenate, zip(*parts, strict=True)))):
            raise ValueError(
                "Some rows are in both train and test: they have the same index label and the "
                f"same contents. {_SPLIT_FIRST}"
            )
    if n_shared := count_shared_rows(contents, train, test):
        raise ValueError(
            f"Some rows are in both train and test: {n_shared:,} of the {contents[1].n_rows:,} "
            f"test rows equal a training row, more than chance explains. {_SPLIT_FIRST}"
        )


def fingerprint(*tables: Draws) -> str:
    """Sixteen hex digits that depend on the values and their order, not on index or container."""
    digest = hashlib.sha256()
    for draws in tables:
        contents, labels = as_contents(draws.X), labels_as_numbers(draws.groups.labels)
        digest.update(f"{contents.n_rows} {contents.n_columns} {draws.outcomes is None}".encode())
        for rows in blocks(contents.n_rows):
            hashes = with_outcomes(contents.hashes(rows), draws, rows)
            hashes = with_column(hashes, labels.take(draws.groups.codes[rows]), GROUP_COLUMN)
            digest.update(hashes.astype("<u8", copy=False).data)
    return digest.hexdigest()[:16]
