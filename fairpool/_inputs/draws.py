"""Rows that are meant to be independent draws, and what chance alone does to such rows."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Flags, Floats, Indices
from .._core.labels import number_bytes
from .coding import Coded, Codes
from .contents import Contents, Hashes, Rows, with_column

# The positions at which these are hashed, beside a table's columns 0, 1, 2 and so on.
OUTCOME_COLUMN, GROUP_COLUMN = -1, -2


class Draws(NamedTuple):
    X: Any  # features, or a column of predictions, as the user holds them or as `Contents`
    index: Any  # from `row_index`
    outcomes: Flags | Floats | None
    groups: Coded


def with_outcomes(hashes: Hashes, draws: Draws, rows: Rows) -> Hashes:
    if draws.outcomes is None:
        return hashes
    return with_column(hashes, draws.outcomes[rows], OUTCOME_COLUMN)


def with_groups(hashes: Hashes, draws: Draws, rows: Rows) -> Hashes:
    return with_column(hashes, draws.groups.codes[rows], GROUP_COLUMN)


def whole_rows(contents: Contents, draws: Draws, rows: Rows) -> Hashes:
    return with_groups(with_outcomes(contents.hashes(rows), draws, rows), draws, rows)


def number_hashes(hashes: Hashes) -> tuple[Codes, Indices]:
    """Codes in order of first appearance, and each code's first row."""
    return number_bytes(hashes.view(np.uint8).reshape(len(hashes), 8))


def raise_odds(chance: float, factor: float) -> float:
    return factor * chance / (1 + (factor - 1) * chance)


def binomial_tail(hits: float, trials: float, chance: float) -> float:
    """Chernoff's bound on the probability of so many hits or more."""
    if hits <= trials * chance:
        return 1.0
    misses = trials - hits
    exponent = hits * math.log(hits / (trials * chance))
    if misses > 0:
        exponent += misses * math.log(misses / (trials * (1 - chance)))
    return math.exp(-exponent)
