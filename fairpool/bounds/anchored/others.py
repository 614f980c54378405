"""The rows outside one fold, as that fold's anchors read them.

Nothing that `Others` returns depends on the rows of the fold that it lacks.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..._arrays import Flags, Floats, Indices, Labels
from ..._core.rows import Rows
from ..._inputs.numeric import Summary
from ..._inputs.samples import Samples
from ..._score import LinearScore
from ..._solving import Design, PackedDesign, Quadratic, is_thin, prepare
from .distances import Absence
from .folds import CURVATURE_ROWS, Division, FoldedTable
from .frame import Frame
from .recent import Recent

# Between these numbers of columns, a table is narrow if its rows outweigh the axes' cubic cost,
# and if a packed copy stays modest even where the table itself is sparse.
ALWAYS_NARROW, EVER_NARROW = 256, 512
FEWEST_ROWS_PER_COLUMN, MOST_ENTRIES = 4, 2**25
SAMPLED_ROWS = 512  # that give the units of a weak penalty, or a mean over the rows

AbsenceByRule: TypeAlias = Callable[[str], Absence]


def is_wide(n_rows: int, n_columns: int) -> bool:
    """Whether an axis in every direction would cost too much. Without them, bounds are wider."""
    if n_columns <= ALWAYS_NARROW:
        return False
    is_dear = n_rows < FEWEST_ROWS_PER_COLUMN * n_columns or n_rows * n_columns > MOST_ENTRIES
    return is_dear or n_columns > EVER_NARROW


class Others:
    """The rows that one fold's anchors are fitted on, and the weights of that fold's groups."""

    def __init__(self, table: FoldedTable, kept: Flags, absence: AbsenceByRule) -> None:
        """`kept` flags the table's folds. They all are if it holds no absent group's rows."""
        self._table, self._kept, self.absence = table, kept, absence
        self.samples = table.samples if kept.all() else table.samples.keep_groups(kept[table.folds])
        self.n_rows, self.n_threads = len(self.samples.order), table.n_threads
        # What these rows would number with the absent groups', which are a known share of all.
        self.n_table_rows = round(self.n_rows / (1 - absence("size").total))
        self.is_wide = is_wide(self.n_rows, self.samples.n_features)
        self.is_for_smooth = table.is_for_smooth
        self._quadratics: Recent[Quadratic] = Recent()

    @classmethod
    def of(cls, table: FoldedTable, absent_fold: int) -> Others:
        return cls._keeping(table, np.arange(len(table.fold_sizes)) != absent_fold)

    @classmethod
    def _keeping(cls, table: FoldedTable, kept: Flags) -> Others:
        return cls(table, kept, functools.partial(table.absence, tuple(kept.tolist())))

    def only(self, samples: Samples) -> Others:
        """Some of these rows, on which no work is shared."""
        folds = np.zeros(len(samples.sizes), dtype=np.intp)
        return Others(self._table.with_rows(samples, folds), np.ones(1, bool), self.absence)

    @property
    def n_folds(self) -> int:
        return int(np.count_nonzero(self._kept))

    def of_far_half(
        self, fit: Callable[[Others], LinearScore], fewest_rows: int
    ) -> LinearScore | None:
        """`fit` of the half of the folds that holds no absent one. It must be the same each time.

        None if that half has under `fewest_rows`, or all of these rows, as when they are a half.
        """
        table = self._table
        half = 1 - int(table.halves[self._kept.argmin()])
        is_in = table.halves == half
        if np.array_equal(is_in, self._kept) or table.fold_sizes @ is_in < fewest_rows:
            return None
        if half not in table.scores_of_halves:
            table.scores_of_halves[half] = fit(Others._keeping(table, is_in))
        return table.scores_of_halves[half]

    @property
    def sample(self) -> Indices:
        return self.samples.order[:: 1 + self.n_rows // SAMPLED_ROWS]

    @functools.cached_property
    def summary(self) -> Summary:
        # A wide table's summaries for every fold could outweigh it.
        if self.is_wide or self._kept.all():
            return self.samples.summary(self.n_threads)
        return self._table.summaries.summary(self._kept)

    def variances(self) -> Floats:
        """Of a narrow table's columns."""
        return self._table.summaries.variances(self._kept)

    @functools.cached_property
    def is_streamed(self) -> bool:
        """Whether fits read the rows where they lie, in place of the folds' shared packing."""
        return self.is_wide or is_thin(self.samples, self.n_table_rows)

    def has_quadratics(self, division: Division) -> bool:
        """Whether those parts' squared errors are worth a matrix each."""
        if self.is_wide or self._table.loss.classifies:
            return False
        return self._table.has_few_sizes or (division == "folds" and not self.is_streamed)

    @property
    def pooled_division(self) -> Division:
        return self._table.pooled_division

    def _kept_parts(self, division: Division) -> Flags:
        return self._kept[self._table.parts(division).folds]

    def parts(self, division: Division) -> tuple[Labels, Indices]:
        """Their labels and sizes."""
        samples, kept = self._table.parts(division).samples, self._kept_parts(division)
        return samples.groups[kept], samples.sizes[kept]

    def shares(self, division: Division) -> Floats:
        """Of the rows, for each of those parts."""
        return self._table.parts(division).samples.sizes[self._kept_parts(division)] / self.n_rows

    def packed(self, division: Division, frame: Frame) -> Rows:
        return self._table.packed(division, frame).of_groups(self._kept_parts(division))

    def hessian(self, frame: Frame, at: Floats) -> Floats:
        """Of the pooled loss, for a point at which no other fold will ask."""
        others, thinning = self, 1 + self.n_rows // CURVATURE_ROWS
        if self.is_streamed:  # so only the rows that are read get packed
            is_read = np.arange(self.n_rows) % thinning == 0
            others, thinning = self.only(self.samples.keep_rows(is_read)), 1
        division = others.pooled_division
        design = PackedDesign(others.packed(division, frame), self.n_threads)
        return design.hessian(others.shares(division), at, thinning)

    def shared_hessian(self, frame: Frame, at: Floats) -> Floats:
        """The same, from a sum for each fold."""
        total = np.zeros((len(at), len(at)))
        for fold in self._kept.nonzero()[0].tolist():
            total += self._table.hessian(fold, frame, at)
        return np.divide(total, self.n_rows, out=total)

    def quadratic(self, division: Division, weights: Floats, frame: Frame) -> Quadratic:
        """The squared error of those parts, so weighted. It reads no rows of its own."""

        def add_up() -> Quadratic:
            kept, d = self._kept_parts(division), len(frame.offsets) + frame.has_intercept
            of_all = np.zeros(len(kept))
            of_all[kept] = weights
            hessian, slope, _ = self._table.squared_risks(division, frame).weighted(of_all)
            return Quadratic(hessian[:d, :d], slope[:d])

        return self._quadratics.get((division, weights.tobytes(), frame.key), add_up)

    def design(self, division: Division, frame: Frame) -> Design:
        """For fits that weigh those parts."""
        if not self.is_streamed:
            return PackedDesign(self.packed(division, frame), self.n_threads)
        offsets, target_offset, has_intercept = frame
        return prepare(
            self._table.parts(division).samples.keep_groups(self._kept_parts(division)),
            self.summary,
            self._table.loss,
            has_intercept,
            self.n_threads,
            offsets,
            target_offset,
        )
