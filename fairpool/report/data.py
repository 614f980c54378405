"""A table for programs: a pandas frame, or values that strict JSON allows."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._runtime import import_extra
from .table import Table


def as_frame(table: Table) -> Any:
    pandas = import_extra("pandas", "frames")
    labels, names = table.groups.tolist(), table.group_names
    if all(isinstance(label, tuple) for label in labels):
        fitting = names if names and len(names) == len(labels[0]) else None
        index = pandas.MultiIndex.from_tuples(labels, names=fitting)
    else:
        index = pandas.Index(labels, name=names[0] if names else "group")
    columns = {"size" if key == "sizes" else key: values for key, values in table.columns.items()}
    parts = {
        panel.metric: pandas.DataFrame(
            {key: values[table.rows_of(k)] for key, values in columns.items()}, index=index
        )
        for k, panel in enumerate(table.panels)
    }
    frame = pandas.concat(parts, names=["metric"]) if table.is_long else parts.popitem()[1]
    frame.attrs["assumes"] = table.assumes
    return frame


def _strict_json(value: Any) -> Any:
    """NaN becomes null, and whatever else JSON lacks becomes text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_strict_json(item) for item in value]
    if isinstance(value, dict):
        return {key: _strict_json(item) for key, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if value is None or isinstance(value, bool | int | float | str) else str(value)


def as_dict(table: Table) -> dict[str, Any]:
    keys: dict[str, Any] = {"groups": table.groups.tolist() * len(table.panels)}
    if table.is_long:
        keys["metric"] = [panel.metric for panel in table.panels for _ in table.groups]
    about = {"group_names": table.group_names, "assumes": table.assumes}
    return dict(_strict_json(keys | table.columns | table.facts | about))
