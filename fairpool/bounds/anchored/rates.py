"""The anchored bound for a rate: the lesser of an envelope and a bet on the excess."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ...metrics.rates import DecisionRate
from ..held_out import binomial_at_most
from . import steps
from .boundary import Boundary
from .candidates import bell
from .excess import Cells, bet_at_most

LEAST_ROUTE_SHARE = 0.05  # for the envelope, and for the bet, whichever is expected to lose
RADIUS_STEPS = 1 / 64, 4  # the least and most, in case the group is unlike the anchors' rows
# A bet's bias grows with its noise and the band, and its deviation falls with the noise or with its
# square root. The best noise thus falls as a power of the band, between a third and one.
NOISE_POWER = 0.6


class RatePlan(NamedTuple):
    """How one end of a rate spreads its part of delta. Only the width depends on it."""

    even_band: float  # the usual band at which the envelope and the bet get the same share
    band_step: float  # from one envelope to the next
    usual_radius: float  # in the anchor's usual distances, as the noise is
    radius_tail: float  # the share of the radii beyond a large one falls as this power of it
    usual_noise: float  # for a band of 1
    noise_octaves: float
    usual_rate: float  # times the square root of the cell's size, with no anchor subtracted
    anchor_odds: float  # within the bet's share: of the anchor's own rate, against the excess


# From `python bench/shares.py`.
PLAN = RatePlan(2, 0.5, 1, 2.5, 0.35, 1, 32, 1)


def rates_at_most(
    ends: Sequence[tuple[DecisionRate, bool]],
    boundary: Boundary,
    alphas: Floats,
    plan: RatePlan = PLAN,
) -> Floats:
    """For each end and group, the true rate or its complement, except with probability `alphas`.

    An end is a rate, and whether to take the complement. Where `alphas` is 0 the answer is 1.
    """
    is_wanted, parts = alphas > 0, np.array([_parts_of(*end) for end in ends])
    (wanted_ends, groups), alpha = is_wanted.nonzero(), alphas[is_wanted] * boundary.pairing.share

    def of_cells(sums: np.ndarray) -> np.ndarray:
        by_group: np.ndarray = parts @ sums.reshape(len(sums), 4, -1)
        return by_group[groups, wanted_ends].reshape(len(groups), *sums.shape[3:])

    rows, bands = of_cells(boundary.sizes), boundary.usual_bands[groups]
    sizes, counted = rows.sum(axis=1), rows[:, 1]
    envelope_share, anchor_share, excess_share = route_shares(plan, bands)

    # The radii are the multiples of a step. Only the first that holds the model is worth trying.
    step = np.clip(plan.band_step / boundary.usual_bands, *RADIUS_STEPS)
    multiple = np.ceil(boundary.distance / step)
    enveloped = counted + of_cells(boundary.within(multiple * step))[:, 0]
    envelope_share *= radius_shares(plan, multiple, step)[groups]
    found = binomial_at_most(enveloped, sizes, alpha * envelope_share)

    # A bet starts from the anchor's rate, and seldom ends below it.
    anchors = binomial_at_most(counted, sizes, alpha * anchor_share)
    if len(tried := np.flatnonzero(found > anchors)) and boundary.hides_rounding.any():
        usual_noises = plan.usual_noise / bands[tried, None] ** NOISE_POWER
        shares = bell(steps.NOISE_SCALES, usual_noises, plan.noise_octaves)
        costs = boundary.costs() - np.log((alpha * excess_share)[tried, None] * shares)[:, None]
        cells = Cells(rows[tried], anchors[tried], of_cells(boundary.chances)[tried], costs)
        found[tried] = np.minimum(found[tried], bet_at_most(cells, plan.usual_rate))

    means = np.ones(alphas.shape)
    means[is_wanted] = found
    return means


def route_shares(plan: RatePlan, usual_bands: Floats) -> tuple[Floats, Floats, Floats]:
    """Those of the envelopes, the anchor's own rate, and the excess.

    The envelope wins where a usual model decides few rows otherwise than its anchor.
    """
    lean = 1 / (1 + (usual_bands / plan.even_band) ** 2)
    envelope = LEAST_ROUTE_SHARE + (1 - 2 * LEAST_ROUTE_SHARE) * lean
    excess = (1 - envelope) / (1 + plan.anchor_odds)
    return envelope, excess * plan.anchor_odds, excess


def radius_shares(plan: RatePlan, multiple: Floats, step: Floats) -> Floats:
    """Each radius has the log-logistic probability of the distances that it is first to hold."""
    radii = np.array([multiple - 1, multiple]) * step
    beyond = 1 / (1 + (radii / plan.usual_radius) ** plan.radius_tail)
    return np.asarray(beyond[0] - beyond[1])


@functools.cache
def _parts_of(metric: DecisionRate, complement: bool) -> Indices:
    """By decision and outcome: 1 if the cell has that outcome's rows and counts that decision."""
    both = np.array([False, True])
    counts = both[:, None] == (metric.counted_decision(both) != complement)
    parts = np.zeros((2, 2), dtype=np.intp)
    parts[:] = counts & metric.among(both, both)
    return parts.ravel()
