"""The anchored bound's list of candidates, with their shares of delta.

A candidate is a majorant, a rate and a posterior covariance, with one variance for each band
of axes. Its prior is in `priors`. All of it is fixed by the other groups' rows and the cell's size;
only `spare_costs` sees the model.
"""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.shapes import cost_shapes, find_heirs, list_shapes
from ...malfare import normalised
from ...metrics.majorants import Plan
from .bands import Bands

RATES = 2 ** np.arange(1.5, 10, 0.5)  # the rates θ, times the square root of the cell's size
MAX_SMOOTH_RATE = 5.0  # beyond it, λ gains under 1%, and the noise costs more near the ceiling
NOISES = 2.0 ** np.arange(-26, -1)  # the `s` of the theory page
# Where the anchors are usually near, a wide range of noises do about as well, and fewer are quicker
# to search. Below each of these spreads, the grid's steps are another octave long.
COARSE_SPREADS = 0.02, 0.003
LISTED_NOISE = 0.0016  # over the number of axes, it is on every grid: the usual ones lie near those
CAPS = np.array([100, 1, 0.1, 0.01, 1e-3, 1e-4])  # the `t` of the theory page
CAP_OCTAVES = 3.3  # one step of that grid
# Most null axes only tie columns that sum to 1, so that no row lies along them. With this variance
# they cost nothing, and a row with over this square there gives up.
IGNORED, FAINTEST_NULL_SQUARE = 1e6, 1e-10
# That variance's share over the others', and the same where rows are likely to lie along a null
# axis. `python bench/settings.py null-axes` tries these numbers.
IGNORING_ODDS, ODDS_BESIDE_NULL_ROWS = 3.0, 1 / 9
# Times `s`. The group's own indicator lies along a null axis, and wants less noise than the cap.
NULL_FACTORS = np.array([4, 1 / 16])
# A majorant's usual noise is at most its limit over this: a row of a few times the mean squared
# length then does not give up.
NOISE_HEADROOM = 6
MOST_NOISY_AXES = 512  # a wide table's others are so flat that the cap sets their noise
ALIKE = 2.0  # a cap that favours no axis over another by this factor only acts as a lower noise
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


class Grid(NamedTuple):
    """The shapes `1/(curvature/s + 1/t)`: the noise `s` in the loss, capped at `t`."""

    # By the spare axes' variance, by the null axes', by noise and by cap. Last come the bands, and
    # after them the spare axes.
    variances: Floats
    heirs: Indices  # for one spare variance, the shape that takes each one's share
    null_shares: Floats
    n_noisy_axes: int
    step: int  # in octaves, from one noise to the next

    @classmethod
    def of(cls, bands: Bands, spread: float, n_spares: int, null_shares: Floats) -> Grid:
        """It lists the first `n_spares` caps for the spare axes, and those null variances."""
        n_axes = min(max(int(bands.counts @ (bands.curvatures > 0)), 1), MOST_NOISY_AXES)
        step = 1 + sum(spread < each for each in COARSE_SPREADS)
        noises = noises_for(n_axes, step)
        curvatures, spares = bands.curvatures, CAPS[:n_spares]
        variances = list_shapes(
            curvatures, spares, len(null_shares), noises, CAPS, IGNORED, NULL_FACTORS
        )
        heirs = find_heirs(variances[0], ALIKE, step, IGNORED)
        return cls(variances, heirs, null_shares, n_axes, step)

    def costs(self, plans: tuple[Plan, ...]) -> Floats:
        """`ln(1/share)` for each of the plans' majorants, and each shape of one spare variance."""
        shares = _noise_and_cap_shares(plans, self.n_noisy_axes, self.step)
        return cost_shapes(self.heirs, shares, self.null_shares)


def null_shares(expects_null_rows: bool) -> Floats:
    """Of the null axes' variances: `IGNORED`, the cap, and one for each of `NULL_FACTORS`."""
    odds = ODDS_BESIDE_NULL_ROWS if expects_null_rows else IGNORING_ODDS
    n_others = 1 + len(NULL_FACTORS)
    return normalised(np.array([odds] + [1 / n_others] * n_others))


def noises_for(n_axes: int, step: int) -> Floats:
    return NOISES[round(math.log2(LISTED_NOISE / n_axes / NOISES[0])) % step :: step].copy()


@functools.lru_cache(maxsize=64)
def _noise_and_cap_shares(plans: tuple[Plan, ...], n_axes: int, step: int) -> Floats:
    """A row for each majorant. A noise stands for its neighbourhood, which widens the bell."""
    noises, rows = noises_for(n_axes, step), []
    for plan in plans:
        octaves = math.hypot(plan.noise_octaves, (step - 1) / 2)
        of_caps = bell(CAPS, plan.usual_cap, CAP_OCTAVES)
        for majorant, share in plan.majorants:
            usual_noise = min(plan.usual_noise, majorant.max_noise / NOISE_HEADROOM) / n_axes
            rows.append(share * np.outer(bell(noises, usual_noise, octaves), of_caps).ravel())
    return np.array(rows)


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
