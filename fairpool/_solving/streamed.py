"""Fits that read the rows where they lie: more passes, but nothing quadratic in the features."""

from __future__ import annotations

import math

import numpy as np

from .._arrays import Floats
from .._core import penalty as core
from .._core.search import Search
from .._core.softening import Softening
from .._core.status import Status
from .._core.stream import Stream
from .._inputs.limits import require_memory
from .._inputs.numeric import Summary
from .._inputs.samples import Samples
from .._matrices import bytes_of, is_by_column
from ..losses import Loss
from .base import Penalty, Solution
from .sampled_bound import Sample
from .working_sets import is_worth_copying, run_on_working_sets

MAX_PASSES = 10_000  # half a minute, for a few million entries
# A search that has a rival is judged after each stage, by the gains that rounding does not hide.
# Shorter stages mistake a pause for a crawl. It gets at most so many times the rival's cost.
STAGES_PER_RIVAL, SHORTEST_STAGE, LEAST_VISIBLE_GAIN, MOST_RIVALS = 6, 8, 1e-13, 2
VECTORS_HELD = 50  # by a fit, each with a number for every feature

# Without a ball, the gap assumes that no direction is flatter than this, as a share of what its
# columns alone suggest. Each factor of 20 costs a well-conditioned fit another pass.
# The first is as between two columns that agree in seven digits, as an event's start and end times
# may. Where rounding stalls the search short of that, the second judges the point that it reached.
FLATTEST = 1e-14, 1e-10
FLATTEST_IF_PENALISED = 1e-6  # a penalty settles such columns
FLATTEST_IF_ROUGH = 0.1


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
        self.samples, self.largest, self.n_threads = samples, summary.largest, n_threads
        self.targets = samples.targets[order] - target_offset
        require_memory(
            is_by_column(X) * bytes_of(X) / 8 + VECTORS_HELD * samples.n_features,
            f"Fitting {len(order):,} rows of {samples.n_features:,} features",
            "Take fewer rows or features.",
            held_bytes=bytes_of(X),
        )
        if is_by_column(X):
            X, order = np.ascontiguousarray(X[order]), np.arange(len(order))
        self.stream = Stream(
            X, self.targets, order, samples.sizes, loss.name, offsets, intercept, summary.largest
        )
        # Hashed features leave most columns empty, and each would cost a search time and memory.
        self.is_streamed = np.ones(self.stream.n_features, dtype=bool)
        is_used = (summary.largest > 0) | (offsets != 0)
        if is_worth_copying(is_used):
            self.is_streamed[: len(is_used)] = is_used
            self.stream = self.stream.of_features(self.is_streamed)

    @property
    def n_parameters(self) -> int:
        return len(self.is_streamed)

    def minimise(
        self,
        weights: Floats,
        penalty: Penalty,
        tolerance: float,
        start: Floats,
        p: float = 1.0,
        rough: bool = False,
        rival_passes: int | None = None,
    ) -> Solution:
        """Given what another solver would cost, it stops once that seems the quicker way."""
        max_passes = MAX_PASSES if rival_passes is None else rival_passes
        terms = core.Penalty(
            self._streamed(penalty.ridge), self._streamed(penalty.lasso), penalty.radius
        )
        softening, point = Softening(p, weights), self._streamed(start)

        def search_from(point: Floats, flattest: float) -> Search:
            search = Search(self.stream, softening, terms, tolerance, flattest, self.n_threads)
            search.start_at(point)
            if penalty.lasso is not None or penalty.radius < math.inf:
                run_on_working_sets(search, max_passes, rough)
            elif rival_passes is None:
                search.run(max_passes)
            else:
                _run_while_promising(search, max_passes, tolerance * flattest)
            return search

        assumed = _assumed_curvatures(penalty, rough, self.largest)
        is_plain_sum = p == 1 and penalty.ridge is None and assumed == FLATTEST
        if is_plain_sum and (sample := Sample.of(self.stream, weights)):
            search = search_from(point, sample.flattest)
            if search.status == Status.OUT_OF_PASSES:
                return self._solution(search, 0.0)  # its own bound assumed too much
            if (bound := sample.lower_bound(search, FLATTEST[0])) is not None:
                return self._solution(search, bound)
            point = search.coef
        for flattest in assumed:
            search = search_from(point, flattest)
            if search.status != Status.STALLED:
                break
            point = search.coef
        return self._solution(search, search.lower_bound)

    def _solution(self, search: Search, lower_bound: float) -> Solution:
        coef, penalty = self._in_full(search.coef), search.penalty_value
        return Solution(coef, search.risks, penalty, search.value, lower_bound, search.status)

    def target_moments(self) -> Floats:
        starts, sizes = self.samples.starts, self.samples.sizes
        means = np.add.reduceat(self.targets, starts) / sizes
        deviations = self.targets - np.repeat(means, sizes)
        return np.array([means, np.add.reduceat(deviations**2, starts) / sizes])

    def _streamed(self, values: Floats | None) -> Floats:
        return np.zeros(self.stream.n_features) if values is None else values[self.is_streamed]

    def _in_full(self, values: Floats) -> Floats:
        full = np.zeros(self.n_parameters)
        full[self.is_streamed] = values
        return full


def _run_while_promising(search: Search, rival_passes: int, final_gain: float) -> None:
    """Stop if, at their present rate, the gains would not fall that low in `rival_passes`."""
    previous, stage = math.inf, max(SHORTEST_STAGE, rival_passes // STAGES_PER_RIVAL)
    while search.passes < MOST_RIVALS * rival_passes:
        before = search.value
        search.run(stage)
        gain = before - search.value
        if search.status != Status.OUT_OF_PASSES:
            return
        if LEAST_VISIBLE_GAIN * before < min(gain, previous):
            fall = min(gain / previous, 1) ** (rival_passes / stage)
            # A ridge can close the gap long before the gains are that low.
            gap = search.value - search.lower_bound if search.lower_bound > 0 else math.inf
            if gain * fall > final_gain and gap * fall > search.tolerance:
                return
        previous = gain


def _assumed_curvatures(penalty: Penalty, rough: bool, largest: Floats) -> tuple[float, ...]:
    if rough:
        return (FLATTEST_IF_ROUGH,)
    if penalty.radius < math.inf:
        return (0.0,)
    if penalty.lasso is not None:
        return (FLATTEST_IF_PENALISED,)
    if penalty.ridge is None:
        return FLATTEST
    # A faint ridge settles less, so no more is assumed than it gives the column that it holds best.
    ridges, squares = penalty.ridge[: len(largest)], largest**2
    share = float(np.max(ridges[squares > 0] / squares[squares > 0], initial=0))
    if share >= FLATTEST_IF_PENALISED:
        return (FLATTEST_IF_PENALISED,)
    return max(share, FLATTEST[0]), FLATTEST_IF_PENALISED
