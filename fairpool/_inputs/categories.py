"""A column of categories, as its levels and a code for each row."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from .columns import Column, is_missing

if TYPE_CHECKING:
    from numpy.typing import NDArray

Level: TypeAlias = "str | float | None"  # None is the level of a missing value
# scikit-learn tells NaN from None. As a level, NaN is always this object, which a dict can find.
NAN = math.nan


class Category(NamedTuple):
    levels: tuple[Level, ...]  # those that the rows show
    codes: NDArray[np.int32]  # each row's position in `levels`

    @classmethod
    def of(cls, column: Column, tell_nan_from_none: bool = False) -> Category:
        """Levels are sorted, or in an ordered categorical's own order. A missing one is last."""
        items, positions = column.factorise()
        found = list(map(as_exact_level if tell_nan_from_none else as_level, items.tolist()))
        own_order = column.own_order()
        if own_order is None:
            levels = sorted(set(found), key=_sort_key)
        else:
            shown = set(found)
            declared = dict.fromkeys([*map(as_level, own_order.tolist()), NAN, None])
            levels = [level for level in declared if level in shown]
        return cls(tuple(levels), positions_in(levels, found)[positions])

    def followed_by(self, more: Category) -> Category:
        levels = tuple(dict.fromkeys(self.levels + more.levels))
        return Category(
            levels, np.append(self.codes, positions_in(levels, more.levels)[more.codes])
        )


def as_level(item: Any) -> Level:
    """The same plain value for a level, whichever library held it."""
    if isinstance(item, str):
        return str(item)
    if isinstance(item, np.bool_ | np.number):
        item = item.item()
    if is_missing(item):
        return None
    if isinstance(item, int):
        return item
    if isinstance(item, numbers.Real):
        # A missing value turns a column's integers into floats.
        return int(float(item)) if float(item).is_integer() else float(item)
    return str(item)


def as_exact_level(item: Any) -> Level:
    level = as_level(item)
    return NAN if level is None and item is not None else level


def _sort_key(level: Level) -> tuple[bool, bool, Level]:
    return level is None, isinstance(level, str), level


def positions_in(levels: Sequence[Level], wanted: Sequence[Level]) -> NDArray[np.int32]:
    """The position of each of `wanted` among `levels`, or -1."""
    position_of = {level: position for position, level in enumerate(levels)}
    return np.array([position_of.get(level, -1) for level in wanted], dtype=np.int32)


def require_same_kind(levels: Sequence[Level], known: Sequence[Level], what: str) -> None:
    """Refuse codes read as text where they were numbers, or the reverse: none would be known."""
    given, fitted = (
        {isinstance(level, str): level for level in each if level is not None}
        for each in (levels, known)
    )
    if given and fitted and given.keys().isdisjoint(fitted):
        raise TypeError(
            f"{what} has levels such as {given.popitem()[1]!r}, but the model was fitted on levels "
            f"such as {fitted.popitem()[1]!r}. Give the column the type that it had then."
        )
