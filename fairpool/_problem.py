"""From validated samples to the objects of the compiled core."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ._arrays import Floats
from ._core.minimum import Minimum, minimise
from ._core.objective import Objective
from ._core.risks import objective_values
from ._core.rows import Rows, packed_bytes
from ._inputs.limits import require_memory
from ._inputs.numeric import Summary
from ._inputs.samples import Samples
from ._matrices import bytes_of
from .losses import Loss
from .malfare import PowerMean


def pack(
    samples: Samples,
    loss: Loss,
    intercept: bool,
    n_threads: int | None,
    offsets: Floats | None = None,
    target_offset: float = 0.0,
) -> Rows:
    """The samples in the core's layout. An intercept becomes the last feature."""
    X, d, g = samples.features.values, samples.n_features + intercept, len(samples.sizes)
    if offsets is None:
        offsets = np.zeros(samples.n_features)
    require_memory(
        packed_bytes(X, samples.order, samples.sizes, offsets, intercept) / 8 + 8 * d * (d + g),
        f"Fitting {len(samples.order):,} rows of {d:,} features in {g:,} groups",
        "Take fewer rows, features or groups.",
        held_bytes=bytes_of(X),
    )
    return Rows(
        X,
        samples.targets - target_offset if target_offset else samples.targets,
        samples.order,
        samples.sizes,
        loss.name,
        offsets,
        intercept,
        n_threads,
    )


def centring_offsets(summary: Summary) -> Floats:
    """Offsets for columns far from 0, which are nearly collinear with an intercept.

    The others stay as they are, and so keep their zeros.
    """
    spread = summary.high - summary.low
    middle = summary.low + spread / 2
    return np.where(np.abs(middle) > 2 * spread, middle, 0.0)


def decrement_caution(samples: Samples, summary: Summary) -> float:
    """The factor by which a logistic fit without a radius must tighten its tolerance.

    One huge entry, such as a code for "missing", can supply nearly all of its column's curvature.
    The Newton decrement then understates the gap, until it has fallen to about the share of that
    entry which the column's small ones are.
    """
    rows = samples.order[:: 1 + len(samples.order) // 32]
    sample = samples.features.values[rows]
    if isinstance(sample, np.ndarray):
        entries, largest = sample, summary.largest
    else:
        entries, largest = sample.data, summary.largest[sample.indices]
    shares = np.abs(entries) / np.maximum(largest, 1e-300)
    return min(1.0, 1e4 * float(shares.min(where=shares > 0, initial=np.inf)))


class Problem(NamedTuple):
    """The malfare of the risks of packed rows, on a ball."""

    rows: Rows
    p: float
    weights: Floats
    radius: float
    n_threads: int | None

    @classmethod
    def build(
        cls,
        samples: Samples,
        loss: Loss,
        malfare: PowerMean,
        radius: float | None,
        intercept: bool,
        n_threads: int | None,
        offsets: Floats | None = None,
    ) -> Problem:
        weights = malfare.group_weights(samples.groups, samples.sizes)
        rows = pack(samples, loss, intercept, n_threads, offsets)
        return cls(rows, malfare.p, weights, math.inf if radius is None else radius, n_threads)

    def objective(self, shifts: Floats | None = None, penalty: Floats | None = None) -> Objective:
        if shifts is None:
            shifts = np.zeros(len(self.weights))
        return Objective(self.rows, self.p, self.weights, shifts, self.radius, penalty)

    def minimise(
        self,
        tolerance: float,
        start: Floats | None = None,
        shifts: Floats | None = None,
        penalty: Floats | None = None,
    ) -> Minimum:
        if start is None:
            start = np.zeros(self.rows.n_features)
        return minimise(self.objective(shifts, penalty), start, tolerance, self.n_threads)

    def value_at_most(self, coef: Floats, shifts: Floats | None = None) -> float:
        """The objective at `coef`, rounded up."""
        values, noise = objective_values(self.objective(shifts), coef[np.newaxis], self.n_threads)
        return float(values[0] + noise[0])

    def shift(self, group: int, amount: float) -> Floats:
        shifts = np.zeros(len(self.weights))
        shifts[group] = amount
        return shifts
