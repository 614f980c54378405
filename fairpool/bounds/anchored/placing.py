"""A model and some groups' rows, in the coordinates of anchors that never saw those groups."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.labels import spread_over_runs
from ..._inputs.samples import Samples
from ..._matrices import EVERY, Matrix, Selection
from ..._score import ROUNDING, reach_of_cut
from .anchors import Anchors
from .basis import Reader
from .claims import Claim, Members
from .encoding import Encoding
from .markers import Markers, Template
from .units import units_of_groups
from .wide_basis import WideBasis

BLOCK_ROWS = 8192  # the arrays for so many then stay in cache
ANCHORS_SAMPLED_ROWS = 512
# A larger group's bound turns on rarer rows, so its sample grows with it.
FEWEST_SAMPLED, ROWS_PER_SAMPLED = 256, 16


class Projected(NamedTuple):
    """Some of the rows, group after group."""

    squares: Floats  # of their lengths: a line for each band
    spare_squares: Floats  # on the spare axes
    scores: Floats
    targets: Floats
    anchor_scores: Floats  # a line for each anchor, if a rate may be asked for
    groups: Indices  # the position of each row's group in `Placed.sizes`

    def with_row_of(self, others: Projected, row: int) -> Projected:
        """In place of the first of its group."""
        copied = Projected._make(map(np.copy, self))
        place = self.groups.searchsorted(others.groups[row])
        for own, theirs in zip(copied, others, strict=True):
            own[..., place] = theirs[..., row]
        return copied


class Placed:
    """All that the bounds on one fold read, whatever the metric. Scores are in `basis`'s units.

    `model`, `constant` and each of `centres` have a coordinate for each axis, and there may be a
    million. `bands.squares` reduces any vector made from them to a few dozen numbers.
    """

    def __init__(
        self,
        table: Samples,
        claim: Claim,
        members: Members,
        fold: tuple[Anchors, Encoding],
        template: Template | None = None,
    ) -> None:
        """`members` are some of the claim's."""
        self._table, self._claim, self._members = table, claim, members
        anchors, encoding = self._fold = fold
        self.basis = anchors.basis
        self.bands, self.constant = self.basis.bands, self.basis.constant
        self.n_anchor_rows, self._anchor_rows = len(anchors.rows.order), anchors.rows
        self.is_wide, target = isinstance(self.basis, WideBasis), self.basis.target
        self.anchors, self.spread, self.template = anchors.fitted, anchors.spread, template
        rows, self.sizes = members.rows, members.sizes
        self._rows, self._matrix = rows, encoding.table.samples.features.values

        encoded, spare_distance = encoding.of_model(claim.score)
        self._spare = encoding.spare_squares(table.features, rows)
        if template is not None:
            encoded, further = template.of_model(encoded)
            spare_distance += further
            self._spare += template.misfits(self._matrix, rows)
            self.anchors = [
                each.moved_to(template.of_anchor(each.score), self.basis) for each in self.anchors
            ]
        self.centres = np.array([anchor.centre for anchor in self.anchors])
        self.model = self.basis.of_model(encoded)
        self.spare_distance = spare_distance / target.width**2  # squared

        self._groups = np.arange(len(self.sizes)).repeat(self.sizes)
        self._scores = target.in_units(claim.scores_of(table.features, rows))
        self._targets = target.in_units(table.targets.take(rows))
        self.shares_of_spare_rows = np.zeros(len(self.sizes))
        if self._spare.any():
            self.shares_of_spare_rows = np.bincount(self._groups, self._spare > 0) / self.sizes

    def by_units(self) -> Iterator[tuple[Selection, Placed, float]]:
        """Groups in the units that suit them in columns that no anchor saw, and their share."""
        anchors, _ = self._fold
        chosen = units_of_groups(anchors, self._claim.score.coef, self._matrix, self._members)
        if not any(units.powers.any() for _, units in chosen):
            yield EVERY, self, chosen[0][1].share if chosen else 1.0
            return
        for positions, units in chosen:
            members = self._members.take(positions)
            yield np.array(positions), self._beside(units.applied_to(anchors), members), units.share

    def and_alternatives(self) -> list[Placed]:
        """The same beside each of the anchors' alternatives, which their rows alone decide."""
        anchors, _ = self._fold
        return [self, *(self._beside(each, self._members) for each in anchors.alternatives)]

    def _beside(self, anchors: Anchors, members: Members) -> Placed:
        return Placed(self._table, self._claim, members, (anchors, self._fold[1]))

    @functools.cached_property
    def markers(self) -> Markers | None:
        anchors, encoding = self._fold
        return Markers.of(anchors, encoding.spans)

    def by_template(self) -> list[Placed] | None:
        """Each group alone, with the template that its rows fit if any. None without markers."""
        if (markers := self.markers) is None:
            return None
        placed = []
        for position in range(len(self.sizes)):
            group = self._members.take([position])
            template = markers.matching(self._matrix, group.rows)
            placed.append(Placed(self._table, self._claim, group, self._fold, template))
        return placed

    def rounding_at(self, cut: float) -> float:
        """The most that rounding moves a classifier's margin, in a row where that could matter."""
        score, features = self._claim.score, self._table.features
        reach = score.cancelling_reach(features, self._rows, self._scores - cut)
        return ROUNDING * (max(reach, abs(score.intercept)) + reach_of_cut(cut))

    def anchors_own_rows(self) -> tuple[Floats, Floats]:
        """A sample of them: their squared lengths in each band, and their scores by each anchor."""
        rows = self._anchor_rows.order[:: 1 + self.n_anchor_rows // ANCHORS_SAMPLED_ROWS]
        return self._read(self._anchor_rows.features.values, np.ascontiguousarray(rows))

    def sample(self, most: int) -> Projected:
        """All the rows of a group of up to `most`, and at most so many of another, well spread."""
        if self.sizes.max() <= most:
            return self._whole
        counts = np.minimum(np.maximum(self.sizes // ROWS_PER_SAMPLED, FEWEST_SAMPLED), most)
        chosen = spread_over_runs(self.sizes, np.where(self.sizes <= most, self.sizes, counts))
        if self._is_kept:
            return Projected._make(part.take(chosen, axis=-1) for part in self._whole)
        return self._project(chosen)

    def blocks(self) -> Iterable[Projected]:
        if self._is_kept:
            return [self._whole]
        firsts = range(0, len(self._rows), BLOCK_ROWS)
        return (self._project(slice(first, first + BLOCK_ROWS)) for first in firsts)

    @property
    def _is_kept(self) -> bool:
        """Whether the rows are so few that one projection is kept for all their readers."""
        return len(self._rows) <= BLOCK_ROWS

    @functools.cached_property
    def _whole(self) -> Projected:
        return self._project(slice(None))

    def _project(self, part: slice | Indices) -> Projected:
        squares, anchor_scores = self._read(self._matrix, self._rows[part])
        spare, scores, targets = self._spare[part], self._scores[part], self._targets[part]
        return Projected(squares, spare, scores, targets, anchor_scores, self._groups[part])

    def _read(self, X: Matrix, rows: Indices) -> tuple[Floats, Floats]:
        lines, n_bands = self._reader(X, rows), len(self.bands.counts)
        return lines[:n_bands], lines[n_bands:]

    @functools.cached_property
    def _reader(self) -> Reader:
        scores = [] if self._claim.is_smooth else [anchor.score for anchor in self.anchors]
        if isinstance(self.basis, WideBasis):
            return self.basis.reader(scores)
        # At their means, the markers add least to a row's length.
        markers = None if self.template is None else self.template.columns
        return self.basis.reader(scores, self._fold[1].table.n_threads, markers)
