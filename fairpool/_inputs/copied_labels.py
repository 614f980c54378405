"""Copies that a pandas index shows: one label on identical rows, more often than by chance."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Flags, Indices, Labels
from .columns import blocks
from .contents import Contents, Hashes
from .draws import Draws, binomial_tail, number_hashes, raise_odds, with_groups, with_outcomes

# Of a longer table, about so many rows are read: those whose labels hash lowest.
MOST_ROWS = 2**17
# Rows that share a date or a household are more alike than others, without being copies.
_LIKENESS = 10
# Loose, so that one copy among a hundred rows is seen. `_LIKENESS` makes it far stricter wherever
# any two rows match by chance.
_ALARM = 1e-3


class Labelled(NamedTuple):
    """Hashes, one of each kind for each row."""

    labels: Hashes
    features: Hashes
    outcomes: Hashes
    groups: Hashes

    def without_copies(self) -> Labelled:
        """One of each set of rows that agree in label and contents."""
        _, firsts = number_hashes(self.labels + self.features + self.outcomes + self.groups)
        return Labelled(*(hashes[firsts] for hashes in self))


def _sample_by_label(index: Any, share: float) -> tuple[Indices, Hashes]:
    hash_labels = sys.modules["pandas"].util.hash_pandas_object
    rows, labels, room = [], [], 2 * MOST_ROWS  # a few labels may hold all the rows
    for block in blocks(len(index)):
        hashes = hash_labels(index[block], index=False).to_numpy()
        kept = np.flatnonzero(hashes <= share * 2.0**64)[:room]
        rows.append(block.start + kept)
        labels.append(hashes[kept])
        room -= len(kept)
    return np.concatenate(rows), np.concatenate(labels)


def read_labelled(contents: Contents, draws: Draws, share: float) -> Labelled:
    """The rows of a `share` of the labels. The same share takes the same labels from any table."""
    rows, labels = _sample_by_label(draws.index, share)
    blank = np.zeros_like(labels)
    if len(rows) == 0:
        return Labelled(labels, blank, blank, blank)
    features = contents.hashes(rows if len(rows) < contents.n_rows else slice(None))
    return Labelled(
        labels, features, with_outcomes(blank, draws, rows), with_groups(blank, draws, rows)
    )


def _count_pairs(hashes: Hashes) -> int:
    sizes = np.bincount(number_hashes(hashes)[0])
    return int(sizes @ (sizes - 1)) // 2


def _chance_of_matching(values: Hashes, groups: Hashes) -> float:
    """For two rows: the highest of the rates among all, within groups and among neighbours.

    Neighbours stand for two tables that were sorted alike before they were joined.
    """
    n_pairs = max(1, len(values) * (len(values) - 1) // 2)
    rate = max(
        _count_pairs(values) / n_pairs,
        _count_pairs(values + groups) / max(1, _count_pairs(groups)),
        int(np.count_nonzero(values[1:] == values[:-1])) / len(values),
    )
    return max(raise_odds(rate, _LIKENESS), 1 / n_pairs)


def count_copied_labels(rows: Labelled) -> int:
    """The number of labels that stand on identical rows, or 0 if chance explains them."""
    codes, firsts = number_hashes(rows.labels)
    repeated = np.bincount(codes) > 1

    def alike_in(values: Labels) -> Flags:
        alike = repeated.copy()
        alike[codes[values != values[firsts][codes]]] = False
        return alike

    identical = alike_in(rows.features + rows.outcomes + rows.groups)
    n_identical = int(identical.sum())
    if n_identical == 0:
        return 0
    uncopied = ~identical[codes]
    uncopied[firsts] = True

    def is_chance(values: Hashes, trials: Flags) -> bool:
        chance = _chance_of_matching(values[uncopied], rows.groups[uncopied])
        return binomial_tail(n_identical, int(trials.sum()), chance) > _ALARM

    if is_chance(rows.features + rows.outcomes, repeated):
        return 0
    # Where the label fixes the features, as an area's does, only the outcomes can show copies.
    same_features = alike_in(rows.features)
    if same_features.sum() > n_identical and is_chance(rows.outcomes, same_features):
        return 0
    return n_identical
