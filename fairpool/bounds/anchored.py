"""The anchored bound: pay only for how far a model lies from those fitted without the group."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from .._arrays import Floats, Indices, linear_scores
from .._inputs.samples import Samples
from .._runtime import Progress, serial_blas
from ..losses import LOSSES, Metric
from .anchors import Anchors, Basis, assign_folds, fit_anchors, radius_step
from .candidates import (
    divergences,
    log_sum_exp,
    plan_for,
    posterior_variances,
    shape_shares,
)
from .certificate import Intervals
from .majorants import slope_of
from .shortlist import SCOUTED_ROWS, shortlists

BLOCK_ENTRIES = 1 << 16  # of the arrays for a block of rows, which then stay in cache


class Linear(NamedTuple):
    coef: Floats
    intercept: float

    def scores(self, X: Floats) -> Floats:
        return linear_scores(X, *self)


def risk_at_most(slopes: Floats, exponents: Floats, size: int) -> float:
    """Solve `Σ exp(size·(-ln(1 - slope·risk) - exponent)) = 1` for the risk, from above.

    Each term alone gives a bound. The sum's logarithm is convex and rising, so Newton's method
    from the best of those never steps below the root.
    """
    risk = float(np.min(-np.expm1(-exponents) / slopes))
    for _ in range(4 if risk < 1 else 0):
        logs = size * (-np.log1p(-slopes * risk) - exponents)
        excess = float(log_sum_exp(logs, axis=0))
        risk -= max(excess, 0) / float(
            np.exp(logs - excess) @ (size * slopes / (1 - slopes * risk))
        )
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
        return Intervals(self.samples.group_means(losses), ends[:, 0], ends[:, 1], (0.0, self.unit))

    def ends(
        self, group: int, anchors: Anchors, model: Linear, delta: float, lower: Sequence[bool]
    ) -> list[float]:
        """The group's lower or upper end, for each entry of `lower`. Call under `serial_blas`."""
        rows, basis = self.samples.rows_of(group), anchors.basis
        size, budget = len(rows), math.log(2 * len(self.samples.sizes) / delta)
        scouted = self._project(rows[:: -(-size // SCOUTED_ROWS)], basis, model)
        variances = posterior_variances(basis.curvatures)
        centres, centre_shares = anchors.near(radius_step(*model))
        distances = basis.of_model(*model) - centres
        divergence = divergences(variances, basis.curvatures, distances, centre_shares)
        lists = []
        for plan in (plan_for(self.metric.name, complement) for complement in lower):
            costs = divergence - np.log(shape_shares(plan, basis.curvatures))
            lists.append(shortlists(plan, variances, costs, *scouted, size))
        totals = [[np.zeros(len(each.rates)) for each in end] for end in lists]
        block = max(256, BLOCK_ENTRIES // max(len(basis.curvatures), 32))
        for first in range(0, size, block):
            projected = self._project(rows[first : first + block], basis, model)
            for each, total in zip(chain(*lists), chain(*totals), strict=True):
                total += each.summed_terms(*projected)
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
        scores = model.scores(X)
        if self.target_range is None:
            return basis.of_rows(X) ** 2, targets * scores
        return basis.of_rows(X) ** 2, (scores - targets) / basis.target_width
