"""What one row adds to the anchored bound's exponent."""

from __future__ import annotations

import numpy as np

from ..._arrays import Floats
from ...metrics.majorants import Moments
from ..betting import slope_of


def row_terms(moments: Moments, ceiling: float, rate: Floats) -> Floats:
    """The `T` of the theory page: at least `E -ln(1 - λF)`."""
    floor, mean, variance = moments
    chord = rate / ceiling * mean
    slope = slope_of(rate, ceiling)
    # 1 - λG, written so that it keeps its digits when λa is within 1e-9 of 1.
    least = np.exp(-rate)
    room = least + slope * (ceiling - mean)
    rest = np.minimum(least / room, 1 - 1e-4)  # 1 - h
    reach = 1 - rest
    bend = (slope / (room * reach)) ** 2 * (-np.log(rest) - reach)
    return np.asarray(np.minimum(chord, bend * (variance + (mean - floor) ** 2) - np.log(room)))
