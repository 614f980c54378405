"""Tables whose columns are numbers or categories: as their types say, or as a model reads them."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .._arrays import Floats
from .categories import Category
from .columns import Column, is_missing
from .frames import as_frame, frame_columns
from .limits import MAX_MAGNITUDE
from .numeric import (
    Features,
    Layout,
    as_array,
    as_features,
    column_name,
    refuse_decimal_commas,
    require_ordinary,
    require_same_columns,
    require_shape,
    summarise,
    to_floats,
)

_WHOLE_NUMBER = re.compile(r"\s*[-+]?\d+\s*")
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?\s*")
# Text that spells so few whole numbers loses little as a category, if it was meant as a quantity.
_FEW_LEVELS = 20
# An id or free text has more levels than `_FEW_LEVELS`, and more than this share of the rows.
_ID_SHARE = 0.8


def as_table(X: Any, n_threads: int | None) -> Features:
    """For training: a frame's text and categorical columns are categories, and the rest numbers."""
    if (frame := as_frame(X, "X")) is None:
        return as_features(X, n_threads)
    require_shape(frame.table.shape)
    columns = frame_columns(frame)
    categories = {
        k: category
        for k, column in enumerate(columns)
        if (category := _as_category(column, column_name(frame.names, k))) is not None
    }
    if not categories:
        return as_features(X, n_threads)
    numbers = tuple(k for k in range(len(columns)) if k not in categories)
    layout = Layout(frame.names, len(columns), numbers, tuple(categories))
    return _assembled(columns, layout, tuple(categories.values()), n_threads)


def read_table(X: Any, layout: Layout, n_threads: int | None) -> Features:
    """The columns that a fitted model reads, each in the way that it reads it."""
    if layout.is_matrix:
        features = as_features(X, n_threads)
        require_same_columns(features.layout.names, features.layout.width, layout)
        return features
    if layout.derive is not None:
        columns = layout.derive(X)
    else:
        columns, names = table_columns(X)
        require_same_columns(names, len(columns), layout)
        layout = layout._replace(names=names)
    exact = layout.tells_nan_from_none
    categories = tuple(Category.of(columns[k], exact) for k in layout.categories)
    return _assembled(columns, layout, categories, n_threads)


def require_numbers(features: Features, who: str, remedy: str) -> None:
    for position in features.layout.categories[:1]:
        raise TypeError(
            f"{who} needs features that were fixed before the rows were seen, and "
            f"{features.layout.name_of(position)} is a category, whose levels are read off the "
            f"rows. {remedy}, or give it a 0/1 column for each level of a list made beforehand."
        )


def table_columns(X: Any) -> tuple[list[Column], tuple[Hashable, ...] | None]:
    """Each column in its own type, and their names if they have any."""
    if (frame := as_frame(X, "X")) is not None:
        require_shape(frame.table.shape)
        return frame_columns(frame), frame.names
    if hasattr(X, "toarray"):
        require_shape(X.shape)
        X = X.toarray()
    array = as_array(X, "X", list_dtype=object)
    require_shape(array.shape)
    return [Column(items) for items in array.T], None


def _assembled(
    columns: Sequence[Column],
    layout: Layout,
    categories: tuple[Category, ...],
    n_threads: int | None,
) -> Features:
    values: Floats = np.empty((len(columns[0]), len(layout.numbers)), order="F")
    for numbers, k in zip(values.T, layout.numbers, strict=True):
        what = column_name(layout.names, k)
        numbers[:] = to_floats(columns[k].to_numpy(), what)
        if not np.abs(numbers).max() <= MAX_MAGNITUDE:
            allowed = np.isnan(numbers) & (k in layout.may_be_missing)
            require_ordinary(np.where(allowed, 0.0, numbers), what)
    return Features(
        values, layout, summarise(values, np.arange(len(values)), n_threads), categories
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
    if (items := column.to_numpy()).dtype != object:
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
