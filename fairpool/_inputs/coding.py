"""From a column to its distinct labels, in order, and a 32-bit code for each row."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from .._arrays import Indices, Labels
from .._core.labels import count_codes, recode
from .columns import Column, blocks, is_missing
from .limits import MAX_GROUPS, require_at_most

if TYPE_CHECKING:
    from numpy.typing import NDArray

Codes: TypeAlias = "NDArray[np.int32]"


class Coded(NamedTuple):
    labels: Labels
    codes: Codes  # each row's position in `labels`

    def sizes(self) -> Indices:
        return count_codes(self.codes, len(self.labels))


class Numbering:
    """Numbers the labels of a column as they first appear, one block of rows after another."""

    def __init__(self, name: str, what: str, remedy: str) -> None:
        self._name, self._what, self._remedy = name, what, remedy
        self._code_of: dict[Any, int] = {}
        self._labels: list[Labels] = []

    def labels(self) -> Labels:
        return np.concatenate(self._labels)

    def write(self, block: Column, rows: slice, codes: Codes) -> None:
        """Write the codes of `block` to `codes[rows]`."""
        try:
            levels, positions = block.factorise()
        except TypeError as error:
            raise TypeError(
                f"{self._name} must hold labels such as strings or numbers: {error}."
            ) from None
        items, new = levels.tolist(), []
        for position, item in enumerate(items):
            if item in self._code_of:
                continue
            if not isinstance(item, str | int) and is_missing(item):
                row = rows.start + int(np.argmax(positions == position))
                raise ValueError(
                    f"{self._name} has a missing value ({item!r}) in row {row}. "
                    "Give that row a label of its own, or drop it."
                )
            self._code_of[item] = len(self._code_of)
            new.append(position)
        require_at_most(len(self._code_of), MAX_GROUPS, self._what, self._remedy)
        self._labels.append(levels[new])
        codes[rows] = positions
        recode(codes[rows], np.array([self._code_of[item] for item in items], dtype=np.intp))


def label_array(items: Sequence[Any]) -> Labels:
    """A numeric array where that changes no label, and otherwise one of objects."""
    if all(isinstance(item, numbers.Real | np.bool_) for item in items):
        plain = [item.item() if isinstance(item, np.generic) else item for item in items]
        array = np.array(plain)
        turned_float = array.dtype.kind == "f" and all(isinstance(item, int) for item in plain)
        if array.tolist() == plain and not turned_float:
            return array
    return np.fromiter(items, dtype=object, count=len(items))


def tidied(labels: Labels) -> Labels:
    if labels.dtype == object:
        return label_array(labels.tolist())
    if labels.dtype.kind == "f":
        return labels + 0.0  # turns -0.0 into 0.0
    if labels.dtype.kind in "mM" and np.datetime_data(labels.dtype)[0] == "ns":
        # As Python objects, nanoseconds turn into bare integers.
        coarse = labels.astype(f"{labels.dtype.kind}8[us]")
        return coarse if np.array_equal(coarse, labels) else labels
    return labels


def sorting_order(items: list[Any], name: str) -> list[int]:
    try:
        return sorted(range(len(items)), key=items.__getitem__)
    except TypeError:
        kinds = {type(item).__name__: item for item in items}
        cause = "mixes labels of different types" if len(kinds) > 1 else "has unsortable labels"
        raise TypeError(
            f"{name} {cause}, such as {list(kinds.values())}. Make them all strings or all numbers."
        ) from None


def reordered(labels: Labels, codes: Codes, order: Sequence[int] | Indices) -> Coded:
    """The same rows under `labels[order]`. This overwrites `codes`."""
    recode(codes, np.argsort(order))
    return Coded(labels[order], codes)


def encode_column(column: Column, name: str, *, keep_own_order: bool) -> Coded:
    if len(column) == 0:
        raise ValueError(f"{name} has no rows. Pass an entry for each row of X.")
    numbering = Numbering(name, f"Distinct labels in {name}", "Merge or bin them.")
    codes = np.empty(len(column), dtype=np.int32)
    for rows in blocks(len(column)):
        numbering.write(column[rows], rows, codes)
    labels = numbering.labels()
    sort_keys = labels.tolist()
    if keep_own_order and (levels := column.own_order()) is not None:
        rank_of = {level: rank for rank, level in enumerate(dict.fromkeys(levels.tolist()))}
        sort_keys = [rank_of[label] for label in sort_keys]
    return reordered(tidied(labels), codes, sorting_order(sort_keys, name))
