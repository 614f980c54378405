"""Axes of nearly equal curvature, pooled so that the bounds' work does not grow with their number.

Every covariance has one variance for all the axes of a band. So a row enters the bounds only
through its squared length in each band, and a model through its squared distances.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.shapes import band_squares, pool_axes

# A variance is then within a fifth of its axis's own, which costs only in the second order.
BANDS_PER_OCTAVE = 2


class Bands(NamedTuple):
    """A vector lists its coordinates band after band."""

    curvatures: Floats  # the mean of each band's; exactly 0 where the anchors' rows do not vary
    counts: Indices  # of axes

    @classmethod
    def of(cls, curvatures: Floats) -> Bands:
        """Of axes that are sorted by curvature."""
        return cls(*pool_axes(curvatures, BANDS_PER_OCTAVE))

    @classmethod
    def joined(cls, parts: list[Bands]) -> Bands:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def n_axes(self) -> int:
        return int(self.counts.sum())

    def squares(self, vectors: Floats) -> Floats:
        """The squared length in each band, of one vector or of each row of a matrix."""
        squares = band_squares(vectors.reshape(-1, vectors.shape[-1]), self.counts)
        return squares if vectors.ndim == 2 else squares[0]

    def per_axis(self, values: Floats) -> Floats:
        """From a value for each band, along the last dimension, to one for each axis."""
        return values.repeat(self.counts, axis=-1)
