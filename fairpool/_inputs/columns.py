"""One column of pandas, Polars, pyarrow or NumPy, read in blocks and by its own library.

No library is imported here: a column can only come from one that is loaded already.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._arrays import Floats, Indices, Labels
from .._core.labels import number_bytes, number_objects

# Keeps temporaries to a few megabytes, and the work done once a block to a small share.
BLOCK_ROWS = 2**17


def blocks(n_rows: int) -> Iterator[slice]:
    for start in range(0, n_rows, BLOCK_ROWS):
        yield slice(start, min(start + BLOCK_ROWS, n_rows))


def is_missing(item: Any) -> bool:
    if isinstance(item, tuple):
        return any(map(is_missing, item))
    # NaN and NaT differ from themselves, and pandas.NA will not say.
    same = item == item
    return item is None or not (isinstance(same, bool | np.bool_) and same)


class Column:
    """A NumPy column, and what the other libraries' columns do in their own way."""

    def __init__(self, values: Any) -> None:
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Indices) -> Column:
        return type(self)(self.values[rows])

    def to_numpy(self) -> Labels:
        return np.asarray(self.values)

    def holds_numbers(self) -> bool:
        return self.values.dtype.kind in "biuf"

    def holds_text(self) -> bool:
        """Whether it has text, and nothing else but missing values."""
        if self.holds_numbers():
            return False
        try:
            items = self.factorise()[0].tolist()
        except (TypeError, NotImplementedError):  # cells that cannot be hashed, such as lists
            return False
        present = [item for item in items if isinstance(item, str) or not is_missing(item)]
        return bool(present) and all(isinstance(item, str) for item in present)

    def to_floats(self) -> Floats:
        """Of a column that holds numbers, with NaN for what is missing."""
        return np.require(self.to_numpy(), float, "A")

    def stored_entries(self) -> tuple[Indices, Labels] | None:
        """Of a sparse column of numbers, the rows that may be other than 0, and their values."""
        return None

    def is_categorical(self) -> bool:
        return False

    def own_order(self) -> Labels | None:
        """The levels of an ordered categorical, used or not."""
        return None

    def factorise(self) -> tuple[Labels, Labels]:
        """Levels, the missing value among them, and each row's position in those levels."""
        array = self.to_numpy()
        if array.dtype.kind in "biufmMSU":
            items = np.ascontiguousarray(array).view(np.uint8).reshape(len(array), -1)
            codes, firsts = number_bytes(items)
        else:
            codes, firsts = number_objects(array.astype(object, copy=False))
        return array[firsts], codes


class Factorised(Column):
    """A column that its reader has numbered already. Some row shows each of its levels."""

    def __init__(self, levels: Labels, codes: Labels) -> None:
        super().__init__(codes)
        self.levels = levels

    def __getitem__(self, rows: slice | Indices) -> Column:
        return Factorised(self.levels, self.values[rows])

    def to_numpy(self) -> Labels:
        return np.asarray(self.levels[self.values])

    def holds_numbers(self) -> bool:
        return self.levels.dtype.kind in "biuf"

    def factorise(self) -> tuple[Labels, Labels]:
        return self.levels, self.values


class _PandasColumn(Column):
    """An extension array."""

    def to_floats(self) -> Floats:
        return np.asarray(self.values.to_numpy(float, na_value=np.nan))

    def stored_entries(self) -> tuple[Indices, Labels] | None:
        array = self.values
        is_sparse = hasattr(array, "sp_index") and self.holds_numbers()
        if not is_sparse or is_missing(array.fill_value) or array.fill_value != 0:
            return None
        return array.sp_index.indices, array.sp_values

    def is_categorical(self) -> bool:
        return bool(self.values.dtype.name == "category")

    def own_order(self) -> Labels | None:
        ordered = self.is_categorical() and self.values.ordered
        return np.asarray(self.values.categories) if ordered else None

    def factorise(self) -> tuple[Labels, Labels]:
        codes, levels = self.values.factorize(use_na_sentinel=False)
        return np.asarray(levels), codes


class _PolarsColumn(Column):
    def holds_numbers(self) -> bool:
        dtype = self.values.dtype
        return bool(dtype.is_numeric() or dtype == sys.modules["polars"].Boolean)

    def is_categorical(self) -> bool:
        polars = sys.modules["polars"]
        return self.values.dtype in (polars.Categorical, polars.Enum)

    def own_order(self) -> Labels | None:
        dtype = self.values.dtype
        return np.asarray(dtype.categories) if dtype == sys.modules["polars"].Enum else None

    def factorise(self) -> tuple[Labels, Labels]:
        polars = sys.modules["polars"]
        if not (self.is_categorical() or self.values.dtype == polars.String):
            return super().factorise()
        text = self.values.cast(polars.String)
        levels = text.drop_nulls().unique()
        codes = text.cast(polars.Enum(levels)).to_physical()
        if text.has_nulls():
            codes = codes.cast(polars.Int32).fill_null(len(levels))
            levels = levels.extend_constant(None, 1)
        return np.asarray(levels), codes.to_numpy()


class _ArrowColumn(Column):
    """A chunked array."""

    def __getitem__(self, rows: slice | Indices) -> Column:
        return _ArrowColumn(
            self.values[rows] if isinstance(rows, slice) else self.values.take(rows)
        )

    def _decoded(self) -> Any:
        # Converted as it is, a dictionary column gives its nulls the last level.
        return (
            self.values.cast(self.values.type.value_type) if self.is_categorical() else self.values
        )

    def to_numpy(self) -> Labels:
        return np.asarray(self._decoded())

    def holds_numbers(self) -> bool:
        types, kind = sys.modules["pyarrow"].types, self.values.type
        return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind))

    def is_categorical(self) -> bool:
        return bool(sys.modules["pyarrow"].types.is_dictionary(self.values.type))

    def own_order(self) -> Labels | None:
        if not (self.is_categorical() and self.values.type.ordered):
            return None
        return np.concatenate([np.asarray(chunk.dictionary) for chunk in self.values.chunks])

    def factorise(self) -> tuple[Labels, Labels]:
        if self.holds_numbers() or sys.modules["pyarrow"].types.is_nested(self.values.type):
            return super().factorise()
        encoded = self._decoded().dictionary_encode(null_encoding="encode").combine_chunks()
        return np.asarray(encoded.dictionary), np.asarray(encoded.indices)


def library_column(value: Any) -> Column | None:
    """`value` as a column, or None unless it is one of pandas, Polars or pyarrow, or ours."""
    if isinstance(value, Column):
        return value
    pandas, polars, arrow = map(sys.modules.get, ("pandas", "polars", "pyarrow"))
    if pandas and isinstance(value, pandas.Series | pandas.Index):
        if isinstance(value.dtype, np.dtype):
            return Column(np.asarray(value))
        value = value.array
    if pandas and isinstance(value, pandas.api.extensions.ExtensionArray):
        if isinstance(value.dtype, pandas.ArrowDtype):
            return _ArrowColumn(value.__arrow_array__())
        return _PandasColumn(value)
    if polars and isinstance(value, polars.Series) and not value.dtype.is_nested():
        return _PolarsColumn(value)
    if arrow and isinstance(value, arrow.Array):
        return _ArrowColumn(arrow.chunked_array([value]))
    if arrow and isinstance(value, arrow.ChunkedArray):
        return _ArrowColumn(value)
    return None
