"""From an array or some columns to one `Matrix`, in the smallest form that holds them exactly."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._arrays import Labels
from .._matrices import BLOCK_ENTRIES, Matrix
from .columns import Column
from .limits import require_memory
from .sparse import csr_of_columns, has_sparse_column

# Every later pass takes a group's rows, which is much quicker where each row lies together. So
# columns are turned into rows, a block at a time and in runs of at least this length.
FEWEST_BLOCK_ROWS = 512


def _float_type(*kinds: np.dtype) -> type:
    return np.float32 if all(np.can_cast(kind, np.float32) for kind in kinds) else np.float64


def _require_room(n_entries: int, kind: type) -> None:
    n_floats = n_entries * np.dtype(kind).itemsize / 8
    require_memory(n_floats, "X as floating-point numbers", "Take fewer rows or features.")


def matrix_of_array(array: Labels) -> Matrix:
    """Float32 and float64 are not copied."""
    kind = _float_type(array.dtype)
    if array.dtype != kind or not array.flags.forc:  # or else it has its room already
        _require_room(array.size, kind)
    return np.require(array, kind, "A")


def matrix_of_columns(n_rows: int, columns: Sequence[Column]) -> Matrix:
    """Each column is sparse, or a NumPy column of numbers. One sparse column makes all sparse."""
    if has_sparse_column(columns):
        return csr_of_columns(n_rows, columns)
    kind = _float_type(*(column.values.dtype for column in columns))
    _require_room(n_rows * len(columns), kind)
    matrix: Labels = np.empty((n_rows, len(columns)), kind)
    step = max(FEWEST_BLOCK_ROWS, BLOCK_ENTRIES // max(1, len(columns)))
    for start in range(0, n_rows if columns else 0, step):
        rows = slice(start, start + step)
        matrix[rows] = np.array([column.values[rows] for column in columns], kind).T
    return matrix
