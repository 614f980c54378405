"""Gaps, ratios and the four-fifths rule: what follows once all the intervals hold at once."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from .._arrays import Flags, Floats, Indices, Labels

FOUR_FIFTHS = 0.8
# A smaller group cannot set the highest rate: its wide interval would keep all from passing.
LEAST_SHARE_TO_SET_THE_RATE = 0.02
UNDECIDED = "undecided"
# The sizes among which `rows_needed` looks: ten a decade, in round numbers.
TRIED_SIZES = np.outer(10.0 ** np.arange(8), [10, 12, 15, 20, 25, 30, 40, 50, 60, 80]).ravel()


class Spans(NamedTuple):
    """A value and its interval, for each group."""

    empirical: Floats
    lower: Floats
    upper: Floats


Comparison: TypeAlias = Callable[[Spans], tuple[Spans, Labels]]  # with a verdict for each group


def gaps(reference: int, of: Spans) -> tuple[Spans, Labels]:
    empirical, lower, upper = (each[reference] for each in of)
    found = Spans(of.empirical - empirical, of.lower - upper, of.upper - lower)
    return _against_itself(found, reference, 0.0), _higher_or_lower(of, reference)


def ratios(reference: int, of: Spans) -> tuple[Spans, Labels]:
    found = _divided(of, Spans(*(each[reference] for each in of)))
    return _against_itself(found, reference, 1.0), _higher_or_lower(of, reference)


def to_the_highest(setters: Flags, of: Spans) -> tuple[Spans, Labels]:
    highest = Spans(*(_highest_of_the_others(each, setters) for each in of))
    found = Spans(*(np.minimum(each, 1.0) for each in _divided(of, highest)))
    passes, fails = found.lower >= FOUR_FIFTHS, found.upper < FOUR_FIFTHS
    return found, np.select([passes, fails], ["pass", "fail"], UNDECIDED)


def rate_setters(sizes: Indices) -> Flags:
    """The groups that may set the highest rate. The largest two always may."""
    setters = sizes >= LEAST_SHARE_TO_SET_THE_RATE * sizes.sum()
    setters[np.argsort(-sizes, kind="stable")[:2]] = True
    return np.asarray(setters)


def rows_needed(compare: Comparison, of: Spans, sizes: Indices, limits: Floats) -> Floats:
    """An estimate, for each undecided group, of the cell size that would settle it.

    Every smaller cell is imagined grown to that size, with its value unchanged and its interval
    shrunk by the square root. NaN where there is a verdict or no row, and infinity where no size
    would do.
    """
    unsettled = (compare(of)[1] == UNDECIDED) & (sizes > 0)
    needed = np.where(unsettled, np.inf, np.nan)
    for size in TRIED_SIZES:
        if not unsettled.any():
            break
        shrinking = np.sqrt(np.minimum(sizes / size, 1))
        lower, upper = (of.empirical + shrinking * (end - of.empirical) for end in of[1:])
        grown = Spans(of.empirical, np.fmax(lower, limits[0]), np.fmin(upper, limits[1]))
        settled = unsettled & (compare(grown)[1] != UNDECIDED)
        needed[settled] = size
        unsettled &= ~settled
    return needed


def _divided(of: Spans, by: Spans) -> Spans:
    """For values that are never negative. An upper end over zero is infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        lower = np.where(of.lower > 0, of.lower / by.upper, 0.0)
        upper = np.where(by.lower > 0, of.upper / by.lower, np.inf)
        return Spans(of.empirical / by.empirical, lower, upper)


def _against_itself(found: Spans, reference: int, value: float) -> Spans:
    found.lower[reference] = found.upper[reference] = found.empirical[reference] = value
    return found


def _higher_or_lower(of: Spans, reference: int) -> Labels:
    verdicts = {
        "reference": np.arange(len(of.lower)) == reference,
        "higher": of.lower > of.upper[reference],
        "lower": of.upper < of.lower[reference],
    }
    return np.select(list(verdicts.values()), list(verdicts), UNDECIDED)


def _highest_of_the_others(values: Floats, setters: Flags) -> Floats:
    """For each group, the largest value among the setters but itself. A NaN counts last."""
    candidates = np.flatnonzero(setters)
    first, second = candidates[np.argsort(-values[candidates])[:2]]
    return np.asarray(np.where(np.arange(len(values)) == first, values[second], values[first]))
