"""Tables whose columns are numbers or categories: as their types say, or as a model reads them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._matrices import Matrix, column_of
from .categories import Category
from .columns import Column, is_missing
from .frames import as_frame, frame_columns, has_one_float_type
from .limits import MAX_MAGNITUDE
from .numeric import (
    Features,
    Layout,
    Names,
    as_array,
    column_name,
    refuse_decimal_commas,
    require_ordinary,
    require_same_columns,
    require_shape,
    summarise,
    to_floats,
)
from .sparse import as_csr, has_sparse_column, is_scipy_sparse, sparse_columns
from .stacking import matrix_of_array, matrix_of_columns

_WHOLE_NUMBER = re.compile(r"\s*[-+]?\d+\s*")
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?\s*")
# Text that spells so few whole numbers loses little as a category, if it was meant as a quantity.
_FEW_LEVELS = 20
# An id or free text has more levels than `_FEW_LEVELS`, and more than this share of the rows.
_ID_SHARE = 0.8


def as_table(X: Any, n_threads: int | None) -> Features:
    """For training: a frame's text and categorical columns are categories, and the rest numbers."""
    if (whole := _as_whole_matrix(X)) is not None:
        values, names = whole
        return _checked(values, Layout.of_matrix(names, values.shape[1]), (), n_threads)
    columns, names = table_columns(X)
    categories = {
        k: category
        for k, column in enumerate(() if names is None else columns)
        if (category := _as_category(column, column_name(names, k))) is not None
    }
    numbers = tuple(k for k in range(len(columns)) if k not in categories)
    layout = Layout(names, len(columns), numbers, tuple(categories))
    return _checked(_numbers_of(columns, layout), layout, tuple(categories.values()), n_threads)


def read_table(X: Any, layout: Layout, n_threads: int | None) -> Features:
    """The columns that a fitted model reads, each in the way that it reads it."""
    if layout.is_all_numbers and (whole := _as_whole_matrix(X)) is not None:
        values, names = whole
        require_same_columns(names, values.shape[1], layout)
        return _checked(values, layout._replace(names=names), (), n_threads)
    if layout.derive is not None:
        columns = layout.derive(X)
    else:
        columns, names = table_columns(X)
        require_same_columns(names, len(columns), layout)
        layout = layout._replace(names=names)
    if layout.is_all_numbers and not layout.may_be_missing:
        _refuse_categoricals(columns, layout)
    exact = layout.tells_nan_from_none
    categories = tuple(Category.of(columns[k], exact) for k in layout.categories)
    return _checked(_numbers_of(columns, layout), layout, categories, n_threads)


def require_numbers(features: Features, who: str, remedy: str) -> None:
    for position in features.layout.categories[:1]:
        raise TypeError(
            f"{who} needs features that were fixed before the rows were seen, and "
            f"{features.layout.name_of(position)} is a category, whose levels are read off the "
            f"rows. {remedy}, or give it a 0/1 column for each level of a list made beforehand."
        )


def table_columns(X: Any) -> tuple[list[Column], Names]:
    """Each column in its own type, and their names if they have any."""
    if (frame := as_frame(X, "X")) is not None:
        columns = frame_columns(frame)
        require_shape(frame.table.shape, is_sparse=has_sparse_column(columns))
        return columns, frame.names
    if is_scipy_sparse(X):
        require_shape(X.shape, is_sparse=True)
        return sparse_columns(X), None
    array = as_array(X, "X", list_dtype=object)
    require_shape(array.shape)
    return [Column(items) for items in array.T], None


def _as_whole_matrix(X: Any) -> tuple[Matrix, Names] | None:
    """None for a table that must be read a column at a time."""
    if is_scipy_sparse(X):
        require_shape(X.shape, is_sparse=True)
        return as_csr(X), None
    if (frame := as_frame(X, "X")) is not None:
        if not (has_one_float_type(frame) and _is_one_array(X)):
            return None
        require_shape(frame.table.shape)
    array = as_array(X, "X")
    require_shape(array.shape)
    if array.dtype.kind not in "biuf":
        return None
    return matrix_of_array(array), None if frame is None else frame.names


def _is_one_array(frame: Any) -> bool:
    """Whether NumPy can see it without a copy, as it can if two such views overlap."""
    first_row = getattr(frame, "iloc", frame)[:1]
    return bool(np.may_share_memory(np.asarray(first_row), np.asarray(first_row)))


def _numbers_of(columns: Sequence[Column], layout: Layout) -> Matrix:
    def as_numeric(position: int) -> Column:
        if (column := columns[position]).stored_entries() is not None:
            return column
        return Column(to_floats(column.to_numpy(), layout.name_of(position)))

    return matrix_of_columns(len(columns[0]), list(map(as_numeric, layout.numbers)))


def _checked(
    values: Matrix, layout: Layout, categories: tuple[Category, ...], n_threads: int | None
) -> Features:
    """Refuse infinities, huge numbers, and gaps where the layout allows none."""
    summary = summarise(values, np.arange(values.shape[0]), n_threads)
    features = Features(values, layout, summary, categories)
    is_odd, has_gaps = summary.largest > MAX_MAGNITUDE, features.has_gaps
    if not (is_odd | has_gaps).any():
        return features
    is_filled = has_gaps & np.isin(layout.numbers, layout.may_be_missing)
    for column in np.flatnonzero(is_odd | (has_gaps & ~is_filled))[:1].tolist():
        numbers = column_of(values, column)
        allowed = np.isnan(numbers) & is_filled[column]
        require_ordinary(np.where(allowed, 0.0, numbers), features.column_name(column))
    return features


def _refuse_categoricals(columns: Sequence[Column], layout: Layout) -> None:
    for position, column in enumerate(columns):
        if column.is_categorical():
            what = layout.name_of(position)
            require_ordinary(to_floats(column.to_numpy(), what).astype(float), what)
            raise TypeError(
                f"{what} is categorical, so its levels are not quantities, and numbers are "
                "needed here. Cast it to a numeric type if they are quantities."
            )


def _as_category(column: Column, what: str) -> Category | None:
    if column.is_categorical():
        category = Category.of(column)
    elif column.holds_text():
        category = Category.of(column)
        _refuse_numbers_as_text(category, what)
    elif _holds_truths_and_gaps(column):
        return Category.of(column)
    else:
        return None
    n_levels, n_rows = len(category.levels), len(column)
    if n_levels > max(_FEW_LEVELS, _ID_SHARE * n_rows):
        raise ValueError(
            f"{what} has {n_levels:,} different values in {n_rows:,} rows, like an id or free "
            "text, so a model could only memorise it. Drop the column."
        )
    return category


def _holds_truths_and_gaps(column: Column) -> bool:
    if column.stored_entries() is not None or (items := column.to_numpy()).dtype != object:
        return False
    gaps = [item for item in items if not isinstance(item, bool | np.bool_)]
    return 0 < len(gaps) < len(items) and all(map(is_missing, gaps))


def _refuse_numbers_as_text(category: Category, what: str) -> None:
    """One stray word, such as "?", makes a reader of CSV keep a column of numbers as text."""
    levels = [level for level in category.levels if isinstance(level, str)]
    numbers = [level for level in levels if _NUMBER.fullmatch(level)]
    if 2 * len(numbers) <= len(levels):
        return
    if len(numbers) <= _FEW_LEVELS and all(map(_WHOLE_NUMBER.fullmatch, numbers)):
        return
    refuse_decimal_commas(np.array(category.levels, dtype=object)[category.codes], what)
    example = next((level for level in levels if not _NUMBER.fullmatch(level)), numbers[0])
    row = int(np.argmax(category.codes == category.levels.index(example)))
    raise TypeError(
        f"{what} holds text in row {row}: {example!r}, and most of its values spell numbers. "
        "Convert it to numbers, or to a categorical type if they are codes."
    )
