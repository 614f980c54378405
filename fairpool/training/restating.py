"""A fit's rows with some columns replaced, so that a solver gets further."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from .._arrays import Floats, Indices
from .._inputs.indicators import on_matrix
from .._inputs.limits import require_memory
from .._inputs.samples import Samples
from .._matrices import bytes_of, with_columns
from ..model import Model

# From some rows, a tolerance and perhaps a model to start at.
Refit: TypeAlias = Callable[[Samples, float, Model | None], Model]

# The columns that are replaced are held dense: at most so many, in a table's worth of entries or
# in so many as any machine can spare.
MOST_COLUMNS, SPARE_ENTRIES = 256, 2**24


def replaced(samples: Samples, columns: Indices, values: Floats, n_threads: int | None) -> Samples:
    """`values` has a row for each of those in use."""
    X = samples.features.values
    require_memory(
        2 * (X.size + values.size),
        "Fitting again beside huge entries or nearly equal columns",
        "Replace codes for missing values, and columns that nearly repeat others.",
        held_bytes=bytes_of(X),
    )
    restated = with_columns(X, samples.order, columns, values)
    return on_matrix(samples, restated, samples.features.layout, n_threads)


def leading_columns(samples: Samples, sizes: Floats, least: float) -> Indices:
    """Those whose size is `least` or more: the largest, if not all can be replaced."""
    if len(columns := np.flatnonzero(sizes >= least)) < 2:
        return columns
    room = max(max(samples.features.values.size, SPARE_ENTRIES) // len(samples.order), 2)
    return np.sort(columns[np.argsort(-sizes[columns], kind="stable")[: min(room, MOST_COLUMNS)]])
