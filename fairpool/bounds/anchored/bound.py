"""From claims about groups to their intervals, with the anchors fitted once for them all."""

from __future__ import annotations

import collections
import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..._arrays import Flags, Floats, Indices
from ..._inputs.samples import Samples
from ..._recipe import Recipe
from ..._runtime import Progress, serial_blas
from ..._score import LinearScore
from ...metrics.base import Limits, Majorised, Smooth
from ...metrics.rates import DecisionRate
from . import menu
from .boundary import Boundary
from .encoding import Encoding
from .fitting import Anchors, assign_folds, fit_anchors
from .following import Target
from .placing import Placed
from .rates import rate_at_most
from .smooth import Shapes, SmoothEnd

NEEDS = Majorised


class Claim(NamedTuple):
    """Some metrics of one model on one group, whose intervals are wanted."""

    group: int
    rows: Indices  # all of the group's; they may include rows that trained nothing
    score: LinearScore
    # The probability with which each end may fail. Each metric must count one row or more.
    alphas: Mapping[Majorised, float]
    recipe: Recipe | None = None  # how the model says that it was trained
    cut: float = 0.0  # the score at which a rate's decision changes
    upper_only: bool = False


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class AnchoredBound:
    """Holds for every linear score at once. The anchors are fitted on the rows in `training`."""

    training: Samples  # of two groups or more
    target_range: Limits | None
    n_threads: int | None
    n_layouts: int = 1  # the ways of reading the table, among which the rows may have chosen

    def intervals(self, claims: Sequence[Claim], progress: Progress) -> list[Floats]:
        """For each claim, a row `(lower, upper)` a metric. `progress` is told the share done."""
        ends = {}
        with serial_blas:
            for k, placed in self.placed(claims):
                ends[k] = self._intervals(claims[k], placed)
                progress(len(ends) / len(claims))
        return [ends[k] for k in range(len(claims))]

    def placed(self, claims: Sequence[Claim]) -> Iterator[tuple[int, Placed]]:
        """Each claim's position, and its model and rows beside anchors that never saw its group."""
        folds = assign_folds(self.training.sizes)
        members: dict[int, dict[int, list[Recipe]]] = collections.defaultdict(dict)
        for k, claim in enumerate(claims):
            members[folds[claim.group]][k] = menu.worth_fitting(claim.recipe)
        for fold, wanted in members.items():
            fitted = self.anchors_without(folds == fold, list(itertools.chain(*wanted.values())))
            for k, recipes in wanted.items():
                yield k, Placed(self.training, claims[k].rows, claims[k].score, recipes, fitted)

    def anchors_without(self, absent: Flags, recipes: Sequence[Recipe]) -> tuple[Anchors, Encoding]:
        """Of the absent groups, only the labels and the sizes are read."""
        others = self.training.keep_groups(~absent)
        encoding = Encoding.of(others, self.training.groups[absent])
        anchors = fit_anchors(
            encoding.of_samples(others, self.n_threads),
            self.training.sizes[absent],
            Target.of(self.target_range),
            recipes,
            self.n_threads,
            encoding.spans,
        )
        return anchors, encoding

    def _intervals(self, claim: Claim, placed: Placed) -> Floats:
        sides = (False,) if claim.upper_only else (False, True)
        alphas = {metric: alpha / self.n_layouts for metric, alpha in claim.alphas.items()}
        means = _scaled_means(placed, alphas, sides, claim.cut)
        ends = []
        for metric in alphas:
            low, high = metric.limits(self.target_range)
            scaled = 1 - means.get((metric, True), 1.0), means[metric, False]
            ends.append(low + (high - low) * np.array(scaled))
        return np.array(ends)


def _scaled_means(
    placed: Placed, alphas: Mapping[Majorised, float], sides: Sequence[bool], cut: float
) -> dict[tuple[Majorised, bool], float]:
    """At least the true mean of each scaled metric or its complement, from one pass."""
    smooth = [metric for metric in alphas if isinstance(metric, Smooth)]
    rates = [metric for metric in alphas if isinstance(metric, DecisionRate)]
    ends = {}
    if smooth:
        shapes = Shapes(placed)
        ends = {
            (each, side): SmoothEnd(each.plan(side), shapes) for each in smooth for side in sides
        }
    boundaries = [Boundary(placed, cut)] if rates else []
    readers: list[SmoothEnd | Boundary] = [*ends.values(), *boundaries]
    for rows in placed.blocks():
        for reader in readers:
            reader.add(rows)

    means: dict[tuple[Majorised, bool], float]
    means = {(metric, side): end.at_most(alphas[metric]) for (metric, side), end in ends.items()}
    for boundary in boundaries:
        counts = boundary.counts()
        for rate, side in itertools.product(rates, sides):
            means[rate, side] = rate_at_most(rate, side, boundary, counts, alphas[rate])
    return means
