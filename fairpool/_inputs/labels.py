"""Groups and classes: the user's labels, in order, and a code for each row."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from .._arrays import Floats, Labels
from .coding import Coded as Coded
from .coding import encode_column
from .columns import Column, library_column
from .combining import intersect, recoded_onto, union
from .frames import as_frame, frame_columns
from .numeric import as_array, one_column

# Numbers are a measurement where they make more groups than this, with fewer rows each than this.
_FRACTIONAL_GROUPS, _FRACTIONAL_ROWS = 20, 10
# Whole numbers often do name small groups, so most rows must have their own.
_WHOLE_GROUPS, _WHOLE_ROWS = 500, 1.5


def encode_labels(column: Any, name: str) -> Coded:
    """Any one column as users hold it. The labels are sorted, even an ordered categorical's."""
    return encode_column(one_column(column, name, list_dtype=object), name, keep_own_order=False)


def encode_groups(groups: Any) -> tuple[Coded, tuple[Hashable, ...] | None]:
    """The groups, and the names of the columns that define them if those have names."""
    columns, names = _group_columns(groups)
    if len(columns) == 1:
        return _encode_group_column(columns[0], "groups"), names
    titles = (f"groups column {title!r}" for title in names or range(len(columns)))
    return intersect(map(_encode_group_column, columns, titles)), names


def _group_columns(groups: Any) -> tuple[list[Column], tuple[Hashable, ...] | None]:
    names = (groups.name,) if getattr(groups, "name", None) else None
    if (column := library_column(groups)) is not None:
        return [column], names
    if (frame := as_frame(groups, "groups")) is not None and frame.names:
        return frame_columns(frame), frame.names
    array = as_array(groups, "groups", list_dtype=object)
    if array.ndim == 1:
        return [Column(array)], names
    if array.ndim != 2 or array.shape[1] == 0:
        raise ValueError("groups must be one column of labels, or a table of such columns.")
    return [Column(labels) for labels in array.T], names


def _encode_group_column(column: Column, name: str) -> Coded:
    groups = encode_column(column, name, keep_own_order=True)
    if is_measurement(groups.labels, len(column)) and not column.is_categorical():
        raise ValueError(
            f"{name} looks continuous: {len(groups.labels):,} different numbers in "
            f"{len(column):,} rows. Bin it into a few ranges chosen beforehand, as with pandas.cut "
            "or numpy.digitize. If each number does name a group, pass the column as text."
        )
    return groups


def is_measurement(labels: Labels, n_rows: int) -> bool:
    """Whether a column with these distinct labels is too fine to name groups."""
    rows_per_label = n_rows / len(labels)
    if labels.dtype.kind == "f" and (labels != np.round(labels)).any():
        return len(labels) > _FRACTIONAL_GROUPS and rows_per_label < _FRACTIONAL_ROWS
    return (
        labels.dtype.kind in "iuf" and len(labels) > _WHOLE_GROUPS and rows_per_label < _WHOLE_ROWS
    )


def merge_groups(first: Coded, second: Coded) -> tuple[Coded, Coded]:
    """Two tables' groups, recoded onto the union of their labels."""
    labels = union(first.labels, second.labels)
    return recoded_onto(labels, first), recoded_onto(labels, second)


def encode_classes(y: Any) -> Coded:
    classes = encode_labels(y, "y")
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


def group_index(labels: Labels, group: Any, name: str = "group") -> int:
    known = labels.tolist()
    if isinstance(group, list | np.ndarray) or group not in known:
        raise ValueError(f"{name}={group!r} names no group. The groups are {known[:20]}.")
    return int(known.index(group))


def encode_known_classes(y: Any, classes: Labels) -> Floats:
    """-1 and 1 for the two `classes`, of which `y` may hold only one."""
    labels, codes = encode_labels(y, "y")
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
