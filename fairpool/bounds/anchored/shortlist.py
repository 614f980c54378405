"""Choosing which of the anchored bound's candidates to evaluate.

Any choice is valid, so the estimates here may be as rough as they like. A good one is narrow.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ...metrics.majorants import Majorant, Moments, Plan
from ..betting import slope_of
from .candidates import rates_for
from .placing import Projected
from .terms import row_terms

SCOUTED_ROWS = 256  # the sample on which candidates are ranked
FINALISTS = 20  # shapes that a first look at a few rows lets through
USUAL_BUDGET = 5.0  # stands for ln(1/α), so that the choice does not depend on δ


class Shortlist(NamedTuple):
    """The candidates worth evaluating with one majorant. Several may share a shape."""

    majorant: Majorant
    variances: Floats  # a row for each distinct shape
    shapes: Indices  # per candidate, as are the rest
    rates: Floats
    costs: Floats  # KL + ln(1/share)

    def summed_terms(self, rows: Projected) -> Floats:
        """Each candidate's sum of `T` over these rows."""
        noise = self.variances @ rows.squares.T
        floor, mean, variance = self.majorant.moments(rows.scores, rows.targets, noise)
        moments = Moments(
            np.broadcast_to(floor, mean.shape)[self.shapes],
            mean[self.shapes],
            variance[self.shapes],
        )
        return np.asarray(
            row_terms(moments, self.majorant.ceiling, self.rates[:, None]).sum(axis=1)
        )


def _rough_terms(moments: Moments, ceiling: float, rates: Floats) -> Floats:
    """An estimate of the mean row term, shapes by rates, from two typical rows a shape."""
    floor, mean, variance = moments
    average = mean.mean(axis=1, keepdims=True)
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
    plan: Plan, variances: Floats, rows: Projected, rates: Floats, costs: Floats, size: int
) -> Floats:
    """Majorants by shapes by rates, as `costs` is."""
    # Single precision ranks as well, and twice as fast.
    exact = rows.scores, rows.targets, variances @ rows.squares.T
    rough = [np.clip(each, -1e6, 1e6).astype(np.float32) for each in exact]
    bounds = np.empty(costs.shape)
    for k, (ceiling, moments) in enumerate(plan.majorants):
        terms = _rough_terms(moments(*rough), ceiling, rates)
        bounds[k] = -np.expm1(-terms - (costs[k] + USUAL_BUDGET) / size) / slope_of(rates, ceiling)
    return bounds


def shortlists(
    plan: Plan, variances: Floats, shape_costs: Floats, sample: Projected, size: int
) -> list[Shortlist]:
    """The most promising candidates for a cell of `size` rows, judged on a sample of them."""
    rates, rate_shares = rates_for(plan.usual_rate, size)
    shares = np.outer(list(plan.majorants.values()), rate_shares)
    costs = shape_costs[:, None] - np.log(shares)[:, None, :]
    # A cost of several times the rows, or far above the others, cannot win.
    kept = np.flatnonzero(shape_costs <= max(min(2 * size, 1000), 3 * shape_costs.min()))
    if (step := len(sample.scores) // 48) > 1:
        bounds = _rough_bounds(
            plan, variances[kept], sample.every(step), rates, costs[:, kept], size
        )
        kept = kept[np.argsort(bounds.min(axis=(0, 2)))[:FINALISTS]]
    bounds = _rough_bounds(plan, variances[kept], sample, rates, costs[:, kept], size)
    count = min(max(100_000 // size, 4), 32)
    kind, shape, rate = np.unravel_index(np.argsort(bounds, axis=None)[:count], bounds.shape)
    lists = []
    for k, majorant in enumerate(plan.majorants):
        if (own := kind == k).any():
            distinct, shapes = np.unique(kept[shape[own]], return_inverse=True)
            cost = costs[k, distinct[shapes], rate[own]]
            lists.append(Shortlist(majorant, variances[distinct], shapes, rates[rate[own]], cost))
    return lists
