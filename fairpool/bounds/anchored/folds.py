"""Which groups are left out together, and the reading of the rows that their anchors can share.

Each fold's rows are summarised and packed on their own, once. `Others` then joins the results of
the folds that it keeps.
"""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias, TypeVar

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
from ...losses import Loss
from .distances import Absence
from .summaries import FoldSummaries

MAX_FOLDS = 8
KEPT_READINGS = 2  # the usual recipe's and one other, since a packing is as large as the table

# The parts of the rows that a fit weighs: each fold's groups of one size, its two classes, or all.
Division: TypeAlias = Literal["sizes", "classes", "folds"]
Reading = TypeVar("Reading")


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


class Frame(NamedTuple):
    """What a fit subtracts from the features and the targets, and whether it adds a column of 1."""

    offsets: Floats
    target_offset: float
    has_intercept: bool

    def parameters(self, score: LinearScore) -> Floats:
        intercept = score.intercept + score.coef @ self.offsets - self.target_offset
        return np.concatenate([score.coef, [intercept] * self.has_intercept])

    def score(self, parameters: Floats) -> LinearScore:
        coef, intercept = parameters[: len(self.offsets)], parameters[-1] * self.has_intercept
        return LinearScore(coef, float(intercept + self.target_offset - coef @ self.offsets))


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
        self._packings: dict[object, Rows] = {}
        self._squared_risks: dict[object, SquaredRisks] = {}
        self._recoded: tuple[object, FoldedTable] | None = None
        self._absences: dict[str, list[Absence]] = {}

    def absence(self, fold: int, rule: str) -> Absence:
        """That fold's groups, under one of the rules for weights."""
        if rule not in self._absences:
            self._absences[rule] = Absence.of_each_fold(rule, self.samples.sizes, self.folds)
        return self._absences[rule][fold]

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
        parts, folds = self._by_size
        edges = np.bincount(folds, parts.sizes).cumsum().astype(int).tolist()
        rows = [parts.order[first:stop] for first, stop in itertools.pairwise([0, *edges])]
        return FoldSummaries(parts.features.values, rows, self.n_threads)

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

    def squared_risks(self, division: Division, frame: Frame) -> SquaredRisks:
        """Of those parts, and always with an intercept."""
        rows, (offsets, target_offset, _) = self.parts(division).samples, frame

        def sum_up() -> SquaredRisks:
            table = rows.features.values, rows.targets, rows.order, rows.sizes
            middles = np.full(len(rows.sizes), target_offset)
            return SquaredRisks(*table, offsets, middles, self.n_threads)

        return _kept(self._squared_risks, (division, offsets.tobytes(), target_offset), sum_up)

    def packed(self, division: Division, frame: Frame) -> Rows:
        parts, (offsets, target_offset, intercept) = self.parts(division), frame
        return _kept(
            self._packings,
            (id(parts), offsets.tobytes(), target_offset, intercept),
            lambda: pack(
                parts.samples, self.loss, intercept, self.n_threads, offsets, target_offset
            ),
        )


def _kept(store: dict[object, Reading], key: object, read: Callable[[], Reading]) -> Reading:
    """The longest unused is freed before another is made."""
    if key not in store and len(store) == KEPT_READINGS:
        del store[next(iter(store))]
    store[key] = store.pop(key) if key in store else read()
    return store[key]
