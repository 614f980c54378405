"""Least squares with a ridge, from the rows' moments alone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._arrays import Floats

# Of the Hessian's diagonal. Equal columns can then be solved for, where rounding hides the ridge.
DAMPING = 1e-13


class Quadratic(NamedTuple):
    hessian: Floats
    slope: Floats  # at 0

    def minimum(self, ridge: Floats) -> Floats:
        """With `ridge·coef²/2` added. No entry of `ridge` is 0, and BLAS is held to one thread."""
        units = 1 / np.sqrt(self.hessian.diagonal() + ridge)
        scaled = self.hessian * units * units[:, None]
        scaled.flat[:: len(units) + 1] = 1 + DAMPING
        return np.asarray(-units * np.linalg.solve(scaled, units * self.slope))
