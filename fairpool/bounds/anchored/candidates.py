"""The anchored bound's list of candidates, with their shares of delta.

A candidate is a majorant, a rate and a posterior covariance, with one variance for each band
of axes. Its prior is in `priors`. All of it is fixed by the other groups' rows and the cell's size;
only `spare_costs` sees the model.
"""

from __future__ import annotations

import functools

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.shapes import cost_shapes, list_shapes
from ...metrics.majorants import Plan

RATES = 2 ** np.arange(1.5, 10, 0.5)  # the rates θ, times the square root of the cell's size
MAX_SMOOTH_RATE = 5.0  # beyond it, λ gains under 1%, and the noise costs more near the ceiling
NOISES = 2.0 ** np.arange(-26, -1)  # the `s` of the theory page
CAPS = np.array([100, 1, 0.1, 0.01, 1e-3, 1e-4])  # its `t`
CAP_OCTAVES = 3.3  # one step of that grid
# Times `s`. The group's own indicator lies along a null axis, and wants less noise than the cap.
NULL_FACTORS = np.array([4, 1 / 16])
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
    with np.errstate(divide="ignore"):
        return np.asarray(-np.log(np.einsum("ur,crh->uch", shares, heirs[..., None] == places)))


def posterior_variances(curvatures: Floats, n_spares: int) -> Floats:
    """The shapes `1/(curvature/s + 1/t)`: the noise `s` in the loss, capped at `t`.

    They form a grid: by the spare axes' variance, which is one of the first `n_spares` caps, by the
    null axes', by noise and by cap. Last come the bands, and after them the spare axes.
    """
    return list_shapes(curvatures, CAPS[:n_spares], NULL_FACTORS, NOISES, CAPS)


def shape_costs(plan: Plan, n_curved_axes: int, grid: Floats) -> Floats:
    """`ln(1/share)` for each majorant, and each shape of the grid for one spare variance."""
    usual_noise = plan.usual_noise / min(max(n_curved_axes, 1), MOST_NOISY_AXES)
    shares = _noise_and_cap_shares(usual_noise, plan.noise_octaves, plan.usual_cap)
    return cost_shapes(grid, shares, list(plan.majorants.values()), ALIKE)


@functools.lru_cache(maxsize=64)
def _noise_and_cap_shares(usual_noise: float, octaves: float, usual_cap: float) -> Floats:
    return np.outer(bell(NOISES, usual_noise, octaves), bell(CAPS, usual_cap, CAP_OCTAVES))


def spare_costs(distance: float, shares_of_rows: Floats) -> Floats:
    """For each cell, `KL + ln(1/share)` of the first few of `CAPS` as the spare axes' variance.

    It is infinite for one that is not worth trying. `distance` is the model's squared length on
    those axes, and `shares_of_rows` are the cells' that have any.
    """
    if distance == 0 and not shares_of_rows.any():  # as in any table of numbers alone
        return np.zeros((len(shares_of_rows), 1))
    costs = distance / (2 * CAPS) - np.log(SPARE_SHARES)
    has_many = shares_of_rows > FEW_SPARE_ROWS
    table = np.where(has_many[:, None], costs, np.inf)
    # Where the variance changes no row's term, the candidates add up.
    table[:, 0] = np.where(shares_of_rows > 0, costs[0], -np.logaddexp.reduce(-costs))
    return table if has_many.any() else table[:, :1].copy()
