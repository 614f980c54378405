"""Choosing which of the anchored bound's candidates to evaluate.

Any choice is valid, so the estimates here may be as rough as they like. A good one is narrow.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._arrays import Floats, Indices
from .candidates import Plan, rates_for
from .majorants import Majorant, Moments, row_terms, slope_of

SCOUTED_ROWS = 512  # the sample on which candidates are ranked
FINALISTS = 32  # shapes that a first look at a few rows lets through
USUAL_BUDGET = 5.0  # stands for ln(2g/δ), so that the choice does not depend on δ


class Shortlist(NamedTuple):
    """The candidates worth evaluating with one majorant. Several may share a shape."""

    majorant: Majorant
    variances: Floats  # a row for each distinct shape
    shapes: Indices  # per candidate, as are the rest
    rates: Floats
    costs: Floats  # KL + ln(1/share)

    def summed_terms(self, squares: Floats, positions: Floats) -> Floats:
        """Each candidate's sum of `T` over these rows."""
        floor, mean, variance = self.majorant.moments(positions, self.variances @ squares.T)
        moments = Moments(
            np.broadcast_to(floor, mean.shape)[self.shapes],
            mean[self.shapes],
            None if variance is None else variance[self.shapes],
        )
        return np.asarray(
            row_terms(moments, self.majorant.ceiling, self.rates[:, None]).sum(axis=1)
        )


def _rough_terms(moments: Moments, ceiling: float, rates: Floats) -> Floats:
    """An estimate of the mean row term, shapes by rates, from two typical rows a shape."""
    floor, mean, variance = moments
    average = mean.mean(axis=1, keepdims=True)
    if variance is None:
        return np.asarray(average * rates / ceiling)
    # Two values with the rows' mean, variance and skew.
    centred = mean - average
    squares = centred * centred
    spread = squares.mean(axis=1, keepdims=True) + 1e-30
    lean = (squares * centred).mean(axis=1, keepdims=True) / spread / 2
    reach = np.sqrt(lean**2 + spread)
    values = np.clip(average + lean + np.multiply.outer([-1, 1], reach), 0, ceiling)
    noise = (variance + (mean - floor) ** 2).mean(axis=1, keepdims=True)
    low, high = row_terms(Moments(values, values, noise), ceiling, rates)
    return np.asarray(low + (high - low) * (reach - lean) / (2 * reach))


def _rough_bounds(
    plan: Plan, noise: Floats, positions: Floats, rates: Floats, costs: Floats, size: int
) -> Floats:
    """Majorants by shapes by rates, as `costs` is."""
    # Single precision ranks as well, and twice as fast.
    noise, positions = (np.clip(each, -1e6, 1e6).astype(np.float32) for each in (noise, positions))
    bounds = np.empty(costs.shape)
    for k, (ceiling, moments) in enumerate(plan.majorants):
        terms = _rough_terms(moments(positions, noise), ceiling, rates)
        bounds[k] = -np.expm1(-terms - (costs[k] + USUAL_BUDGET) / size) / slope_of(rates, ceiling)
    return bounds


def shortlists(
    plan: Plan,
    variances: Floats,
    shape_costs: Floats,
    squares: Floats,
    positions: Floats,
    size: int,
) -> list[Shortlist]:
    """The most promising candidates for a group of `size` rows, judged on a sample of them."""
    rates, rate_shares = rates_for(plan, size)
    shares = np.outer(list(plan.majorants.values()), rate_shares)
    costs = shape_costs[:, None] - np.log(shares)[:, None, :]
    # A cost of several times the rows, or far above the others, cannot win.
    kept = np.flatnonzero(shape_costs <= max(min(2 * size, 1000), 3 * shape_costs.min()))
    if (step := len(positions) // 48) > 1:
        noise = variances[kept] @ squares[::step].T
        bounds = _rough_bounds(plan, noise, positions[::step], rates, costs[:, kept], size)
        kept = kept[np.argsort(bounds.min(axis=(0, 2)))[:FINALISTS]]
    noise = variances[kept] @ squares.T
    bounds = _rough_bounds(plan, noise, positions, rates, costs[:, kept], size)
    count = min(max(100_000 // size, 4), 32)
    kind, shape, rate = np.unravel_index(np.argsort(bounds, axis=None)[:count], bounds.shape)
    lists = []
    for k, majorant in enumerate(plan.majorants):
        if (own := kind == k).any():
            distinct, shapes = np.unique(kept[shape[own]], return_inverse=True)
            cost = costs[k, distinct[shapes], rate[own]]
            lists.append(Shortlist(majorant, variances[distinct], shapes, rates[rate[own]], cost))
    return lists
