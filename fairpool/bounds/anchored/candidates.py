"""The anchored bound's list of candidates, with their shares of delta.

A candidate is a majorant, a rate and a posterior covariance, with one variance for each band
of axes. Its prior is a mixture of Gaussians around the anchors. All of it is fixed by the other
groups' rows and the cell's size; only `divergences` and `spare_choices` see the model.
"""

from __future__ import annotations

import functools

import numpy as np

from ..._arrays import Floats
from ...malfare import normalised
from ...metrics.majorants import Plan
from ..betting import log_sum_exp
from .bands import Bands

MAX_RATE = 7.0  # beyond it, λ gains under a thousandth, and a row near the ceiling costs more
NOISES = 2.0 ** np.arange(-26, -1)  # the `s` of the theory page
CAPS = np.array([100, 1, 0.1, 0.01, 1e-3, 1e-4])  # its `t`
CAP_OCTAVES = 3.3  # one step of that grid
# The prior's covariance is the posterior's times one of these.
WIDENINGS = np.array([1, 1.25, 1.6, 2, 3, 5, 10, 30, 100, 1e3, 1e4, 1e6])
# Their shares fall with rank: a small group seldom needs a wide prior, and a large one can pay.
WIDENING_SHARES = normalised(np.arange(1, len(WIDENINGS) + 1) ** -1.5)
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


@functools.lru_cache(maxsize=256)
def rates_for(usual_rate: float, size: int) -> tuple[Floats, Floats]:
    """The rates θ, and their shares."""
    grid = 2 ** np.arange(1.5, 10, 0.5)
    rates, which = np.unique(np.minimum(grid / np.sqrt(size), MAX_RATE), return_inverse=True)
    return rates, np.bincount(which, bell(grid, usual_rate, 0.5)).astype(float)


def posterior_variances(curvatures: Floats) -> Floats:
    """A row for each shape: `1/(curvature/s + 1/t)`, the noise `s` in the loss, capped at `t`."""
    noises = NOISES[:, None, None]
    variances = [1 / (curvatures / noises + 1 / CAPS[:, None])]
    if (null := curvatures == 0).any():
        # The group's own indicator lies along a null axis, and wants less noise than the cap.
        variances += [np.where(null, factor * noises, variances[0]) for factor in (4, 1 / 16)]
    return np.reshape(variances, (-1, len(curvatures)))


def shape_shares(plan: Plan, bands: Bands) -> Floats:
    """The share of each row of `posterior_variances`."""
    curvatures, counts = bands
    usual = plan.usual_noise / max(int(counts[curvatures > 0].sum()), 1)
    shares = np.outer(
        bell(NOISES, usual, plan.noise_octaves), bell(CAPS, plan.usual_cap, CAP_OCTAVES)
    )
    return np.outer([1.0] if curvatures.all() else [1 / 3] * 3, shares).ravel()


def spare_choices(distance: float, share_of_rows: float) -> tuple[Floats, Floats]:
    """Variances worth trying on the spare axes, and each one's `KL + ln(1/share)`.

    `distance` is the model's squared length there, and `share_of_rows` is the cell's that have any.
    """
    costs = distance / (2 * CAPS) - np.log(SPARE_SHARES)
    if share_of_rows == 0:  # then the variance changes no row's term, and the candidates add up
        return CAPS[:1], -log_sum_exp(-costs[:, None], axis=0)
    count = 1 if share_of_rows <= FEW_SPARE_ROWS else len(CAPS)
    return CAPS[:count], costs[:count]


def divergences(variances: Floats, bands: Bands, squares: Floats, anchor_shares: Floats) -> Floats:
    """For each shape, at least the KL divergence of the posterior from the mixed prior.

    `squares` has a row for each anchor: the model's squared distance from it in each band. The null
    axes are widened on their own, since no anchor knows anything about them.
    """
    widenings = WIDENINGS[:, None, None]
    log_evidence = np.log(anchor_shares)[:, None]
    for part in (bands.curvatures > 0, bands.curvatures == 0):
        if count := bands.counts[part].sum():
            scaled = squares[:, part] @ (1 / variances[:, part]).T
            fixed = np.log(WIDENING_SHARES)[:, None, None] - count / 2 * (
                1 / widenings - 1 + np.log(widenings)
            )
            log_evidence = log_evidence + log_sum_exp(fixed - scaled / (2 * widenings), axis=0)
    return -log_sum_exp(log_evidence, axis=0)
