"""Rows with their predictions, and each group's mean of a metric on them."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Floats, Indices
from .._core.labels import count_codes, sort_rows, sum_by_code
from ..metrics.base import Limits, Metric, Predictions
from ..metrics.rates import Rate

BLOCK_ROWS = 1 << 15  # no temporary is longer, which keeps a tall table's memory near its own

# The four kinds of row that a rate can tell apart.
_DECISIONS, _OUTCOMES = np.array([[False, False, True, True], [False, True, False, True]])


class Tally(NamedTuple):
    """One metric on each group."""

    sizes: Indices
    totals: Floats
    capped: bool = False  # whether the metric's limits changed a row's value

    @property
    def means(self) -> Floats:
        """NaN for a cell with no rows."""
        return self.totals / np.where(self.sizes > 0, self.sizes, np.nan)


@dataclasses.dataclass(frozen=True, eq=False)
class ScoredRows:
    predictions: Predictions
    outcomes: Any  # True for the positive label, or a regression's targets; None if unknown
    codes: Any  # each row's group
    n_groups: int

    def give(self, metric: Metric) -> bool:
        """Whether these rows have all that the metric reads."""
        known = self.outcomes is not None or not metric.needs_outcomes
        return known and metric.read(self.predictions) is not None

    @cached_property
    def sizes(self) -> Indices:
        return count_codes(self.codes, self.n_groups)

    def followed_by(self, more: ScoredRows) -> ScoredRows:
        predictions = (
            None if first is None or second is None else np.concatenate([first, second])
            for first, second in zip(self.predictions, more.predictions, strict=True)
        )
        outcomes, codes = np.append(self.outcomes, more.outcomes), np.append(self.codes, more.codes)
        return ScoredRows(Predictions._make(predictions), outcomes, codes, self.n_groups)

    def order(self) -> Indices:
        """The rows, group after group."""
        return sort_rows(self.codes, self.n_groups)[0]

    def values(self, metric: Metric) -> Iterator[tuple[Any, Floats]]:
        """The group and the value of the rows that count, block by block."""
        for block in self._blocks():
            predicted = metric.read(self.predictions)[block]
            outcomes = None if self.outcomes is None else self.outcomes[block]
            codes, values = self.codes[block], metric.of_rows(predicted, outcomes)
            among = metric.among(predicted, outcomes)
            yield (codes, values) if among.all() else (codes[among], values[among])

    def tally(self, metric: Metric, limits: Limits) -> Tally:
        if isinstance(metric, Rate):
            counts = self._confusions * metric.among(_DECISIONS, _OUTCOMES)
            totals = counts * metric.of_rows(_DECISIONS, _OUTCOMES)
            return Tally(counts.sum(axis=1), totals.sum(axis=1))
        sizes, totals, capped = np.zeros(self.n_groups, np.intp), np.zeros(self.n_groups), False
        for codes, values in self.values(metric):
            within = np.clip(values, *limits)
            sizes += count_codes(codes, self.n_groups)
            totals += sum_by_code(codes, within, self.n_groups)
            capped = capped or not np.array_equal(within, values)
        return Tally(sizes, totals, capped)

    @cached_property
    def _confusions(self) -> Indices:
        """Each group's count of each kind of row: one pass serves every rate."""
        assert self.predictions.decisions is not None
        counts = np.zeros(4 * self.n_groups, np.intp)
        for block in self._blocks():
            kinds = 4 * self.codes[block] + 2 * self.predictions.decisions[block].view(np.int8)
            if self.outcomes is not None:
                kinds += self.outcomes[block]
            counts += np.bincount(kinds, minlength=len(counts))
        return counts.reshape(-1, 4)

    def _blocks(self) -> Iterator[slice]:
        return (slice(at, at + BLOCK_ROWS) for at in range(0, len(self.codes), BLOCK_ROWS))
