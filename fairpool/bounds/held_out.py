"""Bounds from rows that played no part in the model: exact for a rate, by betting otherwise."""

from __future__ import annotations

import numpy as np

from .._arrays import Floats, Indices
from .._core.bets import add_log_losses
from ..metrics.base import Bounded, Limits
from ..metrics.rates import Rate
from .betting import mean_at_most, slope_of
from .intervals import Intervals
from .scored import ScoredRows, Tally

NEEDS = Bounded

# The best rate is near 4/(σ√m) for values of deviation σ. These, over √m, span σ from 1/2 to 1/100.
RATES = 6.0 * 2 ** np.arange(7)
MAX_RATE = 10.0  # beyond it, λ is 1 for every purpose but its rounding


def intervals(
    metric: Bounded, rows: ScoredRows, tally: Tally, limits: Limits, alphas: Floats
) -> Intervals:
    """Each end of group `k` fails with probability at most `alphas[k]`."""
    present = tally.sizes > 0
    sizes, alphas = tally.sizes[present], alphas[present]
    means = np.ones((2, len(present)))  # at least the scaled metric's, and its complement's
    if isinstance(metric, Rate):
        counts = tally.totals[present]
        means[:, present] = binomial_at_most(np.array([counts, sizes - counts]), sizes, alphas)
    else:
        rates = np.minimum(RATES / np.sqrt(np.maximum(tally.sizes, 1))[:, None], MAX_RATE)
        slopes, costs = slope_of(rates, 1), np.log(len(RATES) / alphas)[:, None]
        for end, sums in zip(means, _log_losses(metric, rows, limits, slopes), strict=True):
            exponents = (sums[present] + costs) / sizes[:, None]
            end[present] = mean_at_most(slopes[present], exponents, sizes)
    low, width = limits[0], limits[1] - limits[0]
    return Intervals(tally.means, low + width * (1 - means[1]), low + width * means[0], limits)


def binomial_at_most(counts: Floats, sizes: Indices, alphas: Floats) -> Floats:
    """The upper end of Clopper and Pearson."""
    from scipy.special import betainccinv

    upper = betainccinv(counts + 1, np.maximum(sizes - counts, 1), alphas)
    # SciPy gives NaN for some ends that round to 1, at levels under about 1e-100.
    return np.where(counts < sizes, np.fmin(upper, 1.0), 1.0)


def _log_losses(metric: Bounded, rows: ScoredRows, limits: Limits, slopes: Floats) -> Floats:
    """Each group's and bet's `Σ -ln(1 - λf)`, for the scaled metric and for its complement."""
    sums = np.zeros((2, *slopes.shape))
    for codes, values in rows.values(metric):
        scaled = (np.clip(values, *limits) - limits[0]) / (limits[1] - limits[0])
        add_log_losses(codes.astype(np.int32, copy=False), scaled, slopes, sums)
    return sums
