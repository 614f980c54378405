"""The anchored bound: pay only for how far a model lies from those fitted without the group."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._arrays import Floats, Indices
from .._inputs.samples import Samples
from .._runtime import Progress, serial_blas
from ..losses import LOSSES, Metric
from .anchors import Anchors, Basis, assign_folds, fit_anchors, radius_step
from .candidates import Plan, log_sum_exp, plan_for, rates_for, shapes_for
from .certificate import Intervals
from .majorants import Majorant, Moments, row_terms, slope_of

SCOUTED_ROWS = 512  # the sample on which candidates are ranked
BLOCK_ENTRIES = 1 << 16  # of the arrays for a block of rows, which then stay in cache
USUAL_BUDGET = 5.0  # ln(2g/δ) for the ranking, so that the shortlist does not depend on δ


class Linear(NamedTuple):
    coef: Floats
    intercept: float


class Shortlist(NamedTuple):
    """The candidates worth evaluating with one majorant, an entry of each array for each."""

    majorant: Majorant
    variances: Floats
    rates: Floats
    costs: Floats  # KL + ln(1/share)


def rough_terms(moments: Moments, ceiling: float, rates: Floats) -> Floats:
    """An estimate of the mean row term, shapes by rates, from two typical rows a shape."""
    floor, mean, variance = moments
    average = mean.mean(axis=1, keepdims=True)
    if variance is None:
        return average * rates / ceiling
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


def shortlists(
    plan: Plan, anchors: Anchors, model: Linear, squares: Floats, positions: Floats, size: int
) -> list[Shortlist]:
    """Rank all candidates on a sample of the rows. Any choice is valid; a good one is narrow."""
    shapes = shapes_for(plan, anchors.basis.curvatures)
    centres, centre_shares = anchors.near(radius_step(*model))
    distances = anchors.basis.of_model(*model) - centres
    costs = shapes.divergences(distances, centre_shares) - shapes.log_shares
    # A cost of several times the rows, or far above the others, cannot win.
    hopeful = costs <= max(2 * size, 2 * costs.min())
    variances, costs = shapes.variances[hopeful], costs[hopeful]
    rates, rate_shares = rates_for(plan, size)
    noise = variances @ squares.T
    all_costs = costs[:, None] - np.log(np.outer(plan.majorant_shares, rate_shares))[:, None, :]
    bounds = np.empty(all_costs.shape)
    for k, (ceiling, moments) in enumerate(plan.majorants):
        terms = rough_terms(moments(positions, noise), ceiling, rates)
        exponent = terms + (all_costs[k] + USUAL_BUDGET) / size
        bounds[k] = -np.expm1(-exponent) / slope_of(rates, ceiling)
    count = min(max(400_000 // size, 4), 32, bounds.size - 1)
    best = np.unravel_index(np.argpartition(bounds.ravel(), count)[:count], bounds.shape)
    lists = []
    for k, majorant in enumerate(plan.majorants):
        shape, rate = best[1][best[0] == k], best[2][best[0] == k]
        if len(shape):
            lists.append(Shortlist(majorant, variances[shape], rates[rate], all_costs[k, shape, rate]))
    return lists


def risk_at_most(slopes: Floats, exponents: Floats, size: int) -> float:
    """Solve `Σ exp(size·(-ln(1 - slope·risk) - exponent)) = 1` for the risk, from above.

    Each term alone gives a bound. The sum's logarithm is convex and rising, so Newton's method
    from the best of those never steps below the root.
    """
    risk = float(np.min(-np.expm1(-exponents) / slopes))
    for _ in range(4 if risk < 1 else 0):
        logs = size * (-np.log1p(-slopes * risk) - exponents)
        excess = float(log_sum_exp(logs, axis=0))
        risk -= max(excess, 0) / float(np.exp(logs - excess) @ (size * slopes / (1 - slopes * risk)))
    return risk + 1e-12  # for the rounding of all the sums


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """The anchored bound for one metric on one table, for any models."""

    samples: Samples
    metric: Metric
    target_range: tuple[float, float] | None
    n_threads: int | None

    def __post_init__(self) -> None:
        if len(self.samples.sizes) < 2:
            raise ValueError(
                "groups holds only one group, and the anchored bound needs two groups or more: "
                "each is anchored by the others. For one group, use method='uniform' in certify."
            )

    @property
    def unit(self) -> float:
        """The metric's largest value."""
        low, high = self.target_range or (0, 1)
        return float(high - low) ** 2

    def row_losses(self, scores: Floats, targets: Floats) -> Floats:
        return np.minimum(self.metric.of_rows(scores, targets), self.unit)

    def anchored_groups(self, steps: Sequence[set[int]]) -> Iterator[tuple[int, Anchors]]:
        """Each group with its anchors, which include the radius steps listed for it."""
        folds = assign_folds(self.samples.sizes)
        loss = LOSSES["logistic" if self.target_range is None else "squared"]
        for fold in range(folds.max() + 1):
            members = np.flatnonzero(folds == fold).tolist()
            anchors = fit_anchors(
                self.samples.keep_groups(folds != fold),
                len(folds),
                loss,
                self.target_range,
                set().union(*(steps[group] for group in members)),
                self.n_threads,
            )
            yield from ((group, anchors) for group in members)

    def intervals(
        self, coef: Floats, intercept: float, delta: float, progress: Progress
    ) -> Intervals:
        model, n_groups = Linear(coef, intercept), len(self.samples.sizes)
        ends = np.empty((n_groups, 2))
        with serial_blas:
            steps = [{radius_step(*model)}] * n_groups
            for done, (group, anchors) in enumerate(self.anchored_groups(steps), start=1):
                ends[group] = self.ends(group, anchors, model, delta, (True, False))
                progress(done)
        losses = self.row_losses(self.samples.scores(*model), self.samples.targets)
        return Intervals(self.samples.group_means(losses), *ends.T, (0.0, self.unit))

    def ends(
        self, group: int, anchors: Anchors, model: Linear, delta: float, lower: Sequence[bool]
    ) -> list[float]:
        """The group's lower or upper end, for each entry of `lower`. Call under `serial_blas`."""
        rows, basis = self.samples.rows_of(group), anchors.basis
        size, budget = len(rows), math.log(2 * len(self.samples.sizes) / delta)
        scouted = self._project(rows[:: -(-size // SCOUTED_ROWS)], basis, model)
        lists = [
            shortlists(plan_for(self.metric.name, complement), anchors, model, *scouted, size)
            for complement in lower
        ]
        totals = [[np.zeros(len(each.rates)) for each in end] for end in lists]
        block = max(256, BLOCK_ENTRIES // max(len(basis.curvatures), 16))
        for first in range(0, size, block):
            squares, positions = self._project(rows[first : first + block], basis, model)
            for end, sums in zip(lists, totals, strict=True):
                for ((ceiling, moments), variances, rates, _), total in zip(end, sums, strict=True):
                    noisy = moments(positions, variances @ squares.T)
                    total += row_terms(noisy, ceiling, rates[:, None]).sum(axis=1)
        results = []
        for complement, end, sums in zip(lower, lists, totals, strict=True):
            slopes = np.concatenate([slope_of(each.rates, each.majorant.ceiling) for each in end])
            costs = np.concatenate([each.costs for each in end])
            risk = risk_at_most(slopes, (np.concatenate(sums) + costs + budget) / size, size)
            results.append(self.unit * (1 - risk if complement else risk))
        return results

    def _project(self, rows: Indices, basis: Basis, model: Linear) -> tuple[Floats, Floats]:
        """The rows' squared coordinates in the basis, and their positions under the model."""
        X, targets = self.samples.features.values[rows], self.samples.targets[rows]
        scores = X @ model.coef + model.intercept
        if self.target_range is None:
            return basis.of_rows(X) ** 2, targets * scores
        return basis.of_rows(X) ** 2, (scores - targets) / basis.target_width
