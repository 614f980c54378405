"""Categories and missing numbers as columns that only the anchors' rows decide.

Whatever those rows do not show goes on the *spare* axes: one for each possible level, and one for
each number being missing. They all have one variance, so they act as a single axis, on which a row
has a squared length and a model a squared distance.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._arrays import Floats, Indices, Labels
from ..._inputs.categories import Category, Level, as_level, positions_in
from ..._inputs.indicators import with_indicators, with_sparse_indicators
from ..._inputs.numeric import Features
from ..._inputs.samples import Samples
from ..._matrices import EVERY, Matrix, Selection, dense_rows, is_sparse
from ..._score import LinearScore, Lookup
from .folds import FoldedTable
from .gaps import Gaps
from .others import Others, is_wide

# The anchors' work grows with the square of their columns, and rarer levels teach them little.
MOST_LEVELS_OF_A_COLUMN, MOST_LEVELS = 256, 2048


class Block(NamedTuple):
    """One category's columns. Every row's entries in them sum to 1."""

    levels: tuple[Level, ...]  # with a column each
    has_other: bool  # whether a last column stands for all other levels; if not, they are spread
    slots: Indices  # the column of each of the table's levels, or -1

    @classmethod
    def of(cls, category: Category, others: Samples, labels: GroupLabels, most: int) -> Block:
        codes = category.codes[others.order].astype(np.intp)
        shown = np.flatnonzero(np.bincount(codes))
        own = labels.absent_levels(category, codes, len(shown))[:most]
        if has_other := len(shown) > most:
            shown = _commonest(codes, most)
        # The codes depend on the whole table. This order does not, and most folds agree on it.
        levels = tuple(sorted({*(category.levels[code] for code in shown), *own}, key=_spelling))
        return cls(levels, has_other, positions_in(levels, category.levels).astype(np.intp))

    @property
    def width(self) -> int:
        return len(self.levels) + self.has_other

    def of_lookup(self, lookup: Lookup) -> tuple[Floats, float]:
        """The columns' coefficients, and the squared distance that is left for the spare axes."""
        values, listed = lookup.of(self.levels), set(self.levels)
        rest = lookup.of(level for level in lookup.known if level not in listed) - lookup.unknown
        if self.has_other:
            return np.append(values, lookup.unknown), float(rest @ rest)
        return values, float(rest @ rest + (lookup.unknown - values.mean()) ** 2)


def _spelling(level: Level) -> str:
    """`True` and 1 are one level, which the table spells as whichever comes first."""
    return repr(int(level) if isinstance(level, bool) else level)


def _last_if_unlisted(slots: Indices, width: int) -> Indices:
    return np.where(slots < 0, width - 1, slots)


def _commonest(codes: Indices, most: int) -> Indices:
    """Of those that repeat. Ties go by first appearance."""
    counts = np.bincount(codes)
    firsts = np.full(len(counts), len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    ranked = np.lexsort((firsts, -counts))[:most]
    return ranked[counts[ranked] > 1]


class GroupLabels:
    """The labels are fixed in advance. The absent groups' rows are never asked for their level."""

    def __init__(self, others: Samples, absent: Labels) -> None:
        self._sizes = others.sizes
        self._parts = list(zip(_label_parts(others.groups), _label_parts(absent), strict=False))

    def absent_levels(self, category: Category, codes: Indices, n_shown: int) -> list[Level]:
        """The absent groups' labels, if the others' rows have their own in this column."""
        for seen, unseen in self._parts:
            if len(set(seen)) == n_shown:
                expected = positions_in(category.levels, seen).repeat(self._sizes)
                if np.array_equal(expected, codes):
                    return list(dict.fromkeys(unseen))
        return []


def _label_parts(labels: Labels) -> list[list[Level]]:
    """A list for each of the columns that define the groups."""
    rows: list[Any] = [each if isinstance(each, tuple) else (each,) for each in labels.tolist()]
    return [list(map(as_level, part)) for part in zip(*rows, strict=False)]


class Encoding:
    """The numbers, an indicator for each that the anchors' rows miss, and then the blocks."""

    def __init__(self, table: FoldedTable, fold: int) -> None:
        """Of that fold's groups, only the labels are read."""
        self._table, self.fold, self._raw = table, fold, Others.of(table, fold)
        others, categories = self._raw, table.samples.features.categories
        self.gaps, self.blocks = Gaps(others), []
        if categories:
            labels = GroupLabels(others.samples, table.samples.groups[table.folds == fold])
            most = min(MOST_LEVELS_OF_A_COLUMN, 1 + MOST_LEVELS // len(categories))
            self.blocks = [Block.of(each, others.samples, labels, most) for each in categories]
        n_levels = sum(block.width for block in self.blocks)
        self._is_wide = is_wide(others.n_rows, self.gaps.width + n_levels)
        if self._is_wide:  # a row that is spread over a block would not be sparse
            self.blocks = [block._replace(has_other=True) for block in self.blocks]
        self._turns_sparse = self._is_wide and n_levels > self.gaps.width

    @property
    def spans(self) -> list[slice]:
        """The columns of each block."""
        ends = itertools.accumulate((each.width for each in self.blocks), initial=self.gaps.width)
        return [slice(first, last) for first, last in itertools.pairwise(ends)]

    @property
    def key(self) -> Hashable:
        """Equal for folds that choose the same columns."""
        key: list[Hashable] = [(block.levels, block.has_other) for block in self.blocks]
        if self.gaps.are_in_table:
            key += [self.gaps.indicated.tobytes(), self.gaps.fills.tobytes()]
        return (*key, self._is_wide, self._turns_sparse)

    @functools.cached_property
    def table(self) -> FoldedTable:
        """Every row in these columns. Folds with one key share it, if they come in a row."""
        if not self.blocks and not self.gaps.are_in_table:
            return self._table
        return self._table.recoded(self.key, self.matrix_of)

    @property
    def others(self) -> Others:
        """The anchors' rows in these columns. Another row's gap must not change their form."""
        if not self.blocks and not self.gaps.indicated.any():
            return self._raw
        return Others.of(self.table, self.fold)

    def matrix_of(self, features: Features) -> Matrix:
        numbers = self.gaps.filled(features.values)
        if not self.blocks:
            return numbers
        slots, widths = self._slots(features, EVERY), [block.width for block in self.blocks]
        wrapped = list(map(_last_if_unlisted, slots, widths))
        if self._turns_sparse or (self._is_wide and is_sparse(numbers)):
            return with_sparse_indicators(numbers, wrapped, widths)
        matrix = with_indicators(dense_rows(numbers), wrapped, widths)
        for block, slot, span in zip(self.blocks, slots, self.spans, strict=True):
            if not block.has_other:
                matrix[slot < 0, span] = 1 / block.width
        return matrix

    def spare_squares(self, features: Features, rows: Indices) -> Floats:
        """Each row's squared length on the spare axes."""
        squares = self.gaps.spare_squares(features.values, rows)
        for block, slot in zip(self.blocks, self._slots(features, rows), strict=True):
            # The level's own axis, and the one that all others share unless it is a column.
            squares += (slot < 0) * (1 if block.has_other else 2)
        return squares

    def of_model(self, score: LinearScore) -> tuple[LinearScore, float]:
        """A score on the columns, and the model's squared length on the spare axes."""
        jumps, spare = self.gaps.of_model(score)
        parts = [score.coef, jumps]
        for block, lookup in zip(self.blocks, score.lookups, strict=True):
            values, rest = block.of_lookup(lookup)
            parts.append(values)
            spare += rest
        return LinearScore(np.concatenate(parts), score.intercept), spare

    def _slots(self, features: Features, rows: Selection) -> list[Indices]:
        pairs = zip(self.blocks, features.categories, strict=True)
        return [block.slots[category.codes[rows]] for block, category in pairs]


def encodings(table: FoldedTable, folds: Iterable[int]) -> Iterator[Encoding]:
    """One for each fold, with equal keys in a row. None is held on to after its turn."""
    made = (Encoding(table, fold) for fold in folds)
    if not table.samples.features.categories:
        yield from made
        return
    ranks: dict[Hashable, int] = {}
    waiting = sorted(made, key=lambda each: ranks.setdefault(each.key, len(ranks)))
    while waiting:
        yield waiting.pop(0)
