"""Rows with a wild entry, such as a code for "missing", which must not set a column's scale."""

from __future__ import annotations

import numpy as np

from ..._arrays import Floats
from ..._core.scales import find_doubtful, middles_and_distances
from ..._inputs.samples import Samples
from ..._matrices import columns_of, dense_rows
from .others import Others

SAMPLED_ROWS, JUDGING_ROWS = 256, 32
USUAL_QUANTILE = 0.9  # of the distances from a column's median that are not 0
WILDNESS = 20  # times that quantile: 33 deviations of a normal column
# In that quantile's squares. A long tail, as of incomes, adds less variance than this, and so does
# no harm. `python bench/settings.py tails` tries it.
WILD_VARIANCE = 4.0


def without_wild_rows(others: Others) -> Samples:
    """All their rows, unless a minority's far entries make up most of a column's variance."""
    samples, summary = others.samples, others.summary
    X, order = samples.features.values, samples.order
    sample = dense_rows(X, order[:: 1 + len(order) // SAMPLED_ROWS])
    if not len(columns := find_doubtful(sample, summary, 1 - USUAL_QUANTILE, WILDNESS)):
        return samples
    low, high = summary.low[columns], summary.high[columns]
    middle, usual = _middle_and_spread(sample[:, columns])
    shares_off_middle = np.mean(sample[:, columns] != middle, axis=0)
    # A sample says nothing of a column that is nearly always the same. Most are indicators.
    (unseen,) = (np.isinf(usual) & ((low != 0) | (high != 1))).nonzero()
    for k, values in zip(unseen, columns_of(X, columns[unseen], order), strict=True):
        if len(rest := values[values != middle[k]]) > 1:
            usual[k] = np.quantile(np.abs(rest - middle[k]), USUAL_QUANTILE, method="lower")
            shares_off_middle[k] = len(rest) / len(order)
    limits = WILDNESS * usual
    (suspects,) = (np.maximum(high - middle, middle - low) > limits).nonzero()
    if len(suspects):
        harmless = WILD_VARIANCE * shares_off_middle[suspects] * usual[suspects] ** 2
        suspects = suspects[others.variances()[columns[suspects]] > harmless]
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
