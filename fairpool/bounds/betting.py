"""The betting inequality that the anchored and the held-out bounds share."""

from __future__ import annotations

import numpy as np

from .._arrays import Floats, Indices

NEWTON_STEPS = 4  # from the best single bet, these settle the root to about nine digits
ROUNDING = 1e-12  # added to a bound, for all the sums behind it


def log_sum_exp(values: Floats, axis: int) -> Floats:
    top = values.max(axis=axis, keepdims=True)
    # Terms below e^-100 of the largest change no digit, and their underflow is slow.
    terms = np.exp(np.maximum(values - top, -100))
    return np.asarray(np.log(terms.sum(axis=axis)) + top.squeeze(axis))


def slope_of(rate: Floats, ceiling: float | Floats) -> Floats:
    """The λ of the theory page."""
    return -np.expm1(-rate) / ceiling


def mean_at_most(slopes: Floats, exponents: Floats, sizes: Indices) -> Floats:
    """Solve `Σ exp(size·(-ln(1 - slope·mean) - exponent)) = 1` for the mean, from above.

    The arrays have a row for each cell and a column for each bet. Each bet alone gives a bound.
    The sum's logarithm is convex and rising, so Newton's method from the best of those never
    steps below the root.
    """
    means = np.min(-np.expm1(-exponents) / slopes, axis=1)
    useful = means < 1
    mean, size = means[useful, None], sizes[useful, None]
    slopes, exponents = slopes[useful], exponents[useful]
    for _ in range(NEWTON_STEPS):
        logs = size * (-np.log1p(-slopes * mean) - exponents)
        excess = log_sum_exp(logs, axis=1)[:, None]
        rise = np.exp(logs - excess) * size * slopes / (1 - slopes * mean)
        mean = mean - np.maximum(excess, 0) / rise.sum(axis=1, keepdims=True)
    means[useful] = mean[:, 0]
    return np.asarray(means + ROUNDING)
