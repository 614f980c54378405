"""The anchored bound's list of candidates, with their shares of delta.

A candidate is a majorant, a rate and a posterior covariance, which is diagonal in the anchors'
basis. Its prior is a mixture of Gaussians around the anchors. All of it is fixed by the other
groups' rows and the group's size; only `divergences` sees the model.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from . import majorants
from .majorants import Majorant

MAX_RATE = 20.0
NOISES = 2.0 ** np.arange(-26, -1)  # the `s` of the theory page
CAPS = np.array([100, 1, 0.1, 0.01, 1e-3, 1e-4])  # its `t`
# The prior's covariance is the posterior's times one of these.
WIDENINGS = np.array([1, 1.25, 1.6, 2, 3, 5, 10, 30, 100, 1e3, 1e4, 1e6])
WIDENING_SHARES = np.array([6, 3, 2, 2, 1.5, 1, 1, 1, 1, 0.5, 0.5, 0.5]) / 20


class Plan(NamedTuple):
    """One end of one metric. The shares follow what won on simulated tables."""

    majorants: dict[Majorant, float]  # each with its share
    usual_rate: float  # times the square root of the group's size
    usual_noise: float  # `s` times the number of features
    noise_octaves: float
    cap_shares: tuple[float, ...] = (0.08, 0.1, 0.2, 0.24, 0.22, 0.16)


@functools.cache
def plan_for(metric: str, complement: bool) -> Plan:
    if metric == "brier":
        shares = {majorants.brier(complement, 0.1): 0.85, majorants.brier(complement, 0.01): 0.15}
        return Plan(
            shares, 35 if complement else 42, 0.011, 1, (0.06, 0.28, 0.42, 0.21, 0.02, 0.01)
        )
    if metric == "error":
        gammas = {2.5: 0.4, 3: 0.6} if complement else {1.5: 0.2, 2: 0.4, 2.5: 0.4}
        shares = {majorants.error(complement, gamma): share for gamma, share in gammas.items()}
        return Plan(shares, 23 if complement else 19, 5e-4, 2.3)
    if complement:
        wide, narrow = map(majorants.squared_error_complement, (0.04, 0.002))
        return Plan({wide: 0.3, narrow: 0.7}, 110, 3e-4, 1.6)
    wide, narrow = majorants.squared_error(1.5, 0.04), majorants.squared_error(1.1, 0.0006)
    return Plan({wide: 0.65, narrow: 0.35}, 150, 8e-4, 1.8)


def bell(grid: Floats, usual: float, octaves: float) -> Floats:
    """Shares that sum to at most 1: mostly near `usual`, with a tenth spread evenly."""
    near = np.exp(-(np.log2(grid / usual) ** 2) / (2 * octaves**2))
    return np.asarray(0.9 * near / max(near.sum(), 1e-300) + 0.1 / len(grid))


def rates_for(plan: Plan, size: int) -> tuple[Floats, Floats]:
    """The rates θ, and their shares."""
    grid = 2 ** np.arange(1.5, 10, 0.5)
    rates, which = np.unique(np.minimum(grid / np.sqrt(size), MAX_RATE), return_inverse=True)
    return rates, np.bincount(which, bell(grid, plan.usual_rate, 0.5)).astype(float)


def log_sum_exp(values: Floats, axis: int) -> Floats:
    top = values.max(axis=axis, keepdims=True)
    # Terms below e^-100 of the largest change no digit, and their underflow is slow.
    terms = np.exp(np.maximum(values - top, -100))
    return np.asarray(np.log(terms.sum(axis=axis)) + top.squeeze(axis))


def posterior_variances(curvatures: Floats) -> Floats:
    """A row for each shape: `1/(curvature/s + 1/t)`, the noise `s` in the loss, capped at `t`."""
    noises = NOISES[:, None, None]
    variances = [1 / (curvatures / noises + 1 / CAPS[:, None])]
    if (null := curvatures == 0).any():
        # The group's own indicator lies along a null axis, and wants less noise than the cap.
        variances += [np.where(null, factor * noises, variances[0]) for factor in (4, 1 / 16)]
    return np.reshape(variances, (-1, len(curvatures)))


def shape_shares(plan: Plan, curvatures: Floats) -> Floats:
    """The share of each row of `posterior_variances`."""
    usual = plan.usual_noise / max(int(np.count_nonzero(curvatures)), 1)
    shares = np.outer(bell(NOISES, usual, plan.noise_octaves), np.array(plan.cap_shares))
    return np.outer([1.0] if curvatures.all() else [0.4, 0.4, 0.2], shares).ravel()


def divergences(
    variances: Floats, curvatures: Floats, distances: Floats, anchor_shares: Floats
) -> Floats:
    """For each shape, at least the KL divergence of the posterior from the mixed prior.

    `distances` has a row for each anchor: the model minus that anchor, along the axes. The null
    axes are widened on their own, since no anchor knows anything about them.
    """
    widenings = WIDENINGS[:, None, None]
    log_evidence = np.log(anchor_shares)[:, None]
    for axes in (curvatures > 0, curvatures == 0):
        if count := axes.sum():
            squares = distances[:, axes] ** 2 @ (1 / variances[:, axes]).T
            fixed = np.log(WIDENING_SHARES)[:, None, None] - count / 2 * (
                1 / widenings - 1 + np.log(widenings)
            )
            log_evidence = log_evidence + log_sum_exp(fixed - squares / (2 * widenings), axis=0)
    return -log_sum_exp(log_evidence, axis=0)
