"""The anchored bound for a rate: the least of an envelope, a bet, and a bet on the excess."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ...metrics.rates import DecisionRate
from ..betting import mean_at_most, slope_of
from ..held_out import binomial_at_most
from . import steps
from .boundary import RADII, Boundary, Counts
from .candidates import bell, rates_for

LEAST_ROUTE_SHARE = 0.05  # for the envelope, and for the bets, whichever is expected to lose
SUMMED_BETS = 128  # the best of them


class RatePlan(NamedTuple):
    """How one end of a rate spreads its part of delta. Only the width depends on it."""

    even_band: float  # the usual band at which the envelope and the bets get the same share
    least_band: float  # that is worth an envelope of its own
    usual_radius: float  # in the anchor's usual distances, as the noise is
    radius_octaves: float
    usual_noise: float
    noise_octaves: float
    usual_rate: float  # times the square root of the cell's size
    usual_excess_rate: float
    excess_odds: float  # of the bet on the excess, against the plain bet
    anchor_odds: float  # within the former: of the anchor's own rate, against the excess


# From `python bench/shares.py`.
PLAN = RatePlan(2, 0.71, 1, 1, 0.18, 1, 23, 64, 0.25, 1)


class RouteShares(NamedTuple):
    envelope: float
    bet: float
    anchor: float
    excess: float

    @classmethod
    def of(cls, plan: RatePlan, usual_band: float) -> RouteShares:
        """The envelope wins where a usual model decides few rows otherwise than its anchor."""
        lean = 1 / (1 + (usual_band / plan.even_band) ** 2)
        envelope = LEAST_ROUTE_SHARE + (1 - 2 * LEAST_ROUTE_SHARE) * lean
        bet = (1 - envelope) / (1 + plan.excess_odds)
        excess = bet * plan.excess_odds / (1 + plan.anchor_odds)
        return cls(envelope, bet, excess * plan.anchor_odds, excess)


def _radius_shares(plan: RatePlan, usual_band: float) -> Floats:
    """Radii whose bands hold almost no rows pass their shares to the first that holds some."""
    least = min(int(np.searchsorted(usual_band * RADII, plan.least_band)), len(RADII) - 1)
    shares = bell(RADII, plan.usual_radius, plan.radius_octaves)
    return np.bincount(np.maximum(np.arange(len(RADII)), least), shares).astype(float)


def rate_at_most(
    metric: DecisionRate,
    complement: bool,
    boundary: Boundary,
    counts: Counts,
    alpha: float,
    plan: RatePlan = PLAN,
) -> float:
    """The true rate, or one minus it, except with probability `alpha`."""
    outcomes = np.array([False, True])
    decisions = np.broadcast_to(metric.counted_decision(outcomes) != complement, 2).astype(np.intp)
    cell = np.flatnonzero(metric.among(outcomes, outcomes))
    counted, others, enveloped, chances = (
        each[decisions[cell], cell].sum(axis=0) for each in counts
    )
    size, shares = counted + others, RouteShares.of(plan, boundary.usual_band)
    alpha *= boundary.pairing.share

    radius_shares = _radius_shares(plan, boundary.usual_band)
    envelopes = binomial_at_most(enveloped, size, alpha * shares.envelope * radius_shares)
    envelope = envelopes.min(where=boundary.encloses, initial=1)

    noise_shares = bell(steps.NOISE_SCALES, plan.usual_noise, plan.noise_octaves)
    costs = boundary.costs - np.log(alpha * noise_shares / len(steps.REACHES))
    rows = np.array([others, counted])
    bet = bet_at_most(chances, rows, np.zeros(2), costs - math.log(shares.bet), plan.usual_rate)
    costs = costs - math.log(shares.excess)
    excess = bet_at_most(chances, rows, np.arange(2.0), costs, plan.usual_excess_rate)
    anchor = binomial_at_most(counted, size, np.asarray(alpha * shares.anchor))
    return float(min(envelope, bet, anchor + excess))


def bet_at_most(
    chances: Floats, rows: Indices, bases: Floats, costs: Floats, usual_rate: float
) -> float:
    """At least the true mean of the rate less a base, which is fixed for each of two kinds of row.

    `rows` counts each kind, and `chances` has their summed `steps.chances` for each shape.
    """
    size, heights = rows.sum(), steps.heights()[:, None]
    rates, rate_shares = rates_for(usual_rate, size)
    slopes = slope_of(rates, heights)
    sums = costs[..., None, None] - np.log(rate_shares)
    for count, base, own in zip(rows, bases, chances, strict=True):
        at_0, at_1, at_top = (-np.log1p(-slopes * (value - base)) for value in (0, 1, heights))
        not_0, highest = own[:, 0, ..., None], own[:, 1, ..., None]
        sums = sums + count * at_0 + not_0 * (at_1 - at_0) + highest * (at_top - at_1)
    exponents = (sums / size).reshape(-1, slopes.size)
    alone = -np.expm1(-exponents) / slopes.ravel()
    best = np.argpartition(alone, min(SUMMED_BETS, alone.size - 1), axis=None)[:SUMMED_BETS]
    slopes, exponents = slopes.ravel()[best % slopes.size], exponents.ravel()[best]
    return float(mean_at_most(slopes[None], exponents[None], np.array([size]))[0])
