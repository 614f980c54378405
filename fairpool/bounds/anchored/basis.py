"""The coordinates in which a model's distance from the anchors is measured."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats
from ..._inputs.numeric import Summary
from ..._inputs.samples import Samples
from ..._matrices import Matrix, dense_rows
from ..._score import LinearScore
from .bands import Bands
from .target import Target

NULL_EIGENVALUE = 1e-10  # of the largest; below it, the rows do not vary along an axis
SMALLEST_SCALE = 1e-20  # a column that varies less counts as constant
SCALING_ROWS, FEWEST_TO_SCALE_BY = 1024, 8  # a sample, and its entries off a column's usual end


class Scaling(NamedTuple):
    """What brings each feature's usual values into `[-1, 1]` on the anchors' rows."""

    centre: Floats
    scale: Floats

    @classmethod
    def of(cls, samples: Samples, summary: Summary) -> Scaling:
        constant = summary.high == summary.low
        centre = np.where(constant, summary.low, summary.mean)
        sample = dense_rows(
            samples.features.values, samples.order[:: 1 + len(samples.order) // SCALING_ROWS]
        )
        reach = np.maximum(summary.high - centre, centre - summary.low)
        scale = np.minimum(reach, _usual_reach(sample, summary))
        return cls(centre, np.where(constant | (scale < SMALLEST_SCALE), 1.0, scale))


def _usual_reach(sample: Floats, summary: Summary) -> Floats:
    """Two deviations of a dense column, and about the size of the entries of one that is mostly 0.

    A long tail would make the usual values look small, and so their coefficient look large.
    """
    columns = np.ascontiguousarray(sample.T)  # NumPy is slow to sum down short rows
    at_ends = [(columns == end[:, None]).sum(axis=1) for end in (summary.low, summary.high)]
    n_others = len(sample) - np.maximum(*at_ends)
    reach = columns.std(axis=1) * (1 + np.sqrt(len(sample) / np.maximum(n_others, 1)))
    return np.where((n_others >= FEWEST_TO_SCALE_BY) & (reach > SMALLEST_SCALE), reach, np.inf)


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

    def of_rows(self, X: Floats) -> Floats:
        coordinates = (X - self.centre) @ (self.axes[:-1] / self.scale[:, None])
        coordinates += self.axes[-1]
        return np.asarray(coordinates)

    def of_model(self, score: LinearScore) -> Floats:
        """Such that `of_rows(X) @ of_model(score)` is `target.in_units(score.of(X))`."""
        at_centre = score.intercept + score.coef @ self.centre - self.target.middle
        return np.append(score.coef * self.scale, at_centre) @ self.axes / self.target.width

    def squares(self, rows: Matrix) -> Floats:
        """Each row's squared length in each band."""
        return self.bands.squares(self.of_rows(dense_rows(rows)))


def principal_axes(
    hessian: Floats, scaling: Scaling, offsets: Floats, blocks: Sequence[slice]
) -> tuple[Floats, Floats]:
    """The curvatures and axes, in standardised features, of a Hessian in `X - offsets` and 1.

    The columns of each of `blocks` sum to 1 in any row, so one direction a block needs no axis.
    """
    drift = scaling.centre - offsets
    for _ in range(2):  # the columns, then the rows
        hessian[:, :-1] = (hessian[:, :-1] - np.outer(hessian[:, -1], drift)) / scaling.scale
        hessian = hessian.T
    if blocks:
        span = _span_of_rows(scaling, blocks)
        curvatures, axes = np.linalg.eigh(span.T @ hessian @ span)
        axes = span @ axes
    else:
        curvatures, axes = np.linalg.eigh(hessian)
    return np.where(curvatures > NULL_EIGENVALUE * curvatures[-1], curvatures, 0.0), axes


def _span_of_rows(scaling: Scaling, blocks: Sequence[slice]) -> Floats:
    """Orthonormal columns, at right angles to the directions that change no row's score."""
    idle = np.zeros((len(scaling.scale) + 1, len(blocks)))
    for k, block in enumerate(blocks):
        idle[block, k] = scaling.scale[block]
    return np.asarray(np.linalg.qr(idle, mode="complete")[0][:, len(blocks) :])
