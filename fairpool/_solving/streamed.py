"""Fits that read the rows where they lie: more passes, but nothing quadratic in the features."""

from __future__ import annotations

import math

import numpy as np

from .._arrays import Floats
from .._core import penalty as core
from .._core.softening import Softening
from .._core.stream import Stream
from .._core.sweeps import curvature_moments
from .._core.wide_minimum import DEFAULT_MAX_PASSES, minimise_wide
from .._inputs.numeric import Summary
from .._inputs.samples import Samples
from ..losses import Loss
from .base import Penalty, Solution

# Without a ball, the gap assumes that no direction is flatter than this, as a share of what its
# columns alone suggest. Two columns that correlate at 0.999999 reach the first.
FLATTEST, FLATTEST_IF_ROUGH = 1e-6, 0.1


class StreamedDesign:
    def __init__(
        self,
        samples: Samples,
        summary: Summary,
        loss: Loss,
        intercept: bool,
        n_threads: int | None,
        offsets: Floats,
        target_offset: float,
    ) -> None:
        X, targets, order = samples.features.values, samples.targets - target_offset, samples.order
        if isinstance(X, np.ndarray) and X.strides[1] != X.itemsize:
            X, targets, order = (
                np.ascontiguousarray(X[order]),
                targets[order],
                np.arange(len(order)),
            )
        self.samples, self.target_offset, self.n_threads = samples, target_offset, n_threads
        self.stream = Stream(
            X, targets, order, samples.sizes, loss.name, offsets, intercept, summary.largest
        )

    @property
    def n_parameters(self) -> int:
        return self.stream.n_features

    def minimise(
        self,
        weights: Floats,
        penalty: Penalty,
        tolerance: float,
        start: Floats,
        p: float = 1.0,
        rough: bool = False,
        max_passes: int = DEFAULT_MAX_PASSES,
    ) -> Solution:
        ridge, lasso = (np.zeros(len(start)) if each is None else each for each in penalty[:2])
        flattest = FLATTEST_IF_ROUGH if rough else FLATTEST if penalty.radius == math.inf else 0.0
        found = minimise_wide(
            self.stream,
            Softening(p, weights),
            core.Penalty(ridge, lasso, penalty.radius),
            start,
            tolerance,
            flattest,
            self.n_threads,
            min(max_passes, DEFAULT_MAX_PASSES),
        )
        return Solution(
            found.coef, found.risks, found.penalty, found.value, found.lower_bound, found.status
        )

    def curvatures(self, weights: Floats, at: Floats) -> Floats:
        total, means, spreads = curvature_moments(self.stream, at, weights, self.n_threads)
        return spreads + total * means**2

    def target_moments(self) -> Floats:
        samples = self.samples
        means = samples.group_means(samples.targets)
        deviations = samples.targets[samples.order] - np.repeat(means, samples.sizes)
        variances = np.add.reduceat(deviations**2, samples.starts) / samples.sizes
        return np.array([means - self.target_offset, variances])
