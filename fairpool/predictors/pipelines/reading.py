"""How a pipeline reads each raw column, and the sum of its terms as a score."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable

import numpy as np

from ..._inputs.categories import NAN, Level, as_exact_level
from ..._inputs.numeric import Layout
from ..._score import LinearScore, Lookup
from .terms import Affine, Coded, NotFoldableError, Numeric, Raw, Term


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
            raise NotFoldableError(
                f"reads a number in which an imputer replaced {codes[0]!r}, and that is not affine "
                "(mark missing numbers as NaN)"
            )
        fill = term.fills.get(NAN, NAN)
        if not isinstance(fill, int | float):
            raise NotFoldableError(f"reads a number in which an imputer put {fill!r}")
        self._numbers.add(term.source)
        return Affine(term.source, 1.0, 0.0, float(fill))

    def as_category(self, term: Term, lookups: Iterable[Lookup]) -> list[Coded]:
        """The outputs of an encoder that maps this term's values by these lookups."""
        if isinstance(term, Affine):
            raise NotFoldableError("encodes a column that an earlier step has treated as a number")
        if isinstance(term, Coded):
            return [_composed(term, lookup) for lookup in lookups]
        self._categories.add(term.source)
        return [Coded(term.source, _after_fills(term.fills, lookup)) for lookup in lookups]

    def summed(
        self, terms: list[Numeric], intercept: float, names: tuple[Hashable, ...] | None, width: int
    ) -> tuple[LinearScore, Layout]:
        numbers, categories = sorted(self._numbers), sorted(self._categories)
        slopes, missing = dict.fromkeys(numbers, 0.0), dict.fromkeys(numbers, 0.0)
        levels: dict[int, dict[Level, float]] = {source: {} for source in categories}
        for term in terms:
            if isinstance(term, Affine):
                intercept += term.shift
                slopes[term.source] += term.slope
                missing[term.source] += term.missing - term.shift
                continue
            known, unknown = term.filled(0.0).lookup  # where it is NaN, the pipeline itself fails
            intercept += unknown
            if term.source in levels:
                own = levels[term.source]
                for level, value in known.items():
                    own[level] = own.get(level, 0.0) + value - unknown
            elif term.source in missing and known.keys() <= {NAN, None}:
                missing[term.source] += known.get(NAN, unknown) - unknown
            else:
                raise NotFoldableError(
                    "reads an indicator of something other than a missing number"
                )
        gaps = tuple(source for source in numbers if not math.isnan(missing[source]))
        lookups = tuple(Lookup(known, 0.0) for known in levels.values())
        at_gaps = np.array(list(missing.values())) if gaps else None
        score = LinearScore(np.array(list(slopes.values())), intercept, lookups, at_gaps)
        return score, Layout(
            names, width, tuple(numbers), tuple(categories), gaps, bool(categories)
        )


def _composed(term: Coded, lookup: Lookup) -> Coded:
    return term.mapped(lambda value: lookup.known.get(as_exact_level(value), lookup.unknown))


def _after_fills(fills: dict[Level, Level], lookup: Lookup) -> Lookup:
    filled = {level: lookup.known.get(fill, lookup.unknown) for level, fill in fills.items()}
    return lookup._replace(known=lookup.known | filled)
