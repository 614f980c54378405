"""The anchored bound's list of candidates, with their shares of delta.

A candidate is a majorant, a rate and a posterior covariance, which is diagonal in the anchors'
basis. Its prior is a mixture of Gaussians around the anchors. All of it is fixed by the other
groups' rows and the group's size; only `Shapes.divergences` sees the model.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from . import majorants
from .majorants import Majorant

MAX_RATE = 20.0
# The prior's covariance is the posterior's times one of these.
WIDENINGS = np.array([1, 1.25, 1.6, 2, 3, 5, 10, 30, 100, 1e3, 1e4, 1e6])
WIDENING_SHARES = np.array([6, 3, 2, 2, 1.5, 1, 1, 1, 1, 0.5, 0.5, 0.5]) / 20


class Plan(NamedTuple):
    """One end of one metric. Shares are bell curves in the logarithm, around what usually wins."""

    majorants: tuple[Majorant, ...]
    majorant_shares: tuple[float, ...]
    usual_rate: float  # times the square root of the group's size
    usual_noise: float  # `s` times the number of features


@functools.cache
def plan_for(metric: str, complement: bool) -> Plan:
    if metric == "brier":
        spares = (0.1, 0.01)
        return Plan(tuple(majorants.brier(complement, x) for x in spares), (0.7, 0.3), 40, 0.02)
    if metric == "error":
        gammas = (1, 1.5, 2, 2.5)
        return Plan(tuple(majorants.error(complement, x) for x in gammas), (0.25,) * 4, 16, 0.002)
    if complement:
        pair = majorants.squared_error_complement(0.04), majorants.squared_error_complement(0.002)
        return Plan(pair, (0.5, 0.5), 100, 0.001)
    pair = majorants.squared_error(1.5, 0.04), majorants.squared_error(1.1, 0.0006)
    return Plan(pair, (0.5, 0.5), 130, 0.001)


def _bell(grid: Floats, usual: float, octaves: float) -> Floats:
    """Shares that sum to 1: mostly near `usual`, with a tenth spread evenly."""
    near = np.exp(-(np.log2(grid / usual) ** 2) / (2 * octaves**2))
    return np.asarray(0.9 * near / near.sum() + 0.1 / len(grid))


def rates_for(plan: Plan, size: int) -> tuple[Floats, Floats]:
    """The rates θ, and their shares."""
    grid = 2 ** np.arange(1.5, 10, 0.5)
    rates, which = np.unique(np.minimum(grid / np.sqrt(size), MAX_RATE), return_inverse=True)
    return rates, np.bincount(which, _bell(grid, plan.usual_rate, 0.8))


def log_sum_exp(values: Floats, axis: int) -> Floats:
    top = values.max(axis=axis, keepdims=True)
    return np.asarray(np.log(np.exp(values - top).sum(axis=axis)) + top.squeeze(axis))


class Shapes(NamedTuple):
    """Posterior covariances: a row of variances along the axes for each."""

    variances: Floats
    log_shares: Floats
    null: Floats  # the axes along which the other groups' rows do not vary

    def divergences(self, distances: Floats, anchor_shares: Floats) -> Floats:
        """For each shape, at least the KL divergence of the posterior from the mixed prior.

        `distances` has a row for each anchor: the model minus that anchor, along the axes. The
        null axes are widened on their own, since no anchor knows anything about them.
        """
        log_evidence = np.log(anchor_shares)
        for axes in (~self.null, self.null):
            if count := axes.sum():
                squares = (1 / self.variances[:, axes]) @ (distances[:, axes] ** 2).T
                spread = count * (1 / WIDENINGS - 1 + np.log(WIDENINGS))
                divergence = (squares / WIDENINGS[:, None, None] + spread[:, None, None]) / 2
                weighted = np.log(WIDENING_SHARES)[:, None, None] - divergence
                log_evidence = log_evidence + log_sum_exp(weighted, axis=0)
        return -log_sum_exp(log_evidence, axis=1)


def shapes_for(plan: Plan, curvatures: Floats) -> Shapes:
    """Variance `1/(curvature/s + 1/t)`: the noise `s` in the loss, capped at `t` where it is flat."""
    noises = 2.0 ** np.arange(-26, -1)
    caps, cap_shares = np.array([100, 1, 0.1, 0.01, 1e-3]), np.array([0.3, 0.25, 0.2, 0.15, 0.1])
    null = curvatures == 0
    noise_shares = _bell(noises, plan.usual_noise / np.sum(~null).clip(1), 1.5)
    variances = 1 / (curvatures / noises[:, None, None] + 1 / caps[:, None])
    shares = np.outer(noise_shares, cap_shares)
    if null.any():
        # The group's own indicator lies along a null axis, and wants less noise than the cap.
        narrow = [np.where(null, factor * noises[:, None, None], variances) for factor in (4, 1 / 16)]
        variances = np.stack([variances, *narrow])
        shares = np.multiply.outer([0.4, 0.4, 0.2], shares)
    return Shapes(variances.reshape(-1, len(curvatures)), np.log(shares.ravel()), null)
