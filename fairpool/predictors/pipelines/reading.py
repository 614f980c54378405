"""How a pipeline reads each raw column, and the sum of its terms as a score."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from ..._inputs.categories import NAN, Level, as_exact_level
from ..._inputs.numeric import Layout
from ..._score import LinearScore, Lookup
from ..refusal import NeedsHeldOutRowsError
from .terms import Affine, ByLevel, NotFoldableError, Numeric, Raw, Term


class Reading:
    """A column counts once a step reads it, even if a later one drops it for what the rows showed.

    So the layout follows from the pipeline's structure alone, as the anchored bound requires.
    """

    def __init__(self) -> None:
        self._numbers: set[int] = set()
        self._categories: set[int] = set()

    def as_number(self, term: Term) -> Numeric:
        if not isinstance(term, Raw):
            return term
        if codes := [level for level in term.fills if level not in (NAN, None)]:
            raise NeedsHeldOutRowsError(
                f"The pipeline's SimpleImputer has replaced {codes[0]!r} in a column of numbers. "
                "That is not affine, so it cannot be folded into the coefficients (mark missing "
                "numbers as NaN)."
            )
        fill = term.fills.get(NAN, NAN)
        if not isinstance(fill, int | float):
            raise NeedsHeldOutRowsError(
                f"The pipeline's SimpleImputer puts {fill!r} in a column of numbers."
            )
        self._numbers.add(term.source)
        return Affine(term.source, 1.0, 0.0, float(fill))

    def as_category(self, term: Term, lookups: Iterable[Lookup]) -> list[ByLevel]:
        """The outputs of an encoder that maps this term's values by these lookups."""
        if isinstance(term, Affine):
            raise NotFoldableError("encodes a column that an earlier step has treated as a number")
        if isinstance(term, ByLevel):
            return [_composed(term, lookup) for lookup in lookups]
        self._categories.add(term.source)
        return [ByLevel(term.source, _after_fills(term.fills, lookup)) for lookup in lookups]

    def summed(
        self, terms: list[Numeric], intercept: float, names: tuple[Hashable, ...] | None, width: int
    ) -> tuple[LinearScore, Layout]:
        numbers, categories = tuple(sorted(self._numbers)), tuple(sorted(self._categories))
        total = _Sum(numbers, categories, intercept)
        for term in terms:
            if isinstance(term, Affine):
                total.add_number(term)
            else:
                total.add_levels(term)
        layout = Layout(names, width, numbers, categories, total.may_be_missing(), bool(categories))
        return total.score(), layout


class _Sum:
    """Terms added up by their raw column. Each one's constant goes to the intercept."""

    def __init__(self, numbers: Sequence[int], categories: Sequence[int], intercept: float) -> None:
        self._intercept = intercept
        self._slopes = dict.fromkeys(numbers, 0.0)
        self._missing = dict.fromkeys(numbers, 0.0)
        self._levels: dict[int, dict[Level, float]] = {source: {} for source in categories}

    def add_number(self, term: Affine) -> None:
        self._intercept += term.shift
        self._slopes[term.source] += term.slope
        self._missing[term.source] += term.missing - term.shift

    def add_levels(self, term: ByLevel) -> None:
        known, unknown = term.filled(0.0).lookup  # where it is NaN, the pipeline itself fails
        self._intercept += unknown
        if term.source in self._levels:
            own = self._levels[term.source]
            for level, value in known.items():
                own[level] = own.get(level, 0.0) + value - unknown
        elif term.source in self._missing and known.keys() <= {NAN, None}:
            self._missing[term.source] += known.get(NAN, unknown) - unknown
        else:
            raise NotFoldableError("reads an indicator of something other than a missing number")

    def may_be_missing(self) -> tuple[int, ...]:
        return tuple(source for source, value in self._missing.items() if not math.isnan(value))

    def score(self) -> LinearScore:
        slopes = np.array(list(self._slopes.values()))
        lookups = tuple(Lookup(known, 0.0) for known in self._levels.values())
        missing = np.array(list(self._missing.values())) if self.may_be_missing() else None
        return LinearScore(slopes, self._intercept, lookups, missing)


def _composed(term: ByLevel, lookup: Lookup) -> ByLevel:
    return term.mapped(lambda value: lookup.known.get(as_exact_level(value), lookup.unknown))


def _after_fills(fills: dict[Level, Level], lookup: Lookup) -> Lookup:
    filled = {level: lookup.known.get(fill, lookup.unknown) for level, fill in fills.items()}
    return lookup._replace(known=lookup.known | filled)
