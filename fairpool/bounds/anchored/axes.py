"""Axes along which the anchors' rows are uncorrelated, when weighted by the loss's curvature."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats
from ..._core.axes import standardise, triangular_axes
from .scalers import Scaling

NULL_EIGENVALUE = 1e-12  # of the largest; below it, the rows do not vary along an axis
# If each column keeps this share of its curvature beside the later ones, Cholesky's axes give
# about the widths that eigenvectors do. From so many columns on, they take far less time.
LEAST_OWN_SHARE, FEWEST_COLUMNS = 0.3, 32
LARGEST_FACTOR = 100  # of a column in an axis; larger ones would cost the coordinates their digits


class Axes(NamedTuple):
    """A row `z` and a model `w` have the coordinates `z @ of_rows` and `w @ of_models`.

    Their product is `z @ w` for every row that can occur. The curvatures rise from axis to axis.
    """

    curvatures: Floats
    of_rows: Floats
    of_models: Floats

    @classmethod
    def of(
        cls, hessian: Floats, scaling: Scaling, offsets: Floats, blocks: Sequence[slice]
    ) -> Axes:
        """In standardised features, from a Hessian in `X - offsets` and 1, which it overwrites.

        The columns of each of `blocks` sum to 1 in any row, so one direction a block needs no axis.
        """
        standardise(hessian, scaling.centre - offsets, scaling.scale)
        if blocks:
            span = _span_of_rows(scaling, blocks)
            curvatures, axes = _eigenvectors(span.T @ hessian @ span)
            axes = span @ axes
            return cls(curvatures, axes, axes)
        # The intercept is the last column. No penalty holds it, so it must stay out of the others.
        if len(hessian) >= FEWEST_COLUMNS and (
            found := triangular_axes(hessian, LEAST_OWN_SHARE, NULL_EIGENVALUE, LARGEST_FACTOR)
        ):
            return cls(*found)
        curvatures, axes = _eigenvectors(hessian)
        return cls(curvatures, axes, axes)


def _eigenvectors(hessian: Floats) -> tuple[Floats, Floats]:
    curvatures, axes = np.linalg.eigh(hessian)
    curvatures[curvatures <= NULL_EIGENVALUE * curvatures[-1]] = 0
    return curvatures, axes


def _span_of_rows(scaling: Scaling, blocks: Sequence[slice]) -> Floats:
    """Orthonormal columns, at right angles to the directions that change no row's score."""
    idle = np.zeros((len(scaling.scale) + 1, len(blocks)))
    for k, block in enumerate(blocks):
        idle[block, k] = scaling.scale[block]
    return np.asarray(np.linalg.qr(idle, mode="complete")[0][:, len(blocks) :])
