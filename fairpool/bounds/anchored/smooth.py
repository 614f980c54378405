"""The anchored bound for the metrics that change smoothly with the score."""

from __future__ import annotations

import math

import numpy as np

from ..._arrays import Floats
from ...metrics.majorants import Plan
from ..betting import mean_at_most, slope_of
from .candidates import divergences, posterior_variances, shape_shares, spare_choices
from .menu import USUAL
from .placing import Placed, Projected
from .shortlist import SCOUTED_ROWS, shortlists

# The usual anchor overfits where the other groups have few rows. So it also comes shrunk, as by
# these further ridges, in rows' worth. It keeps half of its share, and each of those half the rest.
SHRINKAGES, SHRINKAGE_SHARES = np.array([[1], [10], [100]]), np.array([0.25, 0.125, 0.125])


def mixture(placed: Placed) -> tuple[Floats, Floats]:
    """The priors' centres, and their shares."""
    curvatures, centres, shares = placed.bands.curvatures, [], []
    factors = placed.bands.per_axis(curvatures / (curvatures + SHRINKAGES / placed.n_anchor_rows))
    for anchor in placed.anchors:
        is_usual = anchor.recipe == USUAL
        centres.append(anchor.centre)
        shares.append(anchor.smooth_share * (1 - is_usual * SHRINKAGE_SHARES.sum()))
        if is_usual:
            centres += list(factors * anchor.centre)
            shares += list(SHRINKAGE_SHARES * anchor.smooth_share)
    return np.array(centres), np.array(shares)


class Shapes:
    """The posteriors' covariances, with what each costs this model. Every plan shares them."""

    def __init__(self, placed: Placed) -> None:
        self.bands, self.size = placed.bands, placed.size
        self.sample = placed.sample(SCOUTED_ROWS)
        variances, (centres, shares) = posterior_variances(self.bands.curvatures), mixture(placed)
        spare_variances, spare_costs = spare_choices(
            placed.spare_distance, placed.share_of_spare_rows
        )
        self.variances = np.column_stack(
            [np.tile(variances, (len(spare_costs), 1)), np.repeat(spare_variances, len(variances))]
        )
        squares = self.bands.squares(placed.model - centres)
        divergence = divergences(variances, self.bands, squares, shares)
        self.costs = np.add.outer(spare_costs, divergence)


class SmoothEnd:
    """One end of one metric: add all of the group's rows, and then read the bound."""

    def __init__(self, plan: Plan, shapes: Shapes) -> None:
        costs = (shapes.costs - np.log(shape_shares(plan, shapes.bands))).ravel()
        self._lists = shortlists(plan, shapes.variances, costs, shapes.sample, shapes.size)
        self._totals = [np.zeros(len(each.rates)) for each in self._lists]
        self._size = shapes.size

    def add(self, rows: Projected) -> None:
        for each, total in zip(self._lists, self._totals, strict=True):
            total += each.summed_terms(rows)

    def at_most(self, alpha: float) -> float:
        """The scaled metric's true mean, except with probability `alpha`."""
        slopes = np.concatenate(
            [slope_of(each.rates, each.majorant.ceiling) for each in self._lists]
        )
        costs = np.concatenate([each.costs for each in self._lists]) - math.log(alpha)
        exponents = (np.concatenate(self._totals) + costs) / self._size
        return float(mean_at_most(slopes[None], exponents[None], np.array([self._size]))[0])
