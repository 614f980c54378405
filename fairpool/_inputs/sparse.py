"""Sparse matrices and columns, read without being made dense or changed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Floats, Indices, Labels
from .columns import Column
from .limits import require_memory

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def is_scipy_sparse(X: Any) -> bool:
    return hasattr(X, "tocsr")


def as_csr(X: Any) -> csr_array:
    """Any SciPy format in the form of a `Matrix`, on the user's own arrays where they will do."""
    from scipy import sparse

    if X.ndim != 2:
        raise ValueError(f"X must be a table of rows by features, but has shape {X.shape}.")
    if X.dtype.kind not in "biuf":
        raise TypeError(f"X holds {X.dtype} values. Convert it to real numbers.")
    require_memory(3 * X.nnz + 4 * X.shape[0], "X in compressed rows", "Take fewer rows.")
    # Floats come first, so that repeated entries add up as they do in a product.
    if X.format == "coo":
        X = sparse.coo_array((X.data.astype(float), (X.row, X.col)), X.shape)
    theirs = X.tocsr()
    # A new object, because SciPy caches its checks on the old one and trusts them ever after.
    values = np.require(theirs.data, float, ["C", "A"])
    ours = sparse.csr_array((values, theirs.indices, theirs.indptr), theirs.shape)
    try:
        ours.check_format()
    except ValueError as error:
        raise ValueError(f"X is a damaged sparse matrix: {error}. Build it again.") from None
    if not (ours.has_canonical_format and ours.data.all()):
        ours = ours.copy()
        ours.sum_duplicates()
        ours.eliminate_zeros()
    if max(ours.nnz, *ours.shape) < 2**31:  # the core reads 32-bit columns, and would copy others
        ours.indices, ours.indptr = (
            np.require(part, np.int32, ["C", "A"]) for part in (ours.indices, ours.indptr)
        )
    return ours


class _SparseColumn(Column):
    def __init__(self, n_rows: int, rows: Indices, values: Floats) -> None:
        super().__init__(values)
        self._n_rows, self._rows = n_rows, rows

    def __len__(self) -> int:
        return self._n_rows

    def __getitem__(self, rows: slice | Indices) -> Column:
        return Column(self.to_numpy()[rows])

    def to_numpy(self) -> Labels:
        column = np.zeros(self._n_rows)
        column[self._rows] = self.values
        return column

    def stored_entries(self) -> tuple[Indices, Labels]:
        return self._rows, self.values


def sparse_columns(X: Any) -> list[Column]:
    by_column = as_csr(X).tocsc()
    rows, values = (
        np.split(part, by_column.indptr[1:-1]) for part in (by_column.indices, by_column.data)
    )
    return [_SparseColumn(X.shape[0], *entries) for entries in zip(rows, values, strict=True)]


def has_sparse_column(columns: Iterable[Column]) -> bool:
    return any(column.stored_entries() is not None for column in columns)


def csr_of_columns(n_rows: int, columns: Iterable[Column]) -> csr_array:
    """Of columns of numbers, of which some are sparse."""
    from scipy import sparse

    rows, values = [], []
    for column in columns:
        if (entries := column.stored_entries()) is None:
            numbers = column.to_floats()
            entries = np.flatnonzero(numbers), numbers[numbers != 0]
        rows.append(entries[0])
        values.append(entries[1])
    starts = np.cumsum([0, *map(len, rows)])
    parts = np.concatenate(values, dtype=float), np.concatenate(rows), starts
    return as_csr(sparse.csc_array(parts, (n_rows, len(rows))))
