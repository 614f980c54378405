"""What the scaler in a recipe would do to the anchors' rows."""

from __future__ import annotations

import numpy as np

from ..._arrays import Indices
from ..._core.variances import column_variances
from ..._inputs.numeric import Summary
from ..._matrices import Matrix
from ..._recipe import Scaler
from .basis import SMALLEST_SCALE, Scaling

ROUNDING = 1e-12


def scaling_by(scaler: Scaler, X: Matrix, summary: Summary, rows: Indices, step: int) -> Scaling:
    """What it subtracts and divides by. `summary` is of `rows`, and every `step`th is read."""
    low, high, mean = summary
    if scaler == "none":
        return Scaling(np.zeros(len(mean)), np.ones(len(mean)))
    if scaler == "range":
        return Scaling(low, np.where(high - low > SMALLEST_SCALE, high - low, 1.0))
    sample = np.ascontiguousarray(rows[::step])
    # A sample may miss a column's rare entries, but the farthest alone gives it this variance.
    least = np.maximum(high - mean, mean - low) ** 2 / len(rows)
    variances = np.maximum(column_variances(X, sample, mean), least)
    is_indicator = (low == 0) & (high == 1)
    if is_indicator.any():
        # In [0, 1], only the ends lie a half from the middle.
        halves = np.full(len(mean), 0.5)
        is_indicator &= column_variances(X, sample, halves) > 0.25 - ROUNDING
        variances = np.where(is_indicator, mean * (1 - mean), variances)
    spreads = np.where((high > low) & (variances > SMALLEST_SCALE**2), np.sqrt(variances), 1.0)
    is_scaled = ~is_indicator | (scaler == "all")
    return Scaling(np.where(is_scaled, mean, 0.0), np.where(is_scaled, spreads, 1.0))
