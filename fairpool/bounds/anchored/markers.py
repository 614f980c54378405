"""Columns that say which group a row is in. A group's own shifts all of its scores alike.

No other group's rows say anything of that shift, and the group's own rows may not say which column
is its own. So the anchors' rows list the possible *templates*, and each has a share.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._arrays import Flags, Floats, Indices
from ..._matrices import Matrix, dense_rows, row_blocks
from ..._score import LinearScore
from .anchors import Anchors
from .basis import Basis

# Of a rate's part of delta, where there are markers. The rest is for rows that fit no template.
TEMPLATES_SHARE = 0.6
UNMARKED_SHARE = 0.25  # of that: the template of a group that has no column, as a first level may
MATCHING_SHARE = 0.98  # of a group's rows; the others count against every rate
JUDGING_ROWS = 256


class Template(NamedTuple):
    """What a group's rows may all hold in the markers."""

    columns: Indices
    values: Floats
    means: Floats  # of the anchors' rows
    share: float

    def of_model(self, score: LinearScore) -> tuple[LinearScore, float]:
        """Its score on rows that fit, and its squared length on the axes that the others add."""
        return self._absorbed(score, self.values), float(np.sum(score.coef[self.columns] ** 2))

    def of_anchor(self, score: LinearScore) -> LinearScore:
        """Its score for the mean of the groups that it saw."""
        return self._absorbed(score, self.means)

    def misfits(self, X: Matrix, rows: Indices) -> Floats:
        """Each row's squared distance from the template."""
        entries = (dense_rows(block, columns=self.columns) for _, block in row_blocks(X, rows))
        return np.concatenate([np.sum((each - self.values) ** 2, axis=1) for each in entries])

    def _absorbed(self, score: LinearScore, entries: Floats) -> LinearScore:
        coef = score.coef.copy()
        coef[self.columns] = 0
        return LinearScore(coef, score.intercept + float(score.coef[self.columns] @ entries))


class Markers(NamedTuple):
    """The indicators of the anchors' groups, and the columns that seem to be 0 throughout."""

    columns: Indices
    is_unused: Flags
    means: Floats

    @classmethod
    def of(cls, anchors: Anchors, blocks: Sequence[slice]) -> Markers | None:
        """None unless every one of the anchors' groups, or all but one, has an indicator."""
        rows, basis = anchors.rows, anchors.basis
        if not isinstance(basis, Basis) or len(rows.sizes) > rows.n_features + 1:
            return None
        firsts = dense_rows(rows.features.values, rows.order[rows.starts])
        counts = basis.centre * len(rows.order)
        indicates = (firsts == 1) & (np.abs(counts - rows.sizes[:, None]) < 1e-3)
        is_unused = (basis.centre == 0) & ~firsts.any(axis=0)
        is_marker = indicates.any(axis=0) | is_unused
        for block in blocks:  # a row's entries in a block must keep their sum
            is_marker[block] = is_marker[block].all()
        if not is_marker.any() or indicates[:, is_marker].any(axis=1).sum() < len(rows.sizes) - 1:
            return None
        return cls(np.flatnonzero(is_marker), is_unused[is_marker], basis.centre[is_marker])

    def templates(self) -> tuple[Floats, Floats]:
        """A row of values for each, and their shares. At most one unused column is 1."""
        values = np.vstack([np.zeros(len(self.columns)), np.eye(len(self.columns))[self.is_unused]])
        count = len(values) - 1
        shares = [UNMARKED_SHARE] + [(1 - UNMARKED_SHARE) / count] * count if count else [1.0]
        return values, TEMPLATES_SHARE * np.array(shares)

    def matching(self, X: Matrix, rows: Indices) -> Template | None:
        """The template worth evaluating on these rows. Any choice is valid."""
        sample = dense_rows(X, rows[:: 1 + len(rows) // JUDGING_ROWS], self.columns)
        values, shares = self.templates()
        best = int(np.argmax(values @ sample.mean(axis=0) > 0.5))
        fits = np.mean((sample == values[best]).all(axis=1)) >= MATCHING_SHARE
        if not fits or np.array_equal(values[best], self.means):  # the latter shifts nothing
            return None
        return Template(self.columns, values[best], self.means, float(shares[best]))
