"""The anchored bound's list of candidates, with their shares of delta.

A candidate is a majorant, a rate and a posterior covariance, with one variance for each band
of axes. Its prior is in `priors`. All of it is fixed by the other groups' rows and the cell's size;
only `spare_costs` sees the model.
"""

from __future__ import annotations

import functools

import numpy as np

from ..._arrays import Flags, Floats, Indices
from ...metrics.majorants import Plan
from .bands import Bands

RATES = 2 ** np.arange(1.5, 10, 0.5)  # the rates θ, times the square root of the cell's size
MAX_RATE = 7.0  # beyond it, λ gains under a thousandth, and a row near the ceiling costs more
MAX_SMOOTH_RATE = 5.0  # a smooth metric's bound also pays for its noise on rows near the ceiling
NOISES = 2.0 ** np.arange(-26, -1)  # the `s` of the theory page
CAPS = np.array([100, 1, 0.1, 0.01, 1e-3, 1e-4])  # its `t`
CAP_OCTAVES = 3.3  # one step of that grid
MOST_NOISY_AXES = 512  # a wide table's others are so flat that the cap sets their noise
ALIKE = 1.3  # variances within this factor cost about the same, so one shape serves for both
# The spare axes' variance is one of CAPS. Most cells have few rows there, and can give those up.
SPARE_SHARES = np.array([0.75, 0.05, 0.05, 0.05, 0.05, 0.05])
FEW_SPARE_ROWS = 0.002  # of a cell: too few for the ranking's sample to weigh smaller variances


def bell(grid: Floats, usual: float | Floats, octaves: float) -> Floats:
    """Shares that sum to at most 1: mostly near `usual`, with a tenth spread evenly.

    A column of usual values gives a row of shares for each.
    """
    near = np.exp(-(np.log2(grid / usual) ** 2) / (2 * octaves**2))
    return np.asarray(
        0.9 * near / np.maximum(near.sum(axis=-1, keepdims=True), 1e-300) + 0.1 / len(grid)
    )


def rates_for(sizes: Indices) -> Floats:
    """A row of rates θ for each size of cell."""
    return np.minimum(RATES / np.sqrt(sizes)[:, None], MAX_SMOOTH_RATE)


def rate_costs(usual_rates: tuple[float, ...], rates: Floats) -> Floats:
    """`ln(1/share)` of each of `rates`, for each usual rate."""
    n_below = (rates < MAX_SMOOTH_RATE).sum(axis=1)
    return np.asarray(_rate_costs_by_count(usual_rates).take(n_below, axis=1))


@functools.lru_cache(maxsize=64)
def _rate_costs_by_count(usual_rates: tuple[float, ...]) -> Floats:
    """For each number of rates below the limit. Of the rest, the first has all their shares."""
    places = np.arange(len(RATES))
    heirs = np.minimum(places, np.arange(len(RATES) + 1)[:, None])
    shares = bell(RATES, np.array(usual_rates)[:, None], 0.5)
    return cost_of(np.einsum("ur,crh->uch", shares, heirs[..., None] == places))


def cost_of(shares: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return -np.log(shares)


def posterior_variances(curvatures: Floats) -> Floats:
    """The shapes `1/(curvature/s + 1/t)`: the noise `s` in the loss, capped at `t`.

    They form a grid: by the null axes' variance, by noise and by cap. The bands come last.
    """
    noises = NOISES[:, None, None]
    variances = [1 / (curvatures / noises + 1 / CAPS[:, None])]
    if (null := curvatures == 0).any():
        # The group's own indicator lies along a null axis, and wants less noise than the cap.
        variances += [np.where(null, factor * noises, variances[0]) for factor in (4, 1 / 16)]
    return np.array(variances)


def idle_caps(variances: Floats) -> Flags:
    """The shapes of the grid that are much like the one with the same noise and the first cap."""
    is_idle = np.asarray((ALIKE * variances >= variances[:, :, :1]).all(axis=-1))
    is_idle[..., 0] = False
    return is_idle


def shape_shares(plan: Plan, bands: Bands, is_idle: Flags) -> Floats:
    """For each majorant, the share of each shape. An idle cap passes its share to the first."""
    n_axes = min(max(int(bands.counts @ (bands.curvatures > 0)), 1), MOST_NOISY_AXES)
    own = _noise_and_cap_shares(plan.usual_noise / n_axes, plan.noise_octaves, plan.usual_cap)
    shares = np.where(is_idle, 0, own)
    shares[..., 0] += (own - shares).sum(axis=-1)
    return np.multiply.outer([each / len(shares) for each in plan.majorants.values()], shares)


@functools.lru_cache(maxsize=64)
def _noise_and_cap_shares(usual_noise: float, octaves: float, usual_cap: float) -> Floats:
    return np.outer(bell(NOISES, usual_noise, octaves), bell(CAPS, usual_cap, CAP_OCTAVES))


def spare_costs(distance: float, shares_of_rows: Floats) -> Floats:
    """For each cell, `KL + ln(1/share)` of the first few of `CAPS` as the spare axes' variance.

    It is infinite for one that is not worth trying. `distance` is the model's squared length on
    those axes, and `shares_of_rows` are the cells' that have any.
    """
    costs = distance / (2 * CAPS) - np.log(SPARE_SHARES)
    has_many = shares_of_rows > FEW_SPARE_ROWS
    table = np.where(has_many[:, None], costs, np.inf)
    # Where the variance changes no row's term, the candidates add up.
    table[:, 0] = np.where(shares_of_rows > 0, costs[0], -np.logaddexp.reduce(-costs))
    return table if has_many.any() else table[:, :1].copy()
