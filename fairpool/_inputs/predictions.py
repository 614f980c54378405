"""A column of predictions, read without widening it: it may have many millions of rows."""

from __future__ import annotations

import numbers
from typing import Any

from .._arrays import Labels
from .labels import Coded, encode_labels
from .limits import MAX_MAGNITUDE
from .numeric import as_column, as_numbers, one_column


def as_own_numbers(value: Any, name: str) -> Labels:
    """Finite numbers in their own type, so that a threshold parts them as it does for the user."""
    array = as_column(value, name, list_dtype=object)
    if array.dtype.kind in "biu":
        return array
    if array.dtype.kind == "f" and max(-float(array.min()), float(array.max())) <= MAX_MAGNITUDE:
        return array
    return as_numbers(array, name)


def as_predictions(value: Any, name: str) -> Labels | Coded:
    """Numbers, or decisions in other labels."""
    column = one_column(value, name, list_dtype=object)
    first = column[:1].to_numpy().tolist()[0]
    if not (column.holds_numbers() or isinstance(first, numbers.Number)):
        decisions = encode_labels(value, name)
        if len(decisions.labels) <= 2:
            return decisions
        if not any(character.isdigit() for character in str(first)):
            raise ValueError(
                f"{name} holds {len(decisions.labels):,} labels, starting with "
                f"{decisions.labels[:3].tolist()}, but a decision has two. Merge them into two, or "
                "pass numeric scores and a threshold."
            )
    return as_own_numbers(value, name)
