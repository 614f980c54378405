"""Axes for the differences of nearly equal columns, such as start and end times.

The rows hardly vary along such an axis, so a model may lie very far along it. It is magnified
until the rows vary as they do along any other. `python bench/settings.py twins` tries the numbers.

What seems a twin may also be the rounding of stored numbers, along which the absent group's rows
lie far. So the plain axes keep half of the share.
"""

from __future__ import annotations

import numpy as np

from ..._arrays import Floats
from ..._inputs.samples import Samples
from ..._matrices import dense_rows
from .axes import Axes
from .scalers import Scaling

# Of the largest curvature. Below the first, an axis is a rare level's or that of twins.
FAINT_EIGENVALUE, ORDINARY_EIGENVALUE = 1e-6, 0.1
# On so many rows, a twins' axis has a median square of over this share of its curvature. That is
# about a quarter for least squares, and far less where a few rows give all the curvature.
JUDGING_ROWS, LEAST_USUAL_SQUARE = 128, 0.05
# Along a null axis, in the columns' scales. Magnifying less would magnify the axes' own rounding.
LEAST_DEVIATION = 3e-9


def twins_magnified(axes: Axes, samples: Samples, scaling: Scaling) -> Axes | None:
    """Those faint axes along which most of these rows vary. None if there are none."""
    largest = axes.curvatures[-1]
    n_null, n_faint = axes.curvatures.searchsorted([0, FAINT_EIGENVALUE * largest], "right")
    if n_faint == 0:
        return None
    order = samples.order[:: 1 + len(samples.order) // JUDGING_ROWS]
    rows = (dense_rows(samples.features.values, order) - scaling.centre) / scaling.scale

    def faint_coordinates(axes: Axes) -> Floats:
        return np.asarray(rows @ axes.of_rows[:-1, :n_faint] + axes.of_rows[-1, :n_faint])

    along, measured = faint_coordinates(axes), axes
    if np.any(np.abs(along[:, :n_null]) > LEAST_DEVIATION):
        along = faint_coordinates(measured := _with_null_axes_measured(axes, along[:, :n_null]))
    curvatures = measured.curvatures[:n_faint]
    is_usual = 2 * np.count_nonzero(along**2 > LEAST_USUAL_SQUARE * curvatures, axis=0) > len(rows)
    if not len(twins := np.flatnonzero(is_usual & (curvatures > 0))):
        return None

    magnified, factors = axes.curvatures.copy(), np.ones(len(axes.curvatures))
    magnified[twins] = ORDINARY_EIGENVALUE * largest
    factors[twins] = np.sqrt(magnified[twins] / curvatures[twins])
    parts = magnified, measured.of_rows * factors, measured.of_models / factors
    places = np.argsort(magnified, kind="stable")
    return Axes(*(each[..., places] for each in parts))


def _with_null_axes_measured(axes: Axes, along: Floats) -> Axes:
    """A Hessian squares the rows, and so rounds away twins that their singular values still show.

    `along` has some rows' coordinates on the null axes. The curvatures may no longer be sorted.
    """
    _, lengths, turn = np.linalg.svd(along / np.sqrt(len(along)))
    curvatures, of_rows, of_models = (each.copy() for each in axes)
    of_a_row = axes.curvatures @ axes.of_models[-1] ** 2  # the intercept's curvature
    curvatures[: len(lengths)] = of_a_row * lengths**2 * (lengths > LEAST_DEVIATION)
    for each in (of_rows, of_models):
        each[:, : len(turn)] = each[:, : len(turn)] @ turn.T
    return Axes(curvatures, of_rows, of_models)
