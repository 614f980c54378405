"""Rows with a wild entry, such as a code for "missing", which must not set a column's scale."""

from __future__ import annotations

import numpy as np

from ..._arrays import Floats
from ..._inputs.numeric import Summary
from ..._inputs.samples import Samples
from ..._matrices import column_of, dense_rows

SAMPLED_ROWS, JUDGING_ROWS = 256, 32
USUAL_QUANTILE = 0.9  # of the distances from a column's median that are not 0
WILDNESS = 20  # times that quantile: 33 deviations of a normal column


def without_wild_rows(samples: Samples, summary: Summary) -> Samples:
    """`samples` itself, unless a minority of its rows has an entry far from its column's others."""
    X, order = samples.features.values, samples.order
    middle, usual = _middle_and_spread(dense_rows(X, order[:: 1 + len(order) // SAMPLED_ROWS]))
    # A sample says nothing of a column that is nearly always the same. Most are indicators.
    is_indicator = (summary.low == 0) & (summary.high == 1)
    for column in np.flatnonzero(np.isinf(usual) & (summary.high > summary.low) & ~is_indicator):
        values = column_of(X, column, order)[:, None]
        (middle[column],), (usual[column],) = _middle_and_spread(values)
    limits = WILDNESS * usual
    is_tame = np.ones(len(order), dtype=bool)
    for column in np.flatnonzero(np.maximum(summary.high - middle, middle - summary.low) > limits):
        is_tame &= np.abs(column_of(X, column, order) - middle[column]) <= limits[column]
    return samples.keep_rows(is_tame) if 0.5 < is_tame.mean() < 1 else samples


def tamed(sample: Floats) -> Floats:
    """These rows, with their wild entries cut back in place. A few of them judge what is wild."""
    middle, usual = _middle_and_spread(sample[:: 1 + len(sample) // JUDGING_ROWS])
    return np.clip(sample, middle - WILDNESS * usual, middle + WILDNESS * usual, out=sample)


def _middle_and_spread(rows: Floats) -> tuple[Floats, Floats]:
    """Each column's median and usual distance from it; infinite with under two distances."""
    middle = np.sort(rows, axis=0)[len(rows) // 2]
    distances = np.sort(np.abs(rows - middle), axis=0)
    count = np.count_nonzero(distances, axis=0)
    rank = len(rows) - count + np.floor(USUAL_QUANTILE * (count - 1)).astype(np.intp)
    return middle, np.where(count > 1, distances[rank, np.arange(len(rank))], np.inf)
