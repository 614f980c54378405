"""Any table's rows as 64-bit hashes, which are equal where the values are, in any container."""

from __future__ import annotations

import copy
import hashlib
import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .._arrays import Floats, Indices, Labels
from .._core.copies import add_columns, hash_sparse_rows
from .._matrices import BLOCK_ENTRIES, Matrix, dense_rows
from .coding import tidied
from .columns import Column, blocks, is_missing, library_column
from .frames import as_frame, frame_columns
from .limits import MAX_MAGNITUDE
from .numeric import as_array
from .sparse import as_csr, csr_of_columns, has_sparse_column, is_scipy_sparse

if TYPE_CHECKING:
    from numpy.typing import NDArray

Hashes: TypeAlias = "NDArray[np.uint64]"
Rows: TypeAlias = "slice | Indices"

# Enough rows to tell a column's granularity, and enough of a sparse matrix's fullest columns.
_SAMPLED_ROWS = 512
_SAMPLED_SPARSE_COLUMNS = 64
# From so many columns on, a hash for each row is small beside the table, and slow to compute twice.
_COLUMNS_WORTH_KEEPING = 4


def _as_number(item: Any) -> float:
    """A number as itself, and anything else as a hash that lies beyond every feature."""
    if isinstance(item, np.ndarray):
        item = item.tolist()
    if is_missing(item):
        return math.nan
    if isinstance(item, numbers.Real | Decimal | np.bool_):
        return float(item)
    digest = hashlib.blake2b(str(item).encode(errors="surrogatepass"), digest_size=6).digest()
    return MAX_MAGNITUDE * (2 + int.from_bytes(digest, "little"))


def labels_as_numbers(labels: Labels) -> Floats:
    if labels.dtype.kind in "biuf":
        return labels.astype(float)
    return np.fromiter(map(_as_number, tidied(labels).tolist()), float, len(labels))


def _column_as_numbers(column: Column) -> Floats:
    if column.holds_numbers():
        return column.to_floats()
    try:
        levels, positions = column.factorise()
    except (TypeError, NotImplementedError):  # cells that cannot be hashed, such as lists
        return labels_as_numbers(column.to_numpy())
    return labels_as_numbers(levels)[positions]


def with_column(hashes: Hashes, values: Labels, column: int) -> Hashes:
    """The hashes that the rows would have with one more column, at an unused position."""
    hashes = hashes.copy()
    add_columns(hashes, np.require(values, float, "A")[:, np.newaxis], column)
    return hashes


def hash_matrix(values: Labels, in_single_precision: bool = False) -> Hashes:
    hashes = np.zeros(len(values), dtype=np.uint64)
    step = 1 + BLOCK_ENTRIES // max(1, values.shape[1])
    for start in range(0, len(values), step):
        rows = slice(start, start + step)
        add_columns(hashes[rows], _as_hashed(values[rows], in_single_precision), 0)
    return hashes


def _as_hashed(values: Labels, in_single_precision: bool) -> Floats:
    if not in_single_precision:
        return np.require(values, float, "A")
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(float)


class Contents(ABC):
    """Features, or a column of predictions."""

    n_rows: int
    n_columns: int
    _is_rounded = False
    _kept: Hashes | None = None

    @abstractmethod
    def numbers(self, rows: Rows, columns: Sequence[int]) -> Floats: ...

    @abstractmethod
    def _hashes(self, rows: Rows) -> Hashes: ...

    def hashes(self, rows: Rows) -> Hashes:
        if self.n_columns < _COLUMNS_WORTH_KEEPING:
            return self._hashes(rows)
        if self._kept is None:
            self._kept = np.concatenate([self._hashes(block) for block in blocks(self.n_rows)])
        return self._kept[rows]

    def rounded(self) -> Contents:
        """The same rows, hashed as if they had been stored in single precision."""
        rounded = copy.copy(self)
        rounded._is_rounded, rounded._kept = True, None
        return rounded

    def _sampled_columns(self) -> list[int]:
        return list(range(self.n_columns))

    @cached_property
    def distinct_shares(self) -> dict[int, float]:
        """Each column's distinct numbers, as a share of a sample of rows. Text counts as none."""
        size, columns = min(self.n_rows, _SAMPLED_ROWS), self._sampled_columns()
        sample = np.sort(self.numbers(np.arange(size) * self.n_rows // size, columns), axis=0)
        is_new = np.abs(sample) <= MAX_MAGNITUDE
        is_new[1:] &= sample[1:] != sample[:-1]
        return dict(zip(columns, (is_new.sum(axis=0) / size).tolist(), strict=True))


class _Matrix(Contents):
    def __init__(self, values: Labels | Matrix) -> None:
        self._values = values
        self.n_rows, self.n_columns = values.shape

    def numbers(self, rows: Rows, columns: Sequence[int]) -> Floats:
        return dense_rows(self._values, rows, np.asarray(columns))

    def _hashes(self, rows: Rows) -> Hashes:
        return hash_matrix(self._values[rows], self._is_rounded)


class _SparseMatrix(_Matrix):
    _values: Any

    def _sampled_columns(self) -> list[int]:
        columns, entries = np.unique(self._values[:_SAMPLED_ROWS].indices, return_counts=True)
        fullest = columns[np.argsort(-entries, kind="stable")[:_SAMPLED_SPARSE_COLUMNS]]
        return sorted(fullest.tolist()) or [0]

    def _hashes(self, rows: Rows) -> Hashes:
        X = self._values
        starts, ends = (part[rows].astype(np.intp) for part in (X.indptr[:-1], X.indptr[1:]))
        columns = X.indices.astype(np.int32, copy=False)
        return hash_sparse_rows(X.data, columns, starts, ends, self._is_rounded)


class _Columns(Contents):
    def __init__(self, columns: list[Column]) -> None:
        self._columns = columns
        self.n_rows, self.n_columns = len(columns[0]), len(columns)

    def numbers(self, rows: Rows, columns: Sequence[int]) -> Floats:
        return np.array([_column_as_numbers(self._columns[k][rows]) for k in columns]).T

    def _hashes(self, rows: Rows) -> Hashes:
        hashes = np.zeros(len(self._columns[0][rows]), dtype=np.uint64)
        for k, column in enumerate(self._columns):
            values = _as_hashed(_column_as_numbers(column[rows]), self._is_rounded)
            add_columns(hashes, values[:, np.newaxis], k)
        return hashes


def _of_frame(columns: list[Column]) -> Contents:
    if not has_sparse_column(columns):
        return _Columns(columns)
    numeric = (
        each if each.holds_numbers() else Column(_column_as_numbers(each)) for each in columns
    )
    return _SparseMatrix(csr_of_columns(len(columns[0]), numeric))


def as_contents(X: Any) -> Contents:
    if isinstance(X, Contents):
        return X
    if is_scipy_sparse(X):
        return _SparseMatrix(as_csr(X))
    if (column := library_column(X)) is not None:
        return _Columns([column])
    if (frame := as_frame(X, "X")) is not None:
        return _of_frame(frame_columns(frame))
    array = as_array(X, "X")
    array = array.reshape(len(array), -1)
    if array.dtype.kind in "biuf":
        return _Matrix(array)
    # In a list, one word turns every number into text: go back to the items themselves.
    return _Columns([Column(items) for items in as_array(X, "X", object).reshape(array.shape).T])
