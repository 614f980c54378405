"""The betting inequality that the anchored and the held-out bounds share."""

from __future__ import annotations

import numpy as np

from .._arrays import Floats, Indices
from .._core.bets import solve_bets

ROUNDING = 1e-12  # added to a bound, for all the sums behind it


def slope_of(rate: Floats, ceiling: float | Floats) -> Floats:
    """The λ of the theory page."""
    return -np.expm1(-rate) / ceiling


def mean_at_most(slopes: Floats, exponents: Floats, sizes: Indices) -> Floats:
    """Solve `Σ exp(size·(-ln(1 - slope·mean) - exponent)) = 1` for the mean, from above.

    The arrays have a row for each cell and a column for each bet. A bet whose exponent is infinite
    counts for nothing.
    """
    arrays = (np.ascontiguousarray(each, dtype=float) for each in (slopes, exponents, sizes))
    return solve_bets(*arrays) + ROUNDING
