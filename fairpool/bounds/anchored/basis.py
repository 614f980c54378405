"""The coordinates in which a model's distance from the anchors is measured."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.panels import project
from ..._matrices import Matrix
from ..._score import LinearScore
from .bands import Bands
from .scalers import Scaling
from .target import Target

NULL_EIGENVALUE = 1e-10  # of the largest; below it, the rows do not vary along an axis
NEAR_ZERO = 2  # in its own scale, as the centre of a column with many zeros is

# From a table and some of its rows: a line of their squared lengths for each band, and then a line
# of their values for each of some scores.
Reader: TypeAlias = "Callable[[Matrix, Indices], Floats]"


class Basis(NamedTuple):
    """Standardised features and an intercept, turned to the axes of the loss's curvature."""

    centre: Floats
    scale: Floats
    axes: Floats  # orthonormal columns, which span every row that can occur
    bands: Bands
    target: Target

    @property
    def constant(self) -> Floats:
        """The model whose score is 1 in every row."""
        return np.asarray(self.axes[-1])

    def of_model(self, score: LinearScore) -> Floats:
        """Its product with a row's coordinates is the row's score, in the target's units."""
        return np.asarray(self._form_of(score, self.scale) @ self.axes)

    def _form_of(self, score: LinearScore, scale: Floats | float) -> Floats:
        """What multiplies `(x - centre) / scale`, and then 1."""
        at_centre = score.intercept + score.coef @ self.centre - self.target.middle
        return np.asarray(np.concatenate([score.coef * scale, [at_centre]]) / self.target.width)

    def reader(
        self, scores: Sequence[LinearScore], n_threads: int | None, centred: Indices | None = None
    ) -> Reader:
        """It reads the columns `centred` as if every row were at the centre there."""
        forms = np.array([*self.axes.T, *(self._form_of(score, 1.0) for score in scores)])
        forms[: self.axes.shape[1], :-1] /= self.scale
        if centred is not None:
            forms[:, centred] = 0
        # A column near 0 keeps its zeros, which cost nothing. Centring it here loses no digit.
        offsets = self.centre * (np.abs(self.centre) > NEAR_ZERO * self.scale)
        forms[:, -1] += forms[:, :-1] @ (offsets - self.centre)
        return lambda X, rows: project(X, rows, offsets, forms, self.bands.counts, n_threads)


def principal_axes(
    hessian: Floats, scaling: Scaling, offsets: Floats, blocks: Sequence[slice]
) -> tuple[Floats, Floats]:
    """The curvatures and axes, in standardised features, of a Hessian in `X - offsets` and 1.

    The columns of each of `blocks` sum to 1 in any row, so one direction a block needs no axis.
    """
    drift = scaling.centre - offsets
    for _ in range(2):  # the columns, then the rows
        hessian[:, :-1] = (hessian[:, :-1] - hessian[:, -1:] * drift) / scaling.scale
        hessian = hessian.T
    if blocks:
        span = _span_of_rows(scaling, blocks)
        curvatures, axes = np.linalg.eigh(span.T @ hessian @ span)
        axes = span @ axes
    else:
        curvatures, axes = np.linalg.eigh(hessian)
    curvatures[curvatures <= NULL_EIGENVALUE * curvatures[-1]] = 0
    return curvatures, axes


def _span_of_rows(scaling: Scaling, blocks: Sequence[slice]) -> Floats:
    """Orthonormal columns, at right angles to the directions that change no row's score."""
    idle = np.zeros((len(scaling.scale) + 1, len(blocks)))
    for k, block in enumerate(blocks):
        idle[block, k] = scaling.scale[block]
    return np.asarray(np.linalg.qr(idle, mode="complete")[0][:, len(blocks) :])
