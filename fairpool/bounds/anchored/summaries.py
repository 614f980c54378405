"""The columns' summaries over any choice of folds, from one reading of each."""

from __future__ import annotations

import functools

import numpy as np

from ..._arrays import Flags, Floats
from ..._core.rows import summarise_columns
from ..._core.scales import column_variances
from ..._inputs.numeric import Summary
from ..._inputs.samples import Samples


class FoldSummaries:
    """No bit of a result depends on a fold that is not `kept`."""

    def __init__(self, folds: Samples, n_threads: int | None) -> None:
        """`folds` has the folds for its groups."""
        self._X, self._sizes = folds.features.values, folds.sizes
        self._rows = [folds.rows_of(fold) for fold in range(len(folds.sizes))]
        own = [summarise_columns(self._X, rows, n_threads) for rows in self._rows]
        self._own = np.array(own).swapaxes(0, 1)  # the lows, highs and totals, by fold and column

    def summary(self, kept: Flags) -> Summary:
        lows, highs, totals = self._own.compress(kept, axis=1)
        return Summary(
            lows.min(axis=0), highs.max(axis=0), totals.sum(axis=0) / (self._sizes @ kept)
        )

    def variances(self, kept: Flags) -> Floats:
        sizes = self._sizes[kept, None]
        between = (self._own[2, kept] / sizes - self.summary(kept).mean) ** 2
        return np.asarray(np.sum(sizes * (self._within[kept] + between), axis=0) / sizes.sum())

    @functools.cached_property
    def _within(self) -> Floats:
        lows, highs, totals = self._own
        own = map(Summary, lows, highs, totals / self._sizes[:, None])
        return np.array(list(map(functools.partial(column_variances, self._X), self._rows, own)))
