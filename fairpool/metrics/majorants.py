"""What the metrics' majorants share. docs/theory.md defines them and proves each one.

A majorant sees a metric scaled to `[0, 1]`. A classifier's scores are measured from its
threshold where the metric is a rate, and its targets are -1 and 1. A regression's scores and
targets are in units of the target's range.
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
    variance: Floats | None  # None where only the ceiling bounds it


class Majorant(NamedTuple):
    ceiling: float  # the `a` of the theory page: 0 <= F <= a
    moments: Callable[[Floats, Floats, Floats], Moments]  # from scores, targets, noise variances


class Plan(NamedTuple):
    """How one end of one metric spreads its part of delta. Only the width depends on it."""

    majorants: dict[Majorant, float]  # each with its share
    usual_rate: float  # times the square root of the cell's size
    usual_noise: float  # `s` times the number of features
    noise_octaves: float
    cap_shares: tuple[float, ...] = (0.08, 0.1, 0.2, 0.24, 0.22, 0.16)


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
