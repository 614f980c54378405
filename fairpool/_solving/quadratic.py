"""Least squares with a ridge, from the rows' moments alone."""

from __future__ import annotations

from typing import NamedTuple

from .._arrays import Floats
from .._core.face import solve_definite

# Of the Hessian's diagonal. Equal columns can then be solved for, where rounding hides the ridge.
DAMPING = 1e-13


class Quadratic(NamedTuple):
    hessian: Floats
    slope: Floats  # at 0

    def minimum(self, ridge: Floats) -> Floats:
        """With `ridge·coef²/2` added. No entry of `ridge` is 0."""
        matrix = self.hessian.copy()
        matrix.flat[:: len(ridge) + 1] = (self.hessian.diagonal() + ridge) * (1 + DAMPING)
        return solve_definite(matrix, -self.slope)
