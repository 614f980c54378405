"""Fits by Newton's method on a packed copy of the rows: a few passes, but a whole Hessian."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from .._core.minimum import approach
from .._core.risks import weighted_hessian
from .._core.rows import Rows
from .._problem import Problem
from .base import Penalty, Solution
from .lasso import minimise_with_lasso
from .outer_ridge import minimise_penalised


class PackedDesign(NamedTuple):
    rows: Rows
    n_threads: int | None

    @property
    def n_parameters(self) -> int:
        return self.rows.n_features

    def minimise(
        self,
        weights: Floats,
        penalty: Penalty,
        tolerance: float,
        start: Floats,
        p: float = 1.0,
        rough: bool = False,
    ) -> Solution:
        problem = Problem(self.rows, p, weights, penalty.radius, self.n_threads)
        if penalty.lasso is None:
            return minimise_penalised(problem, penalty.ridge, tolerance, start)
        ridge = np.zeros(len(start)) if penalty.ridge is None else penalty.ridge
        return minimise_with_lasso(problem, ridge, penalty.lasso, tolerance, start)

    def approach(
        self, weights: Floats, ridge: Floats, last_gain: float, start: Floats, near: Floats | None
    ) -> Floats:
        """About the minimiser of a weighted sum with a ridge. `near` is a Hessian to start with.

        It checks no step that promises under `last_gain`, and may stop short where curvature fades.
        """
        objective = self._weighted_sum(weights).objective(penalty=ridge)
        return approach(objective, start, last_gain, self.n_threads, near)

    def hessian(self, weights: Floats, at: Floats, thinning: int = 1) -> Floats:
        objective = self._weighted_sum(weights / weights.sum()).objective()
        return weighted_hessian(objective, at, weights, self.n_threads, thinning)

    def _weighted_sum(self, weights: Floats) -> Problem:
        return Problem(self.rows, 1.0, weights, math.inf, self.n_threads)

    def target_moments(self) -> Floats:
        return self.rows.target_moments()
