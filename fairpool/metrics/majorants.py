"""What the metrics' majorants share. docs/theory.md defines them and proves each one.

A majorant sees a metric scaled to `[0, 1]`. A classifier's targets are -1 and 1. A regression's
scores and targets are in units of the target's range.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._arrays import Flags, Floats


class Moments(NamedTuple):
    """Of the majorant `F` under the noise: `floor <= E F <= mean` and `Var F <= variance`."""

    floor: Floats
    mean: Floats
    variance: Floats


class Majorant(NamedTuple):
    ceiling: float  # the `a` of the theory page: 0 <= F <= a
    moments: Callable[[Floats, Floats, Floats], Moments]  # from scores, targets, noise variances


class Plan(NamedTuple):
    """How one end of one metric spreads its part of delta. Only the width depends on it.

    `python bench/shares.py` finds the shares, rates and noises, on simulated tables.
    """

    majorants: dict[Majorant, float]  # each with its share
    usual_rate: float  # times the square root of the cell's size
    usual_noise: float  # `s` times the number of features
    noise_octaves: float
    # This one is a rule: a quarter of the largest noise at which the majorants still work, so
    # that a row with a few rare levels does not give up.
    usual_cap: float


def at_odds(first: Majorant, second: Majorant, odds: float) -> dict[Majorant, float]:
    return {first: odds / (1 + odds), second: 1 / (1 + odds)}


def normal_cdf(x: Floats) -> Floats:
    from scipy.special import ndtr

    return np.asarray(ndtr(x))


def giving_up(hopeless: Flags, floor: Floats, mean: Floats, variance: Floats) -> Moments:
    """A row whose noise is too large for the majorant counts as the worst value, 1."""
    if not hopeless.any():
        return Moments(floor, mean, variance)
    return Moments(
        np.where(hopeless, 1, floor), np.where(hopeless, 1, mean), np.where(hopeless, 0, variance)
    )
