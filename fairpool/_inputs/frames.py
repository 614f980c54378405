"""Data frames. All but those of pandas go through narwhals, which is imported only for them."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from .columns import Column, blocks, library_column


class Frame(NamedTuple):
    names: tuple[Hashable, ...]
    table: Any  # of pandas, whose columns narwhals would slow down; or else of narwhals


def _is_plain(value: Any) -> bool:
    return value is None or isinstance(value, np.ndarray | list | tuple)


def _is_pandas_frame(value: Any) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def as_frame(value: Any, name: str) -> Frame | None:
    """`value` as a frame, or None if it is something else."""
    if _is_plain(value) or library_column(value) is not None:
        return None
    if _is_pandas_frame(value):
        # A view, because even reading a column leaves notes in pandas's own caches.
        return Frame(tuple(value.columns.tolist()), value.copy(deep=False))
    import narwhals as nw

    if (arrow := nw.dependencies.get_pyarrow()) and isinstance(value, arrow.RecordBatch):
        value = arrow.table(value)
    table = nw.from_native(value, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        raise TypeError(f"{name} is a lazy frame. Collect it first.")
    return Frame(tuple(table.columns), table) if isinstance(table, nw.DataFrame) else None


def frame_columns(frame: Frame) -> list[Column]:
    if _is_pandas_frame(frame.table):
        natives = (series for _, series in frame.table.items())
    else:
        natives = (series.to_native() for series in frame.table.iter_columns())
    return [
        Column(np.asarray(native)) if (column := library_column(native)) is None else column
        for native in natives
    ]


def has_one_float_type(frame: Frame) -> bool:
    """Whether its library may have all its numbers in one array already."""
    if _is_pandas_frame(frame.table):
        return set(frame.table.dtypes) in ({np.dtype(np.float64)}, {np.dtype(np.float32)})
    import narwhals as nw

    return set(frame.table.schema.values()) in ({nw.Float64}, {nw.Float32})


def _indexes(inputs: dict[str, Any]) -> dict[str, Any]:
    pandas = sys.modules.get("pandas")
    indexed = (pandas.DataFrame, pandas.Series) if pandas else ()
    return {name: value.index for name, value in inputs.items() if isinstance(value, indexed)}


def _equal_blocks(one: Any, other: Any) -> bool:
    if one.equals(other):
        return True
    # To pandas, a nullable index differs from a plain one with the same labels.
    plain = isinstance(one.dtype, np.dtype) and isinstance(other.dtype, np.dtype)
    return not plain and bool(one.astype(object).equals(other.astype(object)))


def _equal(one: Any, other: Any) -> bool:
    # In blocks, because pandas writes a RangeIndex out in full to compare it with another kind.
    return one.is_(other) or all(_equal_blocks(one[rows], other[rows]) for rows in blocks(len(one)))


def _is_default(index: Any) -> bool:
    """Whether the labels are 0, 1, 2 and so on, which need not say where a row came from."""
    return index.dtype.kind in "iu" and _equal(index, sys.modules["pandas"].RangeIndex(len(index)))


def _levels(index: Any) -> list[Any]:
    return [index.get_level_values(level) for level in range(index.nlevels)]


def _kind(level: Any) -> str:
    labels = getattr(level, "categories", level)
    return "number" if labels.dtype.kind in "iuf" else str(labels.inferred_type)


def _is_reordering(one: Any, other: Any) -> bool:
    if one.nlevels != other.nlevels:
        return False
    integers = one.dtype.kind in "iu" and other.dtype.kind in "iu"
    if integers and (one.min(), one.max()) != (other.min(), other.max()):
        return False  # a split's index, settled without hashing it
    return bool(one.isin(other).all() and other.isin(one).all())


def _mismatch(one: Any, other: Any) -> str | None:
    """How two indexes show that their rows differ, if they do."""
    if _equal(one, other):
        return None
    fewer, more = sorted((_levels(one), _levels(other)), key=len)
    # A groupby adds levels to an index, and swaplevel moves them.
    unmatched = [level for level in fewer if not any(_equal(level, each) for each in more)]
    if not unmatched:
        return None
    comparable = [(a, b) for a in unmatched for b in more if _kind(a) == _kind(b)]
    if not comparable:
        return None
    pairs = comparable if len(fewer) == 1 else [(one, other)]
    if any(_is_reordering(*pair) for pair in pairs):
        return "the same labels in a different order"
    return None if _is_default(one) or _is_default(other) else "different labels"


def require_aligned(**inputs: Any) -> None:
    """Refuse pandas inputs of one length whose indexes show that their rows do not pair up.

    Rows pair by position where the indexes cannot tell: labels of different kinds, or a default
    index beside any other but a reordering of it.
    """
    for (first, one), (second, other) in itertools.combinations(_indexes(inputs).items(), 2):
        if mismatch := _mismatch(one, other):
            raise ValueError(
                f"The indexes of {first} and {second} hold {mismatch}, so their rows would be "
                f"mismatched. Take both from the same rows of one table, as with "
                f"table.loc[{first}.index], or pass {second}.to_numpy() if the positions are right."
            )


def row_index(X: Any, y: Any, groups: Any) -> Any:
    """The pandas index that says most about where aligned rows came from, or None."""
    indexes = _indexes({"X": X, "y": y, "groups": groups}).values()
    return min(indexes, key=_is_default, default=None)


def rows_by_index(table: Any, *subsets: Any) -> Any:
    """The rows of a pandas object that belong with the first of `subsets` that has an index."""
    indexes = [part.index for part in subsets if hasattr(part, "loc")]
    if not (indexes and hasattr(table, "loc") and table.index.is_unique):
        raise ValueError(
            "To look sensitive_features up by index, it must be a pandas object with a unique "
            "index, and X or y must be a pandas object too."
        )
    return table.loc[indexes[0]]
