"""The anchored bound for the metrics that change smoothly with the score."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._arrays import Flags, Floats, Indices
from ..._core.scouting import Scout
from ..._core.shapes import squared_distances
from ..._core.team import Team
from ..._core.terms import ROWS_PER_PANEL, Candidates, GroupedRows
from ...metrics.majorants import Majorant, Plan
from ..betting import ROUNDING, slope_of
from . import candidates, priors
from .menu import USUAL
from .placing import Placed, Projected

# The usual anchor overfits where the other groups have few rows, and so does any in a wide table.
# It also comes shrunk, as by further ridges. These are their rows' worth, and their shares.
SHRINKAGES = (1, 10, 100), (0.25, 0.125, 0.125)
# A wide table's model may name no recipe, and yet be penalised far more than the usual anchor.
WIDE_SHRINKAGES = (1, 10, 100, 1e3, 1e4), (0.1,) * 5
# The usual distance ignores that penalty, and a prior that is too wide pays on each of many axes.
WIDE_REACH = 1 / 16


class Mixture(NamedTuple):
    """For each of the priors' centres."""

    anchors: Indices
    ridges: Floats  # by which the anchor is shrunk
    shares: Floats
    usual_distances: Floats  # from a model


def mixture(placed: Placed) -> Mixture:
    ridges, parts = WIDE_SHRINKAGES if placed.is_wide else SHRINKAGES
    shrunk = [(0, 1 - sum(parts)), *zip(ridges, parts, strict=True)]
    unit = placed.basis.target.usual_noise * (WIDE_REACH if placed.is_wide else 1)
    listed = [
        (k, ridge / placed.n_anchor_rows, part * anchor.smooth_share, unit * anchor.usual_distance)
        for k, anchor in enumerate(placed.anchors)
        for ridge, part in (shrunk if anchor.recipe == USUAL or placed.is_wide else [(0, 1)])
    ]
    return Mixture(*map(np.array, zip(*listed, strict=True)))


class Shapes:
    """The posteriors' covariances, with what each costs this model. Every plan shares them."""

    def __init__(self, placed: Placed, has_null_rows: bool = True) -> None:
        """It leaves out those that only help rows along a null axis, unless there are some."""
        bands, self.sizes = placed.bands, placed.sizes
        self.rates = candidates.rates_for(self.sizes)
        self.spare_costs = candidates.spare_costs(
            placed.spare_distance, placed.shares_of_spare_rows
        )
        n_spares, null_shares = self.spare_costs.shape[1], _null_shares(placed, has_null_rows)
        self.grid = candidates.Grid.of(bands, placed.spread, n_spares, null_shares)

        anchors, ridges, shares, distances = mixture(placed)
        squares = squared_distances(placed.model, placed.centres, anchors, ridges, *bands)
        listed = self.grid.variances[0, ..., :-1].reshape(-1, len(bands.counts))
        self.divergences = priors.divergences(listed, bands, squares, shares, distances)


def _null_shares(placed: Placed, has_null_rows: bool) -> Floats:
    if placed.bands.curvatures.all():
        return np.ones(1)
    expects_null_rows = placed.is_wide or placed.markers is not None
    shares = candidates.null_shares(expects_null_rows)
    return shares if expects_null_rows or has_null_rows else shares[:1]


def _are_null(placed: Placed, rows: Projected) -> Flags:
    """Whether each row lies along a null axis."""
    squares = rows.squares[placed.bands.curvatures == 0]
    return np.asarray((squares > candidates.FAINTEST_NULL_SQUARE).any(axis=0))


class _Listing(NamedTuple):
    """Some plans' majorants, one plan after another."""

    majorants: list[Majorant]
    ceilings: Floats
    usual_rates: tuple[float, ...]
    edges: Indices  # where each plan's start, and last where they end


@functools.lru_cache(maxsize=64)
def _listing(plans: tuple[Plan, ...]) -> _Listing:
    majorants = [majorant for plan in plans for majorant, _ in plan.majorants]
    return _Listing(
        majorants,
        np.array([[[majorant.ceiling]] for majorant in majorants]),
        tuple(plan.usual_rate for plan in plans for _ in plan.majorants),
        np.cumsum([0, *(len(plan.majorants) for plan in plans)]),
    )


def list_candidates(plans: tuple[Plan, ...], shapes: Shapes) -> tuple[Candidates, Scout]:
    listing, costs = _listing(plans), shapes.grid.costs(plans)
    listed = Candidates(
        listing.majorants,
        shapes.grid.variances,
        shapes.sizes,
        shapes.rates,
        slope_of(shapes.rates, listing.ceilings),
        shape_costs=shapes.divergences + costs,
        spare_costs=shapes.spare_costs,
        rate_costs=candidates.rate_costs(listing.usual_rates, shapes.rates),
    )
    return listed, Scout(listed, listing.edges, costs.argmin(axis=1))


def smooth_at_most(
    plans: Sequence[Plan],
    placed: Placed,
    alphas: Floats,
    team: Team,
    sample: Projected | None = None,
) -> Floats:
    """For each plan and group, the scaled metric's true mean, except with probability `alphas`."""
    sample = sample or placed.sample(ROWS_PER_PANEL)
    has_null_axis = not placed.bands.curvatures.all()
    has_null_rows = has_null_axis and bool(_are_null(placed, sample).any())
    listed, scout = list_candidates(tuple(plans), Shapes(placed, has_null_rows))
    picks, counts, sums = scout.shortlist(_grouped(placed, sample), team)

    # The sample holds all of a small group's rows, so its sums are complete.
    if (is_large := placed.sizes > ROWS_PER_PANEL).any():
        sums[is_large], unsummed = 0, counts * is_large[:, None]
        may_miss = has_null_axis and not has_null_rows
        for rows in placed.blocks():
            # A rare level's rows would give up under picks that never met one.
            if may_miss and (missed := _are_null(placed, rows) & is_large[rows.groups]).any():
                sample = sample.with_row_of(rows, int(missed.argmax()))
                return smooth_at_most(plans, placed, alphas, team, sample)
            listed.add_terms(_grouped(placed, rows), picks, unsummed, sums, team)
    return listed.solve(picks, counts, sums, alphas, team) + ROUNDING


def _grouped(placed: Placed, rows: Projected) -> GroupedRows:
    return GroupedRows(
        rows.squares, rows.spare_squares, rows.scores, rows.targets, rows.groups, len(placed.sizes)
    )
