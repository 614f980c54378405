"""Data frames, through narwhals, which is imported only when one may be at hand."""

from __future__ import annotations

import itertools
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np


class Frame(NamedTuple):
    names: tuple[Hashable, ...]
    table: Any  # a narwhals frame, its columns renamed so that none repeats


def _is_plain(value: Any) -> bool:
    return value is None or isinstance(value, np.ndarray | list | tuple)


def as_frame(value: Any, name: str) -> Frame | None:
    """`value` as a frame, or None if it is something else."""
    if _is_plain(value):
        return None
    import narwhals as nw

    names = None
    if nw.dependencies.is_pandas_dataframe(value):
        names = tuple(value.columns)
        value = value.set_axis([str(k) for k in range(len(names))], axis=1)
    table = nw.from_native(value, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        raise TypeError(f"{name} is a lazy frame. Collect it first.")
    return Frame(names or tuple(table.columns), table) if isinstance(table, nw.DataFrame) else None


def frame_columns(frame: Frame) -> list[Any]:
    return [column.to_native() for column in frame.table.iter_columns()]


def holds_only_floats(frame: Frame) -> bool:
    import narwhals as nw

    return all(dtype == nw.Float64 for dtype in frame.table.schema.values())


def require_aligned(**inputs: Any) -> None:
    """Refuse pandas inputs whose rows would pair up differently by index than by position."""
    labelled = {name: value for name, value in inputs.items() if not _is_plain(value)}
    if len(labelled) < 2:
        return
    from narwhals.dependencies import is_pandas_dataframe, is_pandas_series

    indexes = {
        name: value.index
        for name, value in labelled.items()
        if is_pandas_dataframe(value) or is_pandas_series(value)
    }
    for (first, one), (second, other) in itertools.combinations(indexes.items(), 2):
        if one.nlevels != other.nlevels or one.equals(other):
            continue
        if one.isin(other).all() and other.isin(one).all():
            raise ValueError(
                f"The indexes of {first} and {second} hold the same labels in a different order, "
                f"so their rows would be mismatched. Pass {second}.loc[{first}.index], or "
                f"{second}.to_numpy() if the positions are right."
            )


def rows_by_index(table: Any, *subsets: Any) -> Any:
    """The rows of a pandas object that belong with the first of `subsets` that has an index."""
    indexes = [part.index for part in subsets if hasattr(part, "loc")]
    if not (indexes and hasattr(table, "loc") and table.index.is_unique):
        raise ValueError(
            "To look sensitive_features up by index, it must be a pandas object with a unique "
            "index, and X or y must be a pandas object too."
        )
    return table.loc[indexes[0]]
