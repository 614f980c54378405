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
        levels = np.floor(BANDS_PER_OCTAVE * np.log2(np.maximum(curvatures, 1e-300)))
        edges = np.concatenate([[0], 1 + np.flatnonzero(levels[1:] > levels[:-1]), [len(levels)]])
        counts = edges[1:] - edges[:-1]
        return cls(np.add.reduceat(curvatures, edges[:-1]) / counts, counts)

    @classmethod
    def joined(cls, parts: list[Bands]) -> Bands:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def n_axes(self) -> int:
        return int(self.counts.sum())

    def squares(self, vectors: Floats) -> Floats:
        """The squared length in each band, of one vector or of each row of a matrix."""
        if vectors.size > vectors.shape[-1] * len(self.counts):  # a product is then quicker
            return np.square(vectors) @ self.per_axis(np.eye(len(self.counts))).T
        return np.add.reduceat(vectors**2, self.counts.cumsum() - self.counts, axis=-1)

    def per_axis(self, values: Floats) -> Floats:
        """From a value for each band, along the last dimension, to one for each axis."""
        return values.repeat(self.counts, axis=-1)
