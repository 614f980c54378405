"""Axes of nearly equal curvature, pooled so that the bounds' work does not grow with their number.

Every covariance has one variance for all the axes of a band. So a row enters the bounds only
through its squared length in each band, and a model through its squared distances.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices

# A variance is then within a fifth of its axis's own, which costs only in the second order.
BANDS_PER_OCTAVE = 2


class Bands(NamedTuple):
    """A vector lists its coordinates band after band."""

    curvatures: Floats  # the mean of each band's; exactly 0 where the anchors' rows do not vary
    counts: Indices  # of axes

    @classmethod
    def of(cls, curvatures: Floats) -> Bands:
        """Of axes that are sorted by curvature."""
        with np.errstate(divide="ignore"):
            levels = np.floor(BANDS_PER_OCTAVE * np.log2(curvatures))
        _, starts, counts = np.unique(levels, return_index=True, return_counts=True)
        return cls(np.add.reduceat(curvatures, starts) / counts, counts)

    @property
    def n_axes(self) -> int:
        return int(self.counts.sum())

    def squares(self, vectors: Floats) -> Floats:
        """The squared length in each band, of one vector or of each row of a matrix."""
        return np.add.reduceat(vectors**2, np.cumsum(self.counts) - self.counts, axis=-1)

    def per_axis(self, values: Floats) -> Floats:
        """From a value for each band, along the last dimension, to one for each axis."""
        return np.repeat(values, self.counts, axis=-1)
