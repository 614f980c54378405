"""A score that is a sum over a table's columns: a slope for each number, a value for each level."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ._arrays import Floats, Indices
from ._inputs.categories import Level
from ._inputs.numeric import Features
from ._matrices import EVERY, Matrix, mapped, product, row_blocks

ROUNDING = 1e-14  # of a row's reach: the most that float64 moves its score, however that is summed
CANCELLING = 1e3  # times its margin. A wild row's reach is huge, but so is its margin.


def reach_of_cut(cut: float) -> float:
    """What comparing with it adds to a row's reach. A probability near a half rounds as 1 does."""
    return 1 + abs(cut)


class Lookup(NamedTuple):
    """What one category adds to the score."""

    known: dict[Level, float]
    unknown: float  # for every other level

    def of(self, levels: Iterable[Level]) -> Floats:
        return np.array([self.known.get(level, self.unknown) for level in levels], dtype=float)

    def negated(self) -> Lookup:
        return Lookup({level: -value for level, value in self.known.items()}, -self.unknown)


class LinearScore(NamedTuple):
    """`X @ coef + intercept` on the raw numbers, plus a lookup for each category."""

    coef: Floats
    intercept: float
    lookups: tuple[Lookup, ...] = ()
    # What each number adds where it is missing: NaN, or None for all, if it may not be.
    missing: Floats | None = None

    @property
    def norm(self) -> float:
        """The l1 norm, with a coefficient for each known level."""
        of_levels = sum(abs(value) for lookup in self.lookups for value in lookup.known.values())
        return float(np.abs(self.coef).sum()) + of_levels + abs(self.intercept)

    def of(self, X: Matrix, rows: Indices | None = None) -> Floats:
        """The part that the numbers and the intercept give."""
        if self.missing is None:
            return product(X, self.coef, rows) + self.intercept
        scores = np.full(X.shape[0] if rows is None else len(rows), self.intercept, dtype=float)
        for part, block in row_blocks(X, rows):
            scores[part] += product(mapped(block, _zero_for_gaps), self.coef)
            scores[part] += product(mapped(block, one_for_gaps), _zero_for_gaps(self.missing))
        return scores

    def of_table(self, features: Features, rows: Indices | None = None) -> Floats:
        scores = self.of(features.values, rows)
        for lookup, category in zip(self.lookups, features.categories, strict=True):
            scores += lookup.of(category.levels)[category.codes[EVERY if rows is None else rows]]
        return scores

    def reach(self, features: Features, rows: Indices) -> Floats:
        """How large each row's score would be if none of its terms cancelled."""
        missing = None if self.missing is None else np.abs(self.missing)
        absolute = LinearScore(np.abs(self.coef), abs(self.intercept), (), missing)
        reach = np.empty(len(rows))
        for part, block in row_blocks(features.values, rows):
            reach[part] = absolute.of(mapped(block, np.abs))
        for lookup, category in zip(self.lookups, features.categories, strict=True):
            reach += np.abs(lookup.of(category.levels))[category.codes[rows]]
        return reach

    def largest_terms(self, features: Features) -> Floats:
        """For each number, its term's largest size in any row."""
        return np.asarray(np.abs(self.coef) * np.maximum(features.summary.largest, 0))

    def cancelling_reach(
        self, features: Features, rows: Indices, margins: Floats, harmless: float = 0.0
    ) -> float:
        """The largest of the rows whose terms mostly cancel, or 0 if none can pass `harmless`."""
        fills = 0 if self.missing is None else np.nansum(np.abs(self.missing))
        unknowns = sum(abs(lookup.unknown) for lookup in self.lookups)
        if (most := self.largest_terms(features).sum() + fills + unknowns + self.norm) <= harmless:
            return 0.0
        sizes = CANCELLING * np.abs(margins)
        (near,) = (sizes <= most).nonzero()
        reach = self.reach(features, rows[near])
        return float(reach.max(where=reach >= sizes[near], initial=0))

    def less(self, amount: float) -> LinearScore:
        return self._replace(intercept=self.intercept - amount)

    def negated(self) -> LinearScore:
        lookups = tuple(lookup.negated() for lookup in self.lookups)
        missing = None if self.missing is None else -self.missing
        return LinearScore(-self.coef, -self.intercept, lookups, missing)


def _zero_for_gaps(values: Floats) -> Floats:
    return np.where(np.isnan(values), 0.0, values)


def one_for_gaps(values: Floats) -> Floats:
    return np.isnan(values).astype(float)
