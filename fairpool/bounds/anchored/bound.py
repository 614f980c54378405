"""From claims about groups to their intervals, with the anchors fitted once for them all."""

from __future__ import annotations

import collections
import dataclasses
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.team import Team
from ..._inputs.samples import Samples
from ..._matrices import is_by_column
from ..._recipe import Recipe
from ..._runtime import Progress, serial_blas
from ...metrics.base import Limits, Majorised, Smooth
from ...metrics.rates import DecisionRate
from . import menu
from .anchors import Anchors
from .boundary import Boundary
from .claims import Claim
from .distances import fold_loads
from .encoding import Encoding, encodings
from .fitting import fit_anchors
from .folds import MAX_FOLDS, FoldedTable, assign_folds
from .markers import TEMPLATES_SHARE
from .others import is_wide
from .placing import Placed
from .rates import rates_at_most
from .smooth import smooth_at_most
from .target import Target

NEEDS = Majorised
SPARE_COPY = 2**22  # entries, which any machine has room for
GROUPS_AT_ONCE = 256  # each takes kilobytes for its candidates, however few its rows

Alphas: TypeAlias = "Mapping[Majorised, Floats]"
# For a metric and whether it is the complement: at least each group's true mean, scaled to [0, 1].
Means: TypeAlias = "dict[tuple[Majorised, bool], Floats]"


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class AnchoredBound:
    """Holds for every linear score at once. The anchors are fitted on the rows in `training`."""

    training: Samples  # of two groups or more
    target_range: Limits | None
    n_threads: int | None
    n_layouts: int = 1  # the ways of reading the table, among which the rows may have chosen

    def intervals(self, claims: Sequence[Claim], progress: Progress) -> list[Floats]:
        """For each claim, `(lower, upper)` by metric and group. `progress` gets the share done."""
        ends: list[Floats]
        ends = [np.empty((len(each.alphas), len(each.members.groups), 2)) for each in claims]
        done, total = 0, sum(len(each.members.groups) for each in claims)
        team = Team(self.n_threads)
        with serial_blas:
            folds: Iterable[tuple[int, Indices, Placed]] = self.placed(claims)
            if self._is_small and len(claims) == 1:
                folds = list(folds)  # all fits and then all bounds, whose code stays in the cache
            for k, positions, placed in folds:
                ends[k][:, positions] = self._intervals(claims[k], positions, placed, team)
                done += len(positions)
                progress(done / total)
                del placed  # a wide table's vectors would otherwise outlast the next fold's fits
        return ends

    @property
    def _is_small(self) -> bool:
        """Whether every fold's anchors can be held at once."""
        features = self.training.features
        n_levels = sum(len(category.levels) for category in features.categories)
        n_columns = self.training.n_features + n_levels
        return MAX_FOLDS * max(features.n_rows, n_columns) * n_columns <= SPARE_COPY

    def placed(self, claims: Sequence[Claim]) -> Iterator[tuple[int, Indices, Placed]]:
        """Fold by fold, each claim's model and rows beside anchors that never saw those groups.

        With them come the claim's position, and the positions of those groups among its own.
        """
        table = self.folded(all(claim.is_smooth for claim in claims))
        parts: dict[int, dict[int, Indices]] = collections.defaultdict(dict)
        for k, claim in enumerate(claims):
            own_folds = table.folds[claim.members.groups]
            for fold in set(own_folds.tolist()):
                parts[fold][k] = np.flatnonzero(own_folds == fold)
        recipes = [menu.worth_fitting(claim.recipe) for claim in claims]
        for encoding in encodings(table, parts):
            part = parts[encoding.fold]
            fitted = self.anchors_of(encoding, [recipes[k] for k in part])
            for k, positions in part.items():
                own, claim = (fitted.pop(0), encoding), claims[k]
                for first in range(0, len(positions), GROUPS_AT_ONCE):
                    some = positions[first : first + GROUPS_AT_ONCE]
                    yield k, some, Placed(self.training, claim, claim.members.take(some), own)
            del own, encoding

    def folded(self, is_smooth: bool = False) -> FoldedTable:
        """A smooth metric loses little to a more distant anchor, so its groups may share folds."""
        table, loss = self.training, Target.of(self.target_range).loss
        # Each fold's rows are scattered over every column, and a wide fit would copy them itself.
        if is_by_column(X := table.features.values) and (X.size <= SPARE_COPY or is_wide(*X.shape)):
            table = table.by_rows()
        loads: Floats | Indices = table.sizes
        count = MAX_FOLDS
        # How many columns a category takes depends on the rows.
        if is_smooth and not table.features.categories:
            parts = fold_loads(table.sizes, table.n_features + 1)
            if (fewer := max(math.ceil(parts.sum()), 2)) < MAX_FOLDS:
                loads, count = parts, fewer
        return FoldedTable(table, assign_folds(loads, count), loss, self.n_threads, is_smooth)

    def anchors_of(self, encoding: Encoding, wishes: Sequence[Sequence[Recipe]]) -> list[Anchors]:
        """Of that fold's groups, only the labels and the sizes are read."""
        return fit_anchors(encoding.others, Target.of(self.target_range), wishes, encoding.spans)

    def _intervals(self, claim: Claim, positions: Indices, placed: Placed, team: Team) -> Floats:
        means = np.full((len(claim.alphas), len(positions), 2), np.inf)
        choices = placed.and_alternatives()
        for choice in choices:
            for alike, own, share in choice.by_units():
                share /= len(choices) * self.n_layouts
                groups = positions[alike]
                alphas = {metric: share * each[groups] for metric, each in claim.alphas.items()}
                means[:, alike] = np.fmin(means[:, alike], _means(claim, own, alphas, team))
        means[..., 0] = 1 - means[..., 0]
        limits = np.array([metric.limits(self.target_range) for metric in claim.alphas])[..., None]
        return np.asarray(limits[:, :1] + (limits[:, 1:] - limits[:, :1]) * means)


def _means(claim: Claim, placed: Placed, alphas: Alphas, team: Team) -> Floats:
    """By metric and group: at least the mean of the scaled metric's complement, and its own."""
    sides = (False,) if claim.upper_only else (False, True)
    found = _smooth_means(placed, alphas, sides, team)
    found |= _rate_means(placed, alphas, sides, claim.cut)
    means = np.empty((len(alphas), len(placed.sizes), 2))
    for own, metric in zip(means, alphas, strict=True):
        own[:, 0], own[:, 1] = found.get((metric, True), 1.0), found[metric, False]
    return means


def _smooth_means(placed: Placed, alphas: Alphas, sides: Sequence[bool], team: Team) -> Means:
    ends = [(metric, side) for metric in alphas if isinstance(metric, Smooth) for side in sides]
    if not ends:
        return {}
    table = np.array([alphas[metric] for metric, _ in ends])
    plans = [metric.plan(side) for metric, side in ends]
    return dict(zip(ends, smooth_at_most(plans, placed, table, team), strict=True))


def _rate_means(placed: Placed, alphas: Alphas, sides: Sequence[bool], cut: float) -> Means:
    ends = [(rate, side) for rate in alphas if isinstance(rate, DecisionRate) for side in sides]
    if not ends:
        return {}
    table = np.array([alphas[rate] for rate, _ in ends])
    if (groups := placed.by_template()) is None:
        return dict(zip(ends, rates_at_most(ends, Boundary(placed, cut), table), strict=True))
    means = np.empty(table.shape)
    for k, group in enumerate(groups):
        share = 1 - TEMPLATES_SHARE if group.template is None else group.template.share
        means[:, [k]] = rates_at_most(ends, Boundary(group, cut), share * table[:, [k]])
    return dict(zip(ends, means, strict=True))
