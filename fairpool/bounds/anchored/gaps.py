"""Missing numbers as columns that only the anchors' rows decide: a fill, and an indicator."""

from __future__ import annotations

import functools

import numpy as np

from ..._arrays import Floats, Indices
from ..._matrices import Matrix, dense_rows, mapped, product, row_blocks
from ..._score import LinearScore, one_for_gaps
from .others import Others

SAMPLED_ROWS = 256


class Gaps:
    """A number that the anchors' rows miss has an indicator column. The others' are spare."""

    def __init__(self, others: Others) -> None:
        self._others = others.samples
        # Other rows' gaps decide only whether there is any work to do, and never its result.
        self.are_in_table = bool(others.samples.features.has_gaps.any())
        self.indicated = np.zeros(others.samples.n_features, dtype=bool)
        if self.are_in_table:
            self.indicated = np.isnan(others.summary.mean)
        self.width = len(self.indicated) + int(np.count_nonzero(self.indicated))

    @functools.cached_property
    def fills(self) -> Floats:
        """What stands for each number where it is missing: a median of the anchors' rows."""
        X, order = self._others.features.values, self._others.order
        sample = X[order[:: 1 + len(order) // SAMPLED_ROWS]]
        # Where most entries are 0, so is the median.
        uses = (sample != 0).sum(axis=0)
        columns = np.flatnonzero(2 * uses >= sample.shape[0])
        ordered = np.sort(dense_rows(sample, columns=columns), axis=0)
        middles = np.count_nonzero(~np.isnan(ordered), axis=0) // 2
        fills = np.zeros(len(uses))
        fills[columns] = np.nan_to_num(ordered[middles, np.arange(len(columns))])
        return fills

    def filled(self, numbers: Matrix) -> Matrix:
        """Some rows of the table, without gaps, and followed by the indicators."""
        if not self.are_in_table:
            return numbers
        if isinstance(numbers, np.ndarray):
            gaps = np.isnan(numbers)
            return np.hstack([np.where(gaps, self.fills, numbers), gaps[:, self.indicated]])
        from scipy import sparse

        entries = np.where(np.isnan(numbers.data), self.fills[numbers.indices], numbers.data)
        indicators = mapped(numbers, one_for_gaps)[:, np.flatnonzero(self.indicated)]
        parts = [mapped(numbers, lambda _: entries), indicators != 0]
        return sparse.csr_array(sparse.hstack(parts, format="csr"))

    def spare_squares(self, X: Matrix, rows: Indices) -> Floats:
        """The number of each row's gaps that have no indicator."""
        squares = np.zeros(len(rows))
        if self.are_in_table:
            for part, block in row_blocks(X, rows):
                squares[part] = product(mapped(block, one_for_gaps), 1.0 * ~self.indicated)
        return squares

    def of_model(self, score: LinearScore) -> tuple[Floats, float]:
        """The indicators' coefficients, and the squared length that is left for the spare axes."""
        if score.missing is None:
            return np.zeros(self.width - len(self.indicated)), 0.0
        jumps = np.nan_to_num(score.missing - score.coef * self.fills)
        return jumps[self.indicated], float(np.sum(jumps[~self.indicated] ** 2))
