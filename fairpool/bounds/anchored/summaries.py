"""The columns' summaries without each fold in turn, from one reading of every fold."""

from __future__ import annotations

import functools

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.rows import summarise_columns
from ..._core.scales import column_variances
from ..._inputs.numeric import Summary
from ..._matrices import Matrix


class FoldSummaries:
    """Its tables have a row for each fold that is left out, and none of that fold's bits."""

    def __init__(self, X: Matrix, rows_by_fold: list[Indices], n_threads: int | None) -> None:
        self._X, self._rows_by_fold = X, rows_by_fold
        self._sizes = np.array([[len(rows)] for rows in rows_by_fold])
        self._is_absent = np.eye(len(rows_by_fold), dtype=bool)[..., None]
        own = np.array([summarise_columns(X, rows, n_threads) for rows in rows_by_fold])
        lows, highs, totals = own.swapaxes(0, 1)
        self._own = Summary(lows, highs, totals / self._sizes)
        self._without = Summary(
            np.where(self._is_absent, np.inf, lows).min(axis=1),
            np.where(self._is_absent, -np.inf, highs).max(axis=1),
            self._mean_without(totals),
        )

    def without(self, fold: int) -> Summary:
        return Summary._make(each[fold] for each in self._without)

    @functools.cached_property
    def variances_without(self) -> Floats:
        within = [
            column_variances(self._X, rows, Summary._make(summary))
            for rows, *summary in zip(self._rows_by_fold, *self._own, strict=True)
        ]
        between = (self._own.mean - self._without.mean[:, None]) ** 2
        return self._mean_without(self._sizes * (within + between))

    def _mean_without(self, totals: Floats) -> Floats:
        kept = np.where(self._is_absent, 0, totals).sum(axis=1)
        return np.asarray(kept / (self._sizes.sum() - self._sizes))
