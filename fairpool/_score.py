"""A score that is a sum over a table's columns: a slope for each number, a value for each level."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ._arrays import Floats, Indices, linear_scores
from ._inputs.categories import Level
from ._inputs.numeric import Features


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

    def of(self, X: Floats) -> Floats:
        """The part that the numbers and the intercept give."""
        if self.missing is None:
            return linear_scores(X, self.coef, self.intercept)
        gaps = np.isnan(X)
        present = linear_scores(np.where(gaps, 0.0, X), self.coef, self.intercept)
        return np.asarray(present + np.where(gaps, self.missing, 0.0).sum(axis=1))

    def of_table(self, features: Features, rows: Indices | slice = slice(None)) -> Floats:
        scores = self.of(features.values[rows])
        for lookup, category in zip(self.lookups, features.categories, strict=True):
            scores += lookup.of(category.levels)[category.codes[rows]]
        return scores

    def less(self, amount: float) -> LinearScore:
        return self._replace(intercept=self.intercept - amount)

    def negated(self) -> LinearScore:
        lookups = tuple(lookup.negated() for lookup in self.lookups)
        missing = None if self.missing is None else -self.missing
        return LinearScore(-self.coef, -self.intercept, lookups, missing)
