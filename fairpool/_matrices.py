"""A table of numbers, dense or sparse, and the ways to read it without a whole dense copy."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ._arrays import Floats, Indices

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A float64 or float32 array of any strides, or a float64 CSR array with sorted, distinct columns
# in each row. Either has `shape`, and `size` for the entries that it stores; a CSR has no `len`.
Matrix: TypeAlias = "Floats | csr_array"
Selection: TypeAlias = "slice | Indices"

EVERY = slice(None)
# Half a megabyte of float64, so that a block is still in the cache when it is used.
BLOCK_ENTRIES = 2**16


def is_sparse(X: Matrix) -> bool:
    return not isinstance(X, np.ndarray)


def is_by_column(X: Matrix) -> bool:
    """Whether a dense row's entries lie apart, as a frame's do."""
    return isinstance(X, np.ndarray) and X.strides[1] != X.itemsize


def bytes_of(X: Matrix) -> int:
    parts = (X,) if isinstance(X, np.ndarray) else (X.data, X.indices, X.indptr)
    return sum(part.nbytes for part in parts)


def dense_rows(X: Matrix, rows: Selection = EVERY, columns: Selection = EVERY) -> Floats:
    """These rows and columns as float64. Of a float64 array, slices give a view."""
    if not isinstance(X, np.ndarray):
        part = X if rows is EVERY else X[rows]  # to SciPy, even a whole slice is a copy
        return np.asarray((part if columns is EVERY else part[:, columns]).toarray())
    if not isinstance(rows, slice) and X.flags.c_contiguous:
        # Twice as quick as indexing, unless it copies far more columns than are wanted.
        if columns is EVERY:
            return np.asarray(X.take(rows, axis=0), dtype=float)
        if not isinstance(columns, slice) and 4 * len(columns) >= X.shape[1]:
            return np.asarray(X.take(rows, axis=0).take(columns, axis=1), dtype=float)
    if isinstance(rows, slice) or isinstance(columns, slice):
        return np.asarray(X[rows, columns], dtype=float)
    return np.asarray(X[np.ix_(rows, columns)], dtype=float)


def column_of(X: Matrix, column: int | np.intp, rows: Selection = EVERY) -> Floats:
    """As float64. Of a sparse matrix, this takes a pass over the rows' entries."""
    return dense_rows(X, rows, slice(column, column + 1))[:, 0]


def columns_of(X: Matrix, columns: Indices, rows: Indices) -> Iterator[Floats]:
    """One after another, as float64. Of a sparse matrix, they all share one pass."""
    if isinstance(X, np.ndarray) or len(columns) == 0:
        return (column_of(X, column, rows) for column in columns)
    by_column = X[:, columns][rows].T.tocsr()
    return (by_column[k : k + 1].toarray()[0] for k in range(len(columns)))


def row_blocks(X: Matrix, rows: Indices | None = None) -> Iterator[tuple[slice, Matrix]]:
    """Positions among `rows`, a few at a time, and those rows in float64. Sparse stays sparse."""
    if not isinstance(X, np.ndarray):
        # SciPy's products need no temporaries, and each slice of a CSR is a slow copy.
        yield EVERY, X if rows is None else X[rows]
        return
    step = 1 + BLOCK_ENTRIES // max(1, X.shape[1])
    for start in range(0, len(X if rows is None else rows), step):
        part = slice(start, start + step)
        yield part, dense_rows(X, part if rows is None else rows[part])


def product(X: Matrix, factor: Floats, rows: Indices | None = None) -> Floats:
    """`X[rows] @ factor` in float64, for a vector or a matrix of a few columns.

    Only a matrix goes through BLAS, whose threads the caller must then hold in check.
    """
    result = np.empty((X.shape[0] if rows is None else len(rows), *factor.shape[1:]))
    for part, block in row_blocks(X, rows):
        by_einsum = factor.ndim == 1 and not is_sparse(block)
        result[part] = np.einsum("ij,j->i", block, factor) if by_einsum else block @ factor
    return result


def mapped(X: Matrix, function: Callable[[Floats], Floats]) -> Matrix:
    """`function` of each entry, in a matrix of the same form. It must take 0 to 0."""
    if isinstance(X, np.ndarray):
        return function(X)
    return type(X)((function(X.data), X.indices, X.indptr), X.shape)


def with_columns(X: Matrix, rows: Indices, columns: Indices, values: Floats) -> Matrix:
    """A float64 copy of these rows, in the same form, with `values` in those columns."""
    if isinstance(X, np.ndarray):
        copy = dense_rows(X, rows)
        copy[:, columns] = values
        return copy
    from scipy import sparse

    places = np.arange(X.shape[1])
    places[columns] = X.shape[1] + np.arange(len(columns))
    joined = sparse.csr_array(sparse.hstack([X[rows], sparse.csr_array(values)], format="csr"))
    return joined[:, places].sorted_indices()


def stacked(upper: Matrix, lower: Matrix) -> Matrix:
    """The rows of one and then of the other: sparse if either is."""
    if not (is_sparse(upper) or is_sparse(lower)):
        return np.concatenate([upper, lower])
    from scipy import sparse

    parts = [sparse.csr_array(part, dtype=float) for part in (upper, lower)]
    return sparse.csr_array(sparse.vstack(parts, format="csr"))
