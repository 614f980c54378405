"""Fits that read the rows where they lie: more passes, but nothing quadratic in the features."""

from __future__ import annotations

import math

import numpy as np

from .._arrays import Flags, Floats
from .._core import penalty as core
from .._core.search import Search
from .._core.softening import Softening
from .._core.stream import Stream
from .._core.sweeps import curvature_moments
from .._inputs.limits import require_memory
from .._inputs.numeric import Summary
from .._inputs.samples import Samples
from .._matrices import bytes_of
from ..losses import Loss
from .base import Penalty, Solution
from .working_sets import run_on_working_sets

MAX_PASSES = 10_000  # half a minute, for a few million entries
# Without a ball, the gap assumes that no direction is flatter than this, as a share of what its
# columns alone suggest. Two columns that correlate at 0.999999 reach the first.
FLATTEST, FLATTEST_IF_ROUGH = 1e-6, 0.1
VECTORS_HELD = 50  # by a fit, each with a number for every feature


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
        X, order = samples.features.values, samples.order
        self.samples, self.n_threads = samples, n_threads
        self.targets = samples.targets[order] - target_offset
        is_by_column = isinstance(X, np.ndarray) and X.strides[1] != X.itemsize
        require_memory(
            is_by_column * bytes_of(X) / 8 + VECTORS_HELD * samples.n_features,
            f"Fitting {len(order):,} rows of {samples.n_features:,} features",
            "Take fewer rows or features.",
            held_bytes=bytes_of(X),
        )
        if is_by_column:
            X, order = np.ascontiguousarray(X[order]), np.arange(len(order))
        self.stream = Stream(
            X, self.targets, order, samples.sizes, loss.name, offsets, intercept, summary.largest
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
        max_passes: int = MAX_PASSES,
    ) -> Solution:
        ridge, lasso = (np.zeros(len(start)) if each is None else each for each in penalty[:2])
        flattest = FLATTEST_IF_ROUGH if rough else FLATTEST if penalty.radius == math.inf else 0.0
        softening = Softening(p, weights)

        def search_among(kept: Flags | None) -> Search:
            stream = self.stream if kept is None else self.stream.of_features(kept)
            among = slice(None) if kept is None else kept
            terms = core.Penalty(ridge[among], lasso[among], penalty.radius)
            return Search(stream, softening, terms, tolerance, flattest, self.n_threads)

        search = search_among(None)
        search.start_at(start)
        if penalty.lasso is None and penalty.radius == math.inf:
            search.run(max_passes)
        else:
            run_on_working_sets(search, search_among, max_passes)
        return Solution(
            search.coef,
            search.risks,
            search.penalty_value,
            search.value,
            search.lower_bound,
            search.status,
        )

    def curvatures(self, weights: Floats, at: Floats) -> Floats:
        total, means, spreads = curvature_moments(self.stream, at, weights, self.n_threads)
        return spreads + total * means**2

    def target_moments(self) -> Floats:
        starts, sizes = self.samples.starts, self.samples.sizes
        means = np.add.reduceat(self.targets, starts) / sizes
        deviations = self.targets - np.repeat(means, sizes)
        return np.array([means, np.add.reduceat(deviations**2, starts) / sizes])
