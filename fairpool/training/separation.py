"""Finding the columns along which a logistic fit with no ridge or radius could improve for ever."""

from __future__ import annotations

import numpy as np

from .._arrays import Flags
from .._inputs.numeric import summarise
from .._inputs.samples import Samples
from ..model import Model
from .joint_separation import joint_separators

SCREENED_ROWS = 256  # enough to clear nearly every dense column without a pass over the rows


def separating_columns(model: Model, samples: Samples, n_threads: int | None) -> list[int] | None:
    """None unless they separate some rows and misplace none. Empty if one class is absent."""
    if model.classes is None or model.radius is not None:
        return None
    is_positive = samples.targets[samples.order] > 0
    if model.fit_intercept and (is_positive.all() or not is_positive.any()):
        return []
    if model.ridge:
        return None
    step = 1 + len(is_positive) // SCREENED_ROWS
    suspects = _lone_separators(model, samples, is_positive, step, n_threads)
    if suspects.any():
        varies = samples.summary(n_threads).spans(model.fit_intercept) > 0
        alone = varies & _lone_separators(model, samples, is_positive, 1, n_threads)
        if alone.any():
            return list(np.flatnonzero(alone).tolist())
    return joint_separators(model, samples, n_threads)


def _lone_separators(
    model: Model, samples: Samples, is_positive: Flags, step: int, n_threads: int | None
) -> Flags:
    """Columns in which, on every `step`th row, one class never exceeds the other."""
    rows, is_positive = samples.order[::step], is_positive[::step]
    positives, negatives = (
        summarise(samples.features.values, part, n_threads) if len(part) else None
        for part in (rows[is_positive], rows[~is_positive])
    )
    separates = np.zeros(samples.n_features, dtype=bool)
    for below, above in ((negatives, positives), (positives, negatives)):
        top, bottom = (
            -np.inf if below is None else below.high,
            np.inf if above is None else above.low,
        )
        separates |= top <= bottom if model.fit_intercept else (top <= 0) & (bottom >= 0)
    return separates
