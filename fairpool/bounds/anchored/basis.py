"""The coordinates in which a model's distance from the anchors is measured."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.panels import project
from ..._matrices import Matrix
from ..._score import LinearScore
from .axes import Axes
from .bands import Bands
from .scalers import Scaling
from .target import Target

NEAR_ZERO = 2  # in its own scale, as the centre of a column with many zeros is

# From a table and some of its rows: a line of their squared lengths for each band, and then a line
# of their values for each of some scores.
Reader: TypeAlias = "Callable[[Matrix, Indices], Floats]"


class Basis(NamedTuple):
    """Standardised features and an intercept, turned to the axes of the loss's curvature."""

    centre: Floats
    scale: Floats
    axes: Axes
    bands: Bands
    target: Target

    @classmethod
    def of(cls, scaling: Scaling, axes: Axes, target: Target) -> Basis:
        return cls(*scaling, axes, Bands.of(axes.curvatures / target.doubling), target)

    @property
    def constant(self) -> Floats:
        """The model whose score is 1 in every row."""
        return np.asarray(self.axes.of_models[-1])

    def of_model(self, score: LinearScore) -> Floats:
        """Its product with a row's coordinates is the row's score, in the target's units."""
        return np.asarray(self._form_of(score, self.scale) @ self.axes.of_models)

    def _form_of(self, score: LinearScore, scale: Floats | float) -> Floats:
        """What multiplies `(x - centre) / scale`, and then 1."""
        at_centre = score.intercept + score.coef @ self.centre - self.target.middle
        return np.asarray(np.concatenate([score.coef * scale, [at_centre]]) / self.target.width)

    def reader(
        self, scores: Sequence[LinearScore], n_threads: int | None, centred: Indices | None = None
    ) -> Reader:
        """It reads the columns `centred` as if every row were at the centre there."""
        forms = np.divide(self.axes.of_rows.T, np.concatenate([self.scale, [1.0]]), order="C")
        if scores:
            forms = np.vstack([forms, *(self._form_of(score, 1.0) for score in scores)])
        if centred is not None:
            forms[:, centred] = 0
        # A column near 0 keeps its zeros, which cost nothing. Centring it here loses no digit.
        offsets = self.centre * (np.abs(self.centre) > NEAR_ZERO * self.scale)
        forms[:, -1] += forms[:, :-1] @ (offsets - self.centre)
        return lambda X, rows: project(X, rows, offsets, forms, self.bands.counts, n_threads)
