"""Features, numeric targets and coefficients, as arrays of floats."""

from __future__ import annotations

import numbers
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._arrays import Flags, Floats, Indices, Labels
from .._core.rows import summarise_columns
from .._matrices import Matrix, stacked
from .categories import Category
from .columns import Column, is_missing, library_column
from .frames import as_frame, frame_columns
from .limits import MAX_FEATURES, MAX_MAGNITUDE, MAX_ROWS, MAX_SPARSE_FEATURES, require_at_most

Names: TypeAlias = "tuple[Hashable, ...] | None"  # of a table's columns, if it has any

_DECIMAL_COMMA = re.compile(r"\s*[-+]?[\d.]*,\d+([eE][-+]?\d+)?\s*")
_MOST_NAMED = 20  # columns, in one message


class Summary(NamedTuple):
    """Per column."""

    low: Floats
    high: Floats
    mean: Floats

    @property
    def largest(self) -> Floats:
        return np.maximum(-self.low, self.high)

    def spans(self, has_intercept: bool) -> Floats:
        """How far a coefficient of 1 moves one row's score from another's, or else from 0."""
        return self.high - self.low if has_intercept else self.largest


class Layout(NamedTuple):
    """Which of a table's columns are read as numbers, and which as categories, by position."""

    names: Names
    width: int
    numbers: Sequence[int]  # in order; a range for a matrix, which may have a million
    categories: tuple[int, ...] = ()
    may_be_missing: Sequence[int] = ()  # among the numbers
    tells_nan_from_none: bool = False  # as levels
    # For a model that makes or picks its own columns: those, from the user's table.
    derive: Callable[[Any], list[Column]] | None = None

    @classmethod
    def of_matrix(cls, names: Sequence[Hashable] | None, width: int) -> Layout:
        return cls(None if names is None else tuple(names), width, range(width))

    @property
    def is_all_numbers(self) -> bool:
        return len(self.numbers) == self.width and self.derive is None

    def name_of(self, position: int) -> str:
        return column_name(self.names, position)


class Features(NamedTuple):
    values: Matrix  # the layout's numbers, with NaN for one that is missing
    layout: Layout
    summary: Summary
    categories: tuple[Category, ...] = ()

    @property
    def n_rows(self) -> int:
        return int(self.values.shape[0])

    @property
    def has_gaps(self) -> Flags:
        """For each number, whether any row misses it."""
        return np.asarray(np.isnan(self.summary.mean))

    def column_name(self, column: int) -> str:
        return self.layout.name_of(self.layout.numbers[column])

    def followed_by(self, more: Features) -> Features:
        values = stacked(self.values, more.values)
        categories = tuple(map(Category.followed_by, self.categories, more.categories))
        return Features(
            values, self.layout, summarise(values, np.arange(values.shape[0]), 1), categories
        )


def column_name(names: Sequence[Hashable] | None, column: int) -> str:
    return f"X column {names[column] if names else column!r}"


def summarise(values: Matrix, rows: Indices, n_threads: int | None) -> Summary:
    if values.shape[1] == 0:  # a table of categories alone
        return Summary(*np.empty((3, 0)))
    low, high, total = summarise_columns(values, rows, n_threads)
    return Summary(low, high, total / len(rows))


def as_array(value: Any, name: str, list_dtype: type | None = None) -> Labels:
    if value is None:
        raise TypeError(f"{name} is None. Pass an array with an entry for each row.")
    if isinstance(value, np.ndarray) and type(value) is not np.ndarray and np.ma.is_masked(value):
        raise ValueError(f"{name} has masked, that is missing, values. Fill or drop them first.")
    if (column := library_column(value)) is not None:
        return column.to_numpy()
    try:
        return np.asarray(value, dtype=list_dtype if isinstance(value, list | tuple) else None)
    except ValueError as error:
        raise ValueError(f"{name} must be rectangular, with rows of one length.") from error


def one_column(value: Any, name: str, list_dtype: type | None = None) -> Column:
    """A column, or a table's only one, still in its own library's form."""
    if (column := library_column(value)) is not None:
        return column
    if (frame := as_frame(value, name)) is not None and len(frame.names) == 1:
        return frame_columns(frame)[0]
    array = as_array(value, name, list_dtype)
    if array.ndim == 2 and array.shape[1] == 1:
        return Column(array[:, 0])
    if array.ndim != 1:
        raise ValueError(f"{name} must be one column, but has shape {array.shape}.")
    return Column(array)


def as_column(value: Any, name: str, list_dtype: type | None = None) -> Labels:
    return one_column(value, name, list_dtype).to_numpy()


def refuse_decimal_commas(column: Labels, what: str) -> None:
    for row, item in enumerate(column):
        if isinstance(item, str) and _DECIMAL_COMMA.fullmatch(item):
            raise TypeError(
                f"{what} holds text in row {row}: {str(item)!r}, which looks like a number with a "
                "decimal comma. Read the file with decimal=',' in pandas or decimal_comma=True in "
                "Polars. If the comma separates thousands, use thousands=',' in pandas."
            )


def to_floats(column: Labels, what: str) -> Labels:
    """A column that NumPy can cast to float64, with NaN for what is missing."""
    if column.dtype.kind in "biuf":
        return column
    if column.dtype.kind != "O":
        refuse_decimal_commas(column, what)
        kind = "text" if column.dtype.kind in "SUT" else f"{column.dtype} values"
        raise TypeError(
            f"{what} holds {kind}, first in row 0: {column[0]!r}. Convert it to numbers."
        )
    items = column.tolist()
    odd = {
        kind
        for kind in set(map(type, items))
        if issubclass(kind, complex) or not issubclass(kind, numbers.Number | np.bool_)
    }
    for row, item in enumerate(items if odd else ()):
        if type(item) in odd:
            if not is_missing(item):
                refuse_decimal_commas(column, what)
                raise TypeError(
                    f"{what} holds {'text' if isinstance(item, str) else 'a non-number'} in "
                    f"row {row}: {item!r}. Convert it to numbers; fit reads a category only from a "
                    "data frame's column of text alone, or of a categorical type."
                )
            items[row] = np.nan
    return np.array(items, dtype=float)


def require_ordinary(column: Floats, what: str) -> None:
    if np.abs(column).max(initial=0) <= MAX_MAGNITUDE:
        return
    row = int(np.argmin(np.abs(column) <= MAX_MAGNITUDE))
    if np.isnan(column[row]):
        raise ValueError(f"{what} has a missing value (NaN) in row {row}. Fill it or drop the row.")
    if np.isinf(column[row]):
        raise ValueError(f"{what} has an infinity in row {row}. Replace it or drop the row.")
    raise ValueError(
        f"{what} has {column[row]:g} in row {row}, past the limit of {MAX_MAGNITUDE:g}. Rescale it."
    )


def as_numbers(value: Any, name: str) -> Floats:
    """One column of finite numbers."""
    column = as_column(value, name, list_dtype=object)
    floats = np.require(to_floats(column, name) if len(column) else column, float, ["C", "A"])
    require_ordinary(floats, name)
    return floats


def require_shape(shape: tuple[int, ...], *, is_sparse: bool = False) -> None:
    if shape[:1] == (0,):
        raise ValueError("X has no rows. Pass at least one.")
    if len(shape) != 2:
        raise ValueError(
            f"X must be a table of rows by features, but has shape {shape}. "
            "Give one feature the shape (n, 1), and one row the shape (1, d)."
        )
    if shape[1] == 0:
        raise ValueError("X has no features. Pass at least one column.")
    require_at_most(shape[0], MAX_ROWS, "Rows in X", "Take a sample.")
    if is_sparse:
        require_at_most(shape[1], MAX_SPARSE_FEATURES, "Features in X", "Drop or merge some.")
    else:
        remedy = "Drop or merge some, or pass a sparse matrix if most entries are 0."
        require_at_most(shape[1], MAX_FEATURES, "Features in X", remedy)


def require_same_columns(given: Names, width: int, layout: Layout) -> None:
    """Refuse columns other than those that a model was fitted on."""
    names = layout.names
    if given is not None and names is not None and given != names:
        missing, extra = _absent_from(given, names), _absent_from(names, given)
        cause = f"missing {missing}, unexpected {extra}" if missing or extra else "another order"
        raise ValueError(
            f"The columns of X differ from those that the model was fitted on ({cause}). "
            "Select the same columns in the same order."
        )
    if width != layout.width:
        raise ValueError(
            f"X has {width} features, but the model was fitted on {layout.width}. "
            "Pass the same columns."
        )


def _absent_from(present: Sequence[Hashable], names: Sequence[Hashable]) -> list[Hashable]:
    known = set(present)
    return [name for name in names if name not in known][:_MOST_NAMED]


def as_vectors(value: Any, name: str, length: int) -> Floats:
    """One vector or many, as the rows of a matrix."""
    array = as_array(value, name)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold numbers, not {array.dtype} values.")
    if array.ndim not in (1, 2) or array.shape[-1] != length:
        raise ValueError(
            f"{name} must have shape ({length},) or (n, {length}), one entry a feature, "
            f"but has shape {array.shape}."
        )
    vectors = np.require(np.atleast_2d(array), float, ["C", "A"])
    require_ordinary(np.abs(vectors).max(axis=1), name)
    return vectors
