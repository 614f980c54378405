"""From claims about cells to their intervals, with the anchors fitted once for them all."""

from __future__ import annotations

import collections
import dataclasses
import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ..._inputs.samples import Samples
from ..._runtime import Progress, serial_blas
from ..._score import LinearScore
from ...metrics.base import Limits, Majorised
from ..betting import mean_at_most, slope_of
from .candidates import divergences, posterior_variances, shape_shares, spare_choices
from .encoding import Encoding
from .fitting import Anchors, assign_folds, fit_anchors, radius_step
from .shortlist import SCOUTED_ROWS, Projected, shortlists

NEEDS = Majorised
BLOCK_ENTRIES = 1 << 16  # of the arrays for a block of rows, which then stay in cache


class Claim(NamedTuple):
    """One metric of one model on one cell, whose interval is wanted."""

    group: int
    rows: Indices  # the cell's, at least one; they may include rows that trained nothing
    metric: Majorised
    score: LinearScore
    alpha: float  # the probability with which each end may fail
    cut: float = 0.0  # the score at which a rate's decision changes
    upper_only: bool = False


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class AnchoredBound:
    """Holds for every linear score at once. The anchors are fitted on the rows in `training`."""

    training: Samples  # of two groups or more
    target_range: Limits | None
    n_threads: int | None
    n_layouts: int = 1  # the ways of reading the table, among which the rows may have chosen

    def intervals(self, claims: Sequence[Claim], progress: Progress) -> Floats:
        """A row `(lower, upper)` for each claim. `progress` is told the share that is done."""
        ends = np.empty((len(claims), 2))
        with serial_blas:
            for done, (k, anchors, encoding) in enumerate(self.with_anchors(claims), start=1):
                claim = claims[k]._replace(alpha=claims[k].alpha / self.n_layouts)
                ends[k] = self._interval(claim, anchors, encoding)
                progress(done / len(claims))
        return ends

    def with_anchors(self, claims: Sequence[Claim]) -> Iterator[tuple[int, Anchors, Encoding]]:
        """Each claim's position, with anchors and their columns, which never saw its group."""
        folds = assign_folds(self.training.sizes)
        members = collections.defaultdict(list)
        for k, claim in enumerate(claims):
            members[folds[claim.group]].append(k)
        for fold, positions in members.items():
            others = self.training.keep_groups(folds != fold)
            encoding = Encoding.of(others, self.training.groups[folds == fold])
            anchors = fit_anchors(
                encoding.of_samples(others, self.n_threads),
                len(folds),
                self.target_range,
                {radius_step(claims[k].score) for k in positions},
                self.n_threads,
                encoding.spans,
            )
            yield from ((k, anchors, encoding) for k in positions)

    def _interval(self, claim: Claim, anchors: Anchors, encoding: Encoding) -> Floats:
        basis, size, score = anchors.basis, len(claim.rows), claim.score.less(claim.cut)
        features = self.training.features
        scores, spare = (
            score.of_table(features, claim.rows),
            encoding.spare_squares(features, claim.rows),
        )

        def project(part: slice) -> Projected:
            rows = claim.rows[part]
            squares = basis.of_rows(encoding.of_rows(features, rows)) ** 2
            in_units = map(basis.in_units, (scores[part], self.training.targets[rows]))
            return Projected(np.column_stack([squares, spare[part]]), *in_units)

        scouted = project(slice(None, None, -(-size // SCOUTED_ROWS)))
        encoded, spare_distance = encoding.of_model(score)
        variances = posterior_variances(basis.curvatures)
        centres, centre_shares = anchors.near(radius_step(claim.score))
        distances = basis.of_model(encoded) - centres
        divergence = divergences(variances, basis.curvatures, distances, centre_shares)
        spare_variances, spare_costs = spare_choices(
            spare_distance / basis.target_width**2, np.count_nonzero(spare) / size
        )
        shapes = np.column_stack(
            [np.tile(variances, (len(spare_costs), 1)), np.repeat(spare_variances, len(variances))]
        )
        lists = []
        for complement in (False,) if claim.upper_only else (False, True):
            plan = claim.metric.plan(complement)
            costs = divergence - np.log(shape_shares(plan, basis.curvatures))
            costs = np.add.outer(spare_costs, costs).ravel()
            lists.append(shortlists(plan, shapes, costs, scouted, size))

        totals = [[np.zeros(len(each.rates)) for each in end] for end in lists]
        block = max(256, BLOCK_ENTRIES // max(len(basis.curvatures), 32))
        for first in range(0, size, block):
            projected = project(slice(first, first + block))
            for each, total in zip(chain(*lists), chain(*totals), strict=True):
                total += each.summed_terms(projected)

        means = np.ones(2)  # of the scaled metric, and of its complement
        for k, (end, sums) in enumerate(zip(lists, totals, strict=True)):
            slopes = np.concatenate([slope_of(each.rates, each.majorant.ceiling) for each in end])
            costs = np.concatenate([each.costs for each in end]) - math.log(claim.alpha)
            exponents = (np.concatenate(sums) + costs) / size
            (means[k],) = mean_at_most(slopes[None], exponents[None], np.array([size]))
        low, high = claim.metric.limits(self.target_range)
        return np.asarray(low + (high - low) * np.array([1 - means[1], means[0]]))
