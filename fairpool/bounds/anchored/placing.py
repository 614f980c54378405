"""A model and a group's rows, in the coordinates of anchors that never saw that group."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ..._inputs.samples import Samples
from ..._recipe import Recipe
from ..._score import LinearScore
from .encoding import Encoding
from .fitting import Anchors

BLOCK_ROWS = 1024  # the arrays for so many then stay in cache


class Projected(NamedTuple):
    """Some of the group's rows."""

    squares: Floats  # of their lengths in each band, and last on the spare axes
    scores: Floats
    targets: Floats
    anchor_scores: Floats  # a column for each anchor

    def every(self, step: int) -> Projected:
        return Projected(*(part[::step] for part in self))


class Placed:
    """All that the bounds on one group read, whatever the metric. Scores are in `basis`'s units.

    `model`, `constant` and each of `centres` have a coordinate for each axis, and there may be a
    million. `bands.squares` reduces any vector made from them to a few dozen numbers.
    """

    def __init__(
        self,
        table: Samples,
        rows: Indices,
        score: LinearScore,
        recipes: Collection[Recipe],
        fold: tuple[Anchors, Encoding],
    ) -> None:
        anchors, self._encoding = fold
        self.basis = anchors.basis
        self.bands, self.constant = self.basis.bands, self.basis.constant
        self.n_anchor_rows, self._anchor_rows = anchors.n_rows, anchors.sample
        self.anchors = anchors.following(recipes)
        self.centres = np.array([anchor.centre for anchor in self.anchors])

        encoded, spare_distance = self._encoding.of_model(score)
        self.model = self.basis.of_model(encoded)
        self.spare_distance = spare_distance / self.basis.target_width**2  # squared

        self.size, self._rows, self._features = len(rows), rows, table.features
        self._scores = self.basis.in_units(score.of_table(table.features, rows))
        self._targets = self.basis.in_units(table.targets[rows])
        self._spare = self._encoding.spare_squares(table.features, rows)
        self.share_of_spare_rows = np.count_nonzero(self._spare) / self.size

    def anchors_own_rows(self) -> tuple[Floats, Floats]:
        """A sample of them: their squared lengths in each band, and their scores by each anchor."""
        return self.bands.squares(self._anchor_rows), self._anchor_rows @ self.centres.T

    def sample(self, most: int) -> Projected:
        return self._project(slice(None, None, -(-self.size // most)))

    def blocks(self) -> Iterator[Projected]:
        return (self._project(slice(at, at + BLOCK_ROWS)) for at in range(0, self.size, BLOCK_ROWS))

    def _project(self, part: slice) -> Projected:
        coordinates = self.basis.of_rows(self._encoding.of_rows(self._features, self._rows[part]))
        squares = np.column_stack([self.bands.squares(coordinates), self._spare[part]])
        anchor_scores = coordinates @ self.centres.T
        return Projected(squares, self._scores[part], self._targets[part], anchor_scores)
