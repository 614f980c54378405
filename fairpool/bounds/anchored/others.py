"""The rows outside one fold, as that fold's anchors read them.

Nothing that `Others` returns depends on the rows of the fold that it lacks.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..._arrays import Floats, Indices, Labels
from ..._core.rows import Rows
from ..._inputs.numeric import Summary
from ..._inputs.samples import Samples
from ..._solving import Design, PackedDesign, Quadratic, is_thin, prepare
from .distances import Absence
from .folds import Division, FoldedTable, Frame

# Between these numbers of columns, a table is narrow if its rows outweigh the axes' cubic cost,
# and if a packed copy stays modest even where the table itself is sparse.
ALWAYS_NARROW, EVER_NARROW = 256, 512
FEWEST_ROWS_PER_COLUMN, MOST_ENTRIES = 4, 2**25
# Each part's squared error takes a matrix. Together they may be this share of the table, or else
# so many numbers, if summing them for a fold is quicker than reading so many rows for each.
QUADRATICS_SHARE, SPARE_TERMS, ROWS_PER_QUADRATIC = 0.5, 2**22, 8

AbsenceByRule: TypeAlias = Callable[[str], Absence]


def is_wide(n_rows: int, n_columns: int) -> bool:
    """Whether an axis in every direction would cost too much. Without them, bounds are wider."""
    if n_columns <= ALWAYS_NARROW:
        return False
    is_dear = n_rows < FEWEST_ROWS_PER_COLUMN * n_columns or n_rows * n_columns > MOST_ENTRIES
    return is_dear or n_columns > EVER_NARROW


class Others:
    """The rows that one fold's anchors are fitted on, and the weights of that fold's groups."""

    def __init__(
        self, table: FoldedTable, absent_fold: int | None, samples: Samples, absence: AbsenceByRule
    ) -> None:
        """`absent_fold` is None where the table holds none of the absent groups' rows."""
        self._table, self._absent_fold = table, absent_fold
        self.samples, self.absence = samples, absence
        self.n_rows, self.n_threads = len(samples.order), table.n_threads
        # What these rows would number with the absent groups', which are a known share of all.
        self.n_table_rows = round(self.n_rows / (1 - absence("size").total))
        self.is_wide = is_wide(self.n_rows, samples.n_features)
        self.is_for_smooth = table.is_for_smooth

    @classmethod
    def of(cls, table: FoldedTable, absent_fold: int) -> Others:
        samples = table.samples.keep_groups(table.folds != absent_fold)
        return cls(table, absent_fold, samples, functools.partial(table.absence, absent_fold))

    def only(self, samples: Samples) -> Others:
        """Some of these rows, on which no work is shared."""
        folds = np.zeros(len(samples.sizes), dtype=np.intp)
        return Others(self._table.with_rows(samples, folds), None, samples, self.absence)

    @functools.cached_property
    def summary(self) -> Summary:
        # A wide table's summaries for every fold could outweigh it.
        if self.is_wide or self._absent_fold is None:
            return self.samples.summary(self.n_threads)
        return self._table.summaries.without(self._absent_fold)

    def variances(self) -> Floats:
        """Of a narrow table's columns."""
        assert self._absent_fold is not None
        return np.asarray(self._table.summaries.variances_without[self._absent_fold])

    @functools.cached_property
    def is_streamed(self) -> bool:
        """Whether fits read the rows where they lie, in place of the folds' shared packing."""
        return self.is_wide or is_thin(self.samples, self.n_table_rows)

    @functools.cached_property
    def has_quadratics(self) -> bool:
        if self.is_wide or self._table.loss.classifies:
            return False
        n_parts, width = len(self._table.parts("sizes").folds), self.samples.n_features + 2
        n_rows = len(self._table.samples.order)
        is_small = n_parts * width**2 <= SPARE_TERMS and n_parts * ROWS_PER_QUADRATIC <= n_rows
        return is_small or n_parts * width <= QUADRATICS_SHARE * n_rows

    def parts(self, division: Division) -> tuple[Labels, Indices]:
        """Their labels and sizes."""
        samples, folds = self._table.parts(division)
        kept = folds != self._absent_fold
        return samples.groups[kept], samples.sizes[kept]

    def packed(self, division: Division, frame: Frame) -> Rows:
        kept = self._table.parts(division).folds != self._absent_fold
        return self._table.packed(division, frame).of_groups(kept)

    def quadratic(self, division: Division, weights: Floats, frame: Frame) -> Quadratic:
        """The squared error of those parts, so weighted. It reads no rows of its own."""
        folds = self._table.parts(division).folds
        of_all = np.zeros(len(folds))
        of_all[folds != self._absent_fold] = weights
        hessian, slope, _ = self._table.squared_risks(division, frame).weighted(of_all)
        d = len(frame.offsets) + frame.has_intercept
        return Quadratic(hessian[:d, :d], slope[:d])

    def design(self, division: Division, frame: Frame) -> Design:
        """For fits that weigh those parts."""
        if not self.is_streamed:
            return PackedDesign(self.packed(division, frame), self.n_threads)
        samples, folds = self._table.parts(division)
        offsets, target_offset, has_intercept = frame
        return prepare(
            samples.keep_groups(folds != self._absent_fold),
            self.summary,
            self._table.loss,
            has_intercept,
            self.n_threads,
            offsets,
            target_offset,
        )
