"""Which groups are left out together, and the reading of the rows that their anchors can share.

Each fold's rows are summarised and packed on their own, once. `Others` then joins the results of
the folds that it keeps.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.labels import sort_rows
from ..._core.panels import SquaredRisks
from ..._core.rows import Rows
from ..._inputs.numeric import Features, Layout, summarise
from ..._inputs.samples import Samples
from ..._matrices import Matrix
from ..._problem import pack
from ..._score import LinearScore
from ..._solving import PackedDesign
from ...losses import Loss
from .distances import Absence
from .frame import Frame
from .recent import Recent
from .summaries import FoldSummaries

MAX_FOLDS = 8
CURVATURE_ROWS = 2**16  # that give a Hessian
# `python bench/settings.py parts` tries the numbers below.
ROWS_PER_PACKED_PART = 128  # on average; smaller parts leave too many tiles half empty
# Each part's squared error takes a matrix. Together they may be this share of the table, or else
# so many numbers, if summing them for a fold is quicker than reading so many rows for each.
QUADRATICS_SHARE, SPARE_TERMS, ROWS_PER_QUADRATIC = 0.5, 2**20, 8

# The parts of the rows that a fit weighs: each fold's groups of one size, its two classes, or all.
Division: TypeAlias = Literal["sizes", "classes", "folds"]


def assign_folds(loads: Floats | Indices, most: int) -> Indices:
    """Groups in one fold share the anchors fitted on the other folds.

    Up to `most` groups have a fold each. More are dealt out so as to even the folds' loads, which
    keeps the work linear in the number of groups.
    """
    if len(loads) <= most:
        return np.arange(len(loads))
    folds, totals, listed = [0] * len(loads), [0] * most, loads.tolist()
    for group in np.argsort(-loads, kind="stable").tolist():
        folds[group] = lightest = totals.index(min(totals))
        totals[lightest] += listed[group]
    return np.array(folds)


class _Parts(NamedTuple):
    samples: Samples  # with the parts for groups, labelled by their groups' size or by their target
    folds: Indices  # of each part, in rising order


class FoldedTable:
    def __init__(
        self, table: Samples, folds: Indices, loss: Loss, n_threads: int | None, is_for_smooth: bool
    ) -> None:
        """`folds` has each group's. It is for smooth metrics if no rate was asked for."""
        self.is_for_smooth = is_for_smooth
        self.samples, self.folds, self.loss, self.n_threads = table, folds, loss, n_threads
        self._packings: Recent[Rows] = Recent()
        self._squared_risks: Recent[SquaredRisks] = Recent()
        self._recoded: tuple[object, FoldedTable] | None = None
        self._absences: dict[str, list[Absence]] = {}
        self._hessians: Recent[dict[int, Floats]] = Recent()
        self.scores_of_halves: dict[int, LinearScore] = {}

    @property
    def fold_sizes(self) -> Indices:
        return self._by_fold.samples.sizes

    @functools.cached_property
    def halves(self) -> Indices:
        """0 or 1 for each fold, so as to even the rows."""
        return assign_folds(self.fold_sizes, 2)

    def absence(self, kept: tuple[bool, ...], rule: str) -> Absence:
        """Of the folds that are not kept, under one of the rules for weights."""
        if rule not in self._absences:
            self._absences[rule] = Absence.of_each_fold(rule, self.samples.sizes, self.folds)
        absent = [
            each for each, is_kept in zip(self._absences[rule], kept, strict=True) if not is_kept
        ]
        return absent[0] if len(absent) == 1 else Absence._make(np.sum(absent, axis=0))

    @functools.cached_property
    def _by_size(self) -> _Parts:
        """Every rule weighs such groups alike, and very many small ones would pack badly."""
        table, span = self.samples, len(self.samples.order) + 1
        merged = table.merged(self.folds * span + table.sizes)
        folds, sizes = np.divmod(merged.groups, span)
        return _Parts(dataclasses.replace(merged, groups=sizes), folds)

    @functools.cached_property
    def _by_fold(self) -> _Parts:
        merged = self.samples.merged(self.folds)
        return _Parts(merged, merged.groups)

    @functools.cached_property
    def _by_class(self) -> _Parts:
        table = self.samples
        keys = 2 * np.repeat(self.folds, table.sizes) + (table.targets[table.order] > 0)
        order, sizes = sort_rows(keys.astype(np.int32), 2 * MAX_FOLDS)
        (shown,) = sizes.nonzero()
        classes, order = 2.0 * (shown % 2) - 1, table.order[order]
        parts = dataclasses.replace(table, groups=classes, sizes=sizes[shown], order=order)
        return _Parts(parts, shown // 2)

    @functools.cached_property
    def summaries(self) -> FoldSummaries:
        return FoldSummaries(self._by_fold.samples, self.n_threads)

    def recoded(self, key: object, matrix_of: Callable[[Features], Matrix]) -> FoldedTable:
        """The same rows in other columns. Equal keys must give equal matrices; the last is kept."""
        if self._recoded is None or self._recoded[0] != key:
            self._recoded = None  # which frees it before the next is made
            matrix = matrix_of(self.samples.features)
            summary = summarise(matrix, np.arange(matrix.shape[0]), self.n_threads)
            features = Features(matrix, Layout.of_matrix(None, matrix.shape[1]), summary)
            samples = dataclasses.replace(self.samples, features=features)
            self._recoded = key, self.with_rows(samples, self.folds)
        return self._recoded[1]

    def with_rows(self, samples: Samples, folds: Indices) -> FoldedTable:
        return FoldedTable(samples, folds, self.loss, self.n_threads, self.is_for_smooth)

    def parts(self, division: Division) -> _Parts:
        if division == "folds":
            return self._by_fold
        return self._by_class if division == "classes" else self._by_size

    @functools.cached_property
    def has_few_sizes(self) -> bool:
        """Whether a pooled fit loses little by reading the parts that other weights need."""
        n_parts, n_rows = len(self._by_size.folds), len(self.samples.order)
        if self.loss.classifies:
            return n_parts * ROWS_PER_PACKED_PART <= n_rows or n_parts == len(self.fold_sizes)
        width = self.samples.n_features + 2
        is_small = n_parts * width**2 <= SPARE_TERMS and n_parts * ROWS_PER_QUADRATIC <= n_rows
        return is_small or n_parts * width <= QUADRATICS_SHARE * n_rows

    @property
    def pooled_division(self) -> Division:
        return "sizes" if self.has_few_sizes else "folds"

    def squared_risks(self, division: Division, frame: Frame) -> SquaredRisks:
        """Of those parts, and always with an intercept."""
        rows, (offsets, target_offset, _) = self.parts(division).samples, frame

        def sum_up() -> SquaredRisks:
            table = rows.features.values, rows.targets, rows.order, rows.sizes
            middles = np.full(len(rows.sizes), target_offset)
            return SquaredRisks(*table, offsets, middles, self.n_threads)

        return self._squared_risks.get((division, offsets.tobytes(), target_offset), sum_up)

    def packed(self, division: Division, frame: Frame) -> Rows:
        rows, (offsets, target_offset, intercept) = self.parts(division).samples, frame
        return self._packings.get(
            (division, frame.key),
            lambda: pack(rows, self.loss, intercept, self.n_threads, offsets, target_offset),
        )

    def hessian(self, fold: int, frame: Frame, at: Floats) -> Floats:
        """Of the loss summed over that fold's rows. Folds that ask at one point share it."""
        known = self._hessians.get((frame.key, at.tobytes()), dict)
        if fold not in known:
            parts, folds = self.parts(self.pooled_division)
            rows = self.packed(self.pooled_division, frame).of_groups(folds == fold)
            sizes, thinning = parts.sizes[folds == fold], 1 + len(parts.order) // CURVATURE_ROWS
            known[fold] = PackedDesign(rows, self.n_threads).hessian(1.0 * sizes, at, thinning)
        return known[fold]
