"""Groups and classes: the user's labels, sorted, and a code for each row."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Floats, Indices, Labels
from .._core.labels import number_bytes, number_objects
from .frames import as_frame, frame_columns
from .limits import MAX_GROUPS, require_at_most
from .numeric import as_array, as_column, is_missing


class Coded(NamedTuple):
    labels: Labels
    codes: Indices


def _object_array(items: Sequence[Any]) -> Labels:
    return np.fromiter(items, dtype=object, count=len(items))


def _first_appearances(column: Labels, name: str) -> tuple[Indices, Indices]:
    if column.dtype.kind in "biufSU":
        # Adding 0 turns -0.0 into 0.0, whose bytes differ.
        items = column.astype(float) + 0.0 if column.dtype.kind == "f" else column
        return number_bytes(np.ascontiguousarray(items).view(np.uint8).reshape(len(column), -1))
    try:
        return number_objects(column.astype(object, copy=False))
    except TypeError as error:
        raise TypeError(f"{name} must hold labels such as strings or numbers: {error}.") from None


def _encode(column: Labels, name: str) -> Coded:
    if len(column) == 0:
        raise ValueError(f"{name} has no rows. Pass an entry for each row of X.")
    codes, firsts = _first_appearances(column, name)
    require_at_most(len(firsts), MAX_GROUPS, f"Distinct labels in {name}", "Merge or bin them.")
    labels = column[firsts]
    if labels.dtype.kind in "mM" and np.datetime_data(labels.dtype)[0] == "ns":
        # As Python objects, nanoseconds turn into bare integers.
        coarse = labels.astype(f"{labels.dtype.kind}8[us]")
        labels = coarse if np.array_equal(coarse, labels, equal_nan=True) else labels
    items = labels.tolist()
    for row, item in zip(firsts.tolist(), items, strict=True):
        if not isinstance(item, str | int) and is_missing(item):
            raise ValueError(
                f"{name} has a missing value ({item!r}) in row {row}. "
                "Give that row a label of its own, or drop it."
            )
    try:
        order = sorted(range(len(items)), key=items.__getitem__)
    except TypeError:
        kinds = {type(item).__name__: item for item in items}
        cause = "mixes labels of different types" if len(kinds) > 1 else "has unsortable labels"
        raise TypeError(
            f"{name} {cause}, such as {list(kinds.values())}. Make them all strings or all numbers."
        ) from None
    if labels.dtype == object and all(isinstance(x, numbers.Real | np.bool_) for x in items):
        labels = np.array(items)
    return Coded(labels[order], np.argsort(order)[codes])


def encode_groups(groups: Any) -> tuple[Coded, tuple[Hashable, ...] | None]:
    """The groups, and the names of the columns that define them if those have names."""
    names: tuple[Hashable, ...] | None
    if (frame := as_frame(groups, "groups")) is not None:
        names, columns = frame.names, [np.asarray(column) for column in frame_columns(frame)]
    else:
        array = as_array(groups, "groups", list_dtype=object)
        names = (groups.name,) if getattr(groups, "name", None) else None
        columns = list(array.T) if array.ndim == 2 else [array]
    if not columns or columns[0].ndim != 1:
        raise ValueError("groups must be one column of labels, or a table of such columns.")
    if len(columns) == 1:
        return _encode(columns[0], "groups"), names
    titles = (f"groups column {title!r}" for title in names or range(len(columns)))
    return _intersect(list(map(_encode, columns, titles))), names


def _intersect(columns: list[Coded]) -> Coded:
    combinations = np.column_stack([column.codes for column in columns])
    codes, firsts = number_bytes(combinations.view(np.uint8))
    require_at_most(len(firsts), MAX_GROUPS, "Intersections in groups", "Use fewer columns.")
    order = np.lexsort(combinations[firsts].T[::-1])
    parts = [column.labels[column.codes[firsts[order]]].tolist() for column in columns]
    return Coded(_object_array(list(zip(*parts, strict=True))), np.argsort(order)[codes])


def encode_classes(y: Any) -> Coded:
    classes = _encode(as_column(y, "y", list_dtype=object), "y")
    if classes.labels.dtype.kind == "f" and np.isinf(classes.labels).any():
        row = int(np.isinf(classes.labels)[classes.codes].argmax())
        raise ValueError(f"y has an infinity in row {row}. Replace it or drop the row.")
    count = len(classes.labels)
    if count == 1:
        raise ValueError(
            f"y has only one class, {classes.labels.tolist()[0]!r}. A classifier needs rows of two."
        )
    if count > 2:
        raise ValueError(
            f"y has {count} classes, starting with {classes.labels[:3].tolist()}, but the logistic "
            "loss takes two. Merge them into two, or use loss='squared' for a numeric target."
        )
    return classes


def in_group_order(
    values: dict[Any, float], labels: Labels, name: str, default: float | None = None
) -> list[float]:
    """A mapping from labels as a list. Without a `default`, every group needs an entry."""
    known = dict.fromkeys(labels.tolist())
    for label in values:
        if label not in known:
            raise ValueError(
                f"{name} has an entry for {label!r}, which names no group. "
                f"The groups are {list(known)[:20]}."
            )
    if default is not None:
        return [values.get(label, default) for label in known]
    for label in known:
        if label not in values:
            raise ValueError(f"{name} is missing an entry for the group {label!r}. Add one.")
    return [values[label] for label in known]


def group_index(labels: Labels, group: Any) -> int:
    known = labels.tolist()
    if group not in known:
        raise ValueError(f"group={group!r} names no group. The groups are {known[:20]}.")
    return int(known.index(group))


def encode_known_classes(y: Any, classes: Labels) -> Floats:
    """-1 and 1 for the two `classes`, of which `y` may hold only one."""
    labels, codes = _encode(as_column(y, "y", list_dtype=object), "y")
    return class_signs(labels, classes)[codes]


def class_signs(labels: Labels, classes: Labels) -> Floats:
    """-1 for each label that is a model's first class, and 1 for its second."""
    known = classes.tolist()
    if not all(label in known for label in labels.tolist()):
        raise ValueError(
            f"y holds the labels {labels[:3].tolist()}, but the model's classes are {known}. "
            "Pass y in the labels that the model was trained on."
        )
    return np.array([2.0 * known.index(label) - 1 for label in labels.tolist()])
