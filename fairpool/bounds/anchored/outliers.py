"""Rows with a wild entry, such as a code for "missing", which must not set a column's scale."""

from __future__ import annotations

import numpy as np

from ..._arrays import Floats
from ..._core.scales import find_doubtful, middles_and_distances
from ..._inputs.numeric import Summary
from ..._inputs.samples import Samples
from ..._matrices import columns_of, dense_rows

SAMPLED_ROWS, JUDGING_ROWS = 256, 32
USUAL_QUANTILE = 0.9  # of the distances from a column's median that are not 0
WILDNESS = 20  # times that quantile: 33 deviations of a normal column


def without_wild_rows(samples: Samples, summary: Summary) -> Samples:
    """`samples` itself, unless a minority of its rows has an entry far from its column's others."""
    X, order = samples.features.values, samples.order
    sample = dense_rows(X, order[:: 1 + len(order) // SAMPLED_ROWS])
    if not len(columns := find_doubtful(sample, summary, 1 - USUAL_QUANTILE, WILDNESS)):
        return samples
    low, high = summary.low[columns], summary.high[columns]
    middle, usual = _middle_and_spread(sample[:, columns])
    # A sample says nothing of a column that is nearly always the same. Most are indicators.
    (unseen,) = (np.isinf(usual) & ((low != 0) | (high != 1))).nonzero()
    for k, values in zip(unseen, columns_of(X, columns[unseen], order), strict=True):
        if len(others := values[values != middle[k]]) > 1:
            usual[k] = np.quantile(np.abs(others - middle[k]), USUAL_QUANTILE, method="lower")
    limits = WILDNESS * usual
    (suspects,) = (np.maximum(high - middle, middle - low) > limits).nonzero()
    if not len(suspects):
        return samples
    is_tame = np.ones(len(order), dtype=bool)
    for k, values in zip(suspects, columns_of(X, columns[suspects], order), strict=True):
        is_tame &= np.abs(values - middle[k]) <= limits[k]
    return samples.keep_rows(is_tame) if 0.5 < is_tame.mean() < 1 else samples


def tamed(sample: Floats) -> Floats:
    """These rows, with their wild entries cut back in place. A few of them judge what is wild."""
    middle, usual = _middle_and_spread(sample[:: 1 + len(sample) // JUDGING_ROWS])
    return np.clip(sample, middle - WILDNESS * usual, middle + WILDNESS * usual, out=sample)


def _middle_and_spread(rows: Floats) -> tuple[Floats, Floats]:
    """Each column's median and usual distance from it; infinite with under two distances."""
    found = middles_and_distances(np.sort(rows, axis=0), USUAL_QUANTILE)
    return found[0], found[1]
