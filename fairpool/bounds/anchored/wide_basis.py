"""Coordinates for a table with too many features to give each direction its own axis.

The columns that many rows use are standardised, and turned to a few leading axes. What those leave
of a row is one band. Every other column is an axis as it stands, so a row's zeros cost nothing.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._arrays import Flags, Floats, Indices
from ..._core.entries import add_band_squares, tally_entries
from ..._core.scales import SMALLEST_SCALE, units_of
from ..._inputs.samples import Samples
from ..._matrices import EVERY, Matrix, dense_rows, row_blocks
from ..._score import LinearScore
from .axes import NULL_EIGENVALUE
from .bands import Bands
from .basis import Reader
from .outliers import tamed
from .target import Target

# `python bench/settings.py wide` shows what these numbers do to the widths.
COMMON_SHARE = 0.25  # of the rows: a column that so many use costs little more when dense
LEADING_AXES = 32
TALLIED_ROWS = 16_384  # that tell how much each rare column is used
COPIED_ROWS = 512  # that tell which are common; at most a quarter of all give the leading axes
DEVIATIONS_PER_UNIT = 3.0  # so that most entries lie in [-1, 1], as a narrow table's do
# Most columns that a sparse anchor drops, the model drops too. They need less noise, and get it
# from a unit this many times as large.
DROPPED_UNIT = 4.0
ROUNDING = 1e-12  # of a row's squared length


class CommonColumns(NamedTuple):
    """Their coordinates are those on the leading axes, and then what is left of each column."""

    columns: Indices
    centre: Floats
    scale: Floats
    axes: Floats  # orthonormal
    leading: Bands
    rest: Bands

    @classmethod
    def of(cls, X: Matrix, rows: Indices, columns: Indices, units: Floats) -> CommonColumns:
        sample = tamed(dense_rows(X, rows, columns))
        centre = sample.mean(axis=0)
        sample -= centre
        spread = np.sqrt(np.einsum("ij,ij->j", sample, sample) / len(rows))
        scale = units_of(DEVIATIONS_PER_UNIT * spread, centre - spread, centre + spread)
        scale *= units[columns]
        sample /= scale

        # Rows lie unusually far along axes that they chose, so others measure the curvatures.
        choosing, measuring = sample[::2], sample[min(1, len(rows) - 1) :: 2]
        axes = np.linalg.qr(choosing.T @ (choosing @ choosing[:LEADING_AXES].T))[0]
        along = np.mean((measuring @ axes) ** 2, axis=0)
        whole = np.einsum("ij,ij", measuring, measuring) / len(measuring)
        left = max(whole - along.sum(), NULL_EIGENVALUE * whole) / len(columns)
        order, rest = np.argsort(along), Bands(np.array([left]), np.array([len(columns)]))
        return cls(columns, centre, scale, axes[:, order], Bands.of(along[order]), rest)

    @property
    def bands(self) -> Bands:
        return Bands.joined([self.leading, self.rest])

    def of_coef(self, coef: Floats) -> tuple[Floats, float]:
        """Its coordinates, and what it adds to the score at the centre."""
        standardised = coef[self.columns] * self.scale
        along = standardised @ self.axes
        at_centre = float(coef[self.columns] @ self.centre)
        return np.append(along, standardised - self.axes @ along), at_centre

    def squares(self, rows: Matrix) -> Floats:
        columns = EVERY if len(self.columns) == rows.shape[1] else self.columns
        standardised = dense_rows(rows, EVERY, columns) - self.centre
        standardised /= self.scale
        along = self.leading.squares(standardised @ self.axes)
        whole = np.einsum("ij,ij->i", standardised, standardised)
        return np.column_stack([along, (1 + ROUNDING) * whole - along.sum(axis=1)])


class RareColumns(NamedTuple):
    """Each is divided by the usual size of its entries, and centred without being made dense."""

    columns: Indices  # the least used first
    bands: Bands
    # For every column of the table: its band, and a factor and a centre, which are 0 if not rare.
    places: Indices
    scalings: Floats
    empty_squares: Floats  # of a row of zeros

    @classmethod
    def of(cls, tallies: Floats, n_rows: int, is_rare: Flags, units: Floats) -> RareColumns:
        """From `tally_entries` of so many rows."""
        columns = np.flatnonzero(is_rare)
        counts = tallies[0, columns].astype(np.min_scalar_type(n_rows))  # short ones sort quickly
        columns = columns[np.argsort(counts, kind="stable")]
        uses, signs, logs = tallies[:, columns]
        # A wild entry hardly moves these means. An unused column takes the scale of the others.
        usual_log = logs.sum() / max(uses.sum(), 1)
        factors = np.exp2(-np.where(uses > 0, logs / np.maximum(uses, 1), usual_log))
        centres, bands = signs / n_rows, Bands.of(uses / n_rows)

        places, scalings = np.zeros(len(is_rare), np.intp), np.zeros((len(is_rare), 2))
        places[columns] = np.arange(len(bands.counts)).repeat(bands.counts)
        scalings[columns, 0], scalings[columns, 1] = factors, centres
        scalings /= units[:, None]
        empty_squares = (1 + ROUNDING) * bands.squares(scalings[columns, 1])
        return cls(columns, bands, places, scalings, empty_squares)

    def of_coef(self, coef: Floats) -> tuple[Floats, float]:
        factors, centres = self.scalings.take(self.columns, axis=0).T
        standardised = coef[self.columns] / factors
        return standardised, float(standardised @ centres)

    def squares(self, rows: Matrix) -> Floats:
        squares = np.tile(self.empty_squares, (rows.shape[0], 1))
        add_band_squares(rows, self.places, self.scalings, squares)
        return squares


class WideBasis(NamedTuple):
    """The coordinates of each kind of column, and then an intercept."""

    kinds: list[CommonColumns | RareColumns]
    bands: Bands
    target: Target

    @classmethod
    def of(cls, samples: Samples, target: Target, is_dropped: Flags) -> WideBasis:
        """`is_dropped` marks the columns that a lasso or a ball leaves out of the anchor."""
        units = np.where(is_dropped, DROPPED_UNIT, 1.0)
        X, order = samples.features.values, samples.order
        some = order[:: 1 + len(order) // COPIED_ROWS]
        is_common = tally_entries(X, some, SMALLEST_SCALE)[0] >= COMMON_SHARE * len(some)
        kinds: list[CommonColumns | RareColumns] = []
        if is_common.any():
            few = order[:: max(4, 1 + len(order) // COPIED_ROWS)]
            kinds.append(CommonColumns.of(X, few, np.flatnonzero(is_common), units))
        if not is_common.all():
            many = order[:: 1 + len(order) // TALLIED_ROWS]
            tallies = tally_entries(X, many, SMALLEST_SCALE)
            kinds.append(RareColumns.of(tallies, len(many), ~is_common, units))
        mean_squares, counts = Bands.joined([*(each.bands for each in kinds), Bands.of(np.ones(1))])
        return cls(kinds, Bands(target.usual_curvature * mean_squares, counts), target)

    @property
    def constant(self) -> Floats:
        """The model whose score is 1 in every row."""
        return np.append(np.zeros(self.bands.n_axes - 1), 1.0)

    def of_model(self, score: LinearScore) -> Floats:
        coordinates, shifts = zip(*(each.of_coef(score.coef) for each in self.kinds), strict=True)
        at_centre = score.intercept + sum(shifts) - self.target.middle
        return np.asarray(np.concatenate([*coordinates, [at_centre]]) / self.target.width)

    def squares(self, rows: Matrix) -> Floats:
        """Each row's squared length in each band."""
        parts = [each.squares(rows) for each in self.kinds]
        return np.column_stack([*parts, np.ones(rows.shape[0])])

    def reader(self, scores: Sequence[LinearScore]) -> Reader:
        def read(X: Matrix, rows: Indices) -> Floats:
            n_bands = len(self.bands.counts)
            lines = np.empty((n_bands + len(scores), len(rows)))
            for part, block in row_blocks(X, rows):
                lines[:n_bands, part] = self.squares(block).T
                for line, score in zip(lines[n_bands:], scores, strict=True):
                    line[part] = self.target.in_units(block @ score.coef + score.intercept)
            return lines

        return read
