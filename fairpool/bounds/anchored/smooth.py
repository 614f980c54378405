"""The anchored bound for the metrics that change smoothly with the score."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..._arrays import Floats
from ..._core.scouting import Scout
from ..._core.terms import ROWS_PER_PANEL, Candidates, GroupedRows
from ...metrics.majorants import Plan
from ..betting import mean_at_most, slope_of
from . import candidates
from .menu import USUAL
from .placing import Placed, Projected

# Each further pick costs a pass over the group's rows, and gains less. bench/widths.py shows what
# these numbers change. They are the fewest and the most picks, and the rows that all may add up to.
FEWEST_PICKS, MOST_PICKS, PICKED_ROWS = 3, 32, 100_000
# The search leaves out picks that it expects to fall this many nats short of the best. With few
# groups in a fold its time hardly matters.
MARGIN, MARGIN_FOR_FEW, FEW_GROUPS = 2.5, 4.5, 4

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
        self.bands, self.sizes = placed.bands, placed.sizes
        self.sample = self.grouped(placed.sample(ROWS_PER_PANEL))
        self.rates = candidates.rates_for(self.sizes)

        grid = candidates.posterior_variances(self.bands.curvatures)
        self.is_idle, listed = candidates.idle_caps(grid), grid.reshape(-1, grid.shape[-1])
        centres, shares = mixture(placed)
        squares = self.bands.squares(placed.model - centres)
        divergences = candidates.divergences(listed, self.bands, squares, shares)
        self.divergences = divergences.reshape(grid.shape[:-1])

        self.spare_costs = candidates.spare_costs(
            placed.spare_distance, placed.shares_of_spare_rows
        )
        spares = candidates.CAPS[: self.spare_costs.shape[1], None]
        variances = np.empty((len(spares), len(listed), listed.shape[1] + 1))
        variances[..., :-1], variances[..., -1] = listed, spares
        self.variances = variances.reshape(-1, variances.shape[-1])

    def grouped(self, rows: Projected) -> GroupedRows:
        return GroupedRows(rows.squares, rows.scores, rows.targets, rows.groups, len(self.sizes))


class SmoothEnd:
    """One end of one metric on each group of a fold: add all the rows, and then read the bounds."""

    def __init__(self, plan: Plan, shapes: Shapes, n_threads: int | None) -> None:
        self._sizes, self._n_threads = shapes.sizes, n_threads
        shares = candidates.shape_shares(plan, shapes.bands, shapes.is_idle)
        ceilings = np.array([majorant.ceiling for majorant in plan.majorants])
        self._candidates = Candidates(
            plan.majorants,
            shapes.variances,
            shapes.rates,
            slope_of(shapes.rates, ceilings[:, None, None]),
            shape_costs=shapes.divergences + candidates.cost_of(shares),
            spare_costs=shapes.spare_costs,
            rate_costs=candidates.rate_costs(plan.usual_rate, shapes.rates),
        )
        margin = MARGIN if len(self._sizes) > FEW_GROUPS else MARGIN_FOR_FEW
        most = np.minimum(np.maximum(PICKED_ROWS // self._sizes, FEWEST_PICKS), MOST_PICKS)
        scout = Scout(self._candidates, self._sizes, int(shares.argmax()), margin)
        self._picks, self._counts, self._sums = scout.shortlist(shapes.sample, most, n_threads)
        # The sample holds all of a small group's rows, so that its sums are complete.
        is_large = self._sizes > ROWS_PER_PANEL
        self._sums[is_large], self._unsummed = 0, self._counts * is_large

    def add(self, rows: GroupedRows) -> None:
        self._candidates.add_terms(rows, self._picks, self._unsummed, self._sums, self._n_threads)

    def at_most(self, alphas: Floats) -> Floats:
        """The scaled metric's true means, each except with its probability in `alphas`."""
        slopes, costs = self._candidates.bets(self._picks, self._counts)
        totals = self._sums.reshape(costs.shape) + costs + candidates.cost_of(alphas)[:, None]
        return mean_at_most(slopes, totals / self._sizes[:, None], self._sizes)


def smooth_at_most(
    plans: Sequence[Plan], placed: Placed, alphas: Sequence[Floats], n_threads: int | None
) -> list[Floats]:
    """`SmoothEnd.at_most` for each plan, from one pass over the rows."""
    shapes = Shapes(placed)
    ends = [SmoothEnd(plan, shapes, n_threads) for plan in plans]
    if placed.sizes.max() > ROWS_PER_PANEL:
        for rows in map(shapes.grouped, placed.blocks()):
            for end in ends:
                end.add(rows)
    return [end.at_most(alpha) for end, alpha in zip(ends, alphas, strict=True)]
