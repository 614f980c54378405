"""Least squares on a few made-up rows a group, which have the moments of its real ones.

That takes one reading of the table and no copy of it. But moments square the rounding that rows
suffer, so wherever that could show, the fit is left to the real rows.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from .._arrays import Floats
from .._core.panels import SquaredRisks
from .._core.rows import repack
from .._inputs.samples import Samples
from .._runtime import serial_blas
from ..losses import SQUARED
from .base import Design, Penalty, Solution
from .packed import PackedDesign
from .quadratic import DAMPING

# A smaller table's packed copy stays in the cache, and with more made-up rows for each real one,
# their factors cost more than that copy. `python bench/speed.py fits` has cases on either side.
FEWEST_ENTRIES, ROWS_PER_MADE_UP_ROW = 2**19, 16
# An allowance for the damping and the sums' rounding: a share of a residual's square, had none of
# its terms cancelled. It is so much, and as much again for each so many rows.
ROUNDING, ROWS_PER_ROUNDING = 1e-12, 1e7
RISK_DIGITS = 1e-8  # the relative error allowed in a group's risk
# Without a ball, each column must keep this share of its curvature beside the earlier ones.
LEAST_PIVOT = 1e-7


def is_worth_condensing(samples: Samples) -> bool:
    n, d = len(samples.order), samples.n_features
    return n * d >= FEWEST_ENTRIES and n >= ROWS_PER_MADE_UP_ROW * len(samples.sizes) * (d + 2)


class CondensedDesign:
    def __init__(
        self,
        samples: Samples,
        intercept: bool,
        n_threads: int | None,
        offsets: Floats,
        target_offset: float,
        real: Callable[[], Design],
    ) -> None:
        """`real` prepares the real rows."""
        # A group's own first target, in case all of its targets are large.
        centres = samples.targets[samples.order[samples.starts]]
        roots = _roots_of_moments(samples, offsets, centres, n_threads)
        self.n_parameters, self._real = samples.n_features + intercept, functools.cache(real)
        features, ones, rests = roots[..., : self.n_parameters], roots[..., -2], roots[..., -1]
        means, shifts = np.mean(ones * rests, axis=1), centres - target_offset
        variances = np.mean((rests - means[:, None] * ones) ** 2, axis=1)
        self._moments = np.array([shifts + means, variances])
        targets = rests + shifts[:, None] * ones

        self._magnitudes = np.sqrt(np.mean(features**2, axis=1).max(axis=0))
        self._target_magnitude = math.sqrt(np.mean(targets**2, axis=1).max())
        self._target_magnitude += 2 * np.abs(shifts).max()
        self._rounding_share = ROUNDING * (1 + len(samples.order) / ROWS_PER_ROUNDING)
        sizes = np.full(len(roots), roots.shape[1])
        rows = repack(features.reshape(sizes.sum(), -1), targets.ravel(), sizes, SQUARED.name)
        self._made_up = PackedDesign(rows, n_threads)

    def minimise(
        self,
        weights: Floats,
        penalty: Penalty,
        tolerance: float,
        start: Floats,
        p: float = 1.0,
        rough: bool = False,
    ) -> Solution:
        found = self._made_up.minimise(weights, penalty, tolerance / 2, start, p, rough)
        at_found = self._rounding(np.abs(found.coef) @ self._magnitudes)
        if penalty.radius < math.inf:
            anywhere = self._rounding(penalty.radius * self._magnitudes.max())
        else:
            anywhere = at_found if self._is_well_posed(weights, penalty) else math.inf
        if anywhere <= tolerance / 4 and at_found <= RISK_DIGITS * found.risks.min():
            return found._replace(lower_bound=found.lower_bound - anywhere - at_found)
        return self._real().minimise(weights, penalty, tolerance, start, p, rough)

    def target_moments(self) -> Floats:
        return self._moments

    def _rounding(self, reach: float) -> float:
        """In any group's risk, for a score whose terms add up to `reach`."""
        return self._rounding_share * (reach + self._target_magnitude) ** 2

    def _is_well_posed(self, weights: Floats, penalty: Penalty) -> bool:
        hessian = self._made_up.hessian(weights, np.zeros(self.n_parameters))
        if penalty.ridge is not None:
            hessian += np.diag(penalty.ridge)
        pivots = _root(hessian).diagonal() ** 2
        return bool(np.all(pivots >= LEAST_PIVOT * hessian.diagonal()))


def _roots_of_moments(
    samples: Samples, offsets: Floats, centres: Floats, n_threads: int | None
) -> Floats:
    """For each group, rows with its moments of the features, 1 and the target less its centre."""
    table = samples.features.values, samples.targets, samples.order, samples.sizes
    moments = SquaredRisks(*table, offsets, centres, n_threads).moments()
    return _root(moments) * math.sqrt(moments.shape[1])


def _root(matrices: Floats) -> Floats:
    """Upper triangular. A column of zeros keeps them."""
    diagonals = np.einsum("...ii->...i", matrices)
    added = np.where(diagonals > 0, DAMPING * diagonals, 1.0)
    with serial_blas:
        lower = np.linalg.cholesky(matrices + added[..., None] * np.eye(added.shape[-1]))
    return np.asarray(lower.swapaxes(-1, -2) * (diagonals > 0)[..., None, :])
