"""A smooth metric's majorants, and how it spreads delta over its candidates.

csrc/majorants.h has their formulas. docs/theory.md defines them and proves each one.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias


class Majorant(NamedTuple):
    formula: str  # the function in csrc/majorants.h that gives its moments
    ceiling: float  # the `a` of the theory page: 0 <= F <= a
    max_noise: float  # a row whose noise has a larger variance gives up


Shared: TypeAlias = tuple[tuple[Majorant, float], ...]  # each with its share


class Plan(NamedTuple):
    """How one end of one metric spreads its part of delta. Only the width depends on it.

    `python bench/shares.py` finds the shares, rates and noises, on simulated tables.
    """

    majorants: Shared
    usual_rate: float  # times the square root of the cell's size
    usual_noise: float  # `s` times the number of features
    noise_octaves: float
    # This one is a rule: a quarter of the largest noise at which the majorants still work, so
    # that a row with a few rare levels does not give up.
    usual_cap: float


def at_odds(first: Majorant, second: Majorant, odds: float) -> Shared:
    return (first, odds / (1 + odds)), (second, 1 / (1 + odds))
