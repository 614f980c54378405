"""Groups from several sources: the intersections of columns, and the union of two tables'."""

from __future__ import annotations

import datetime
import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._arrays import Labels
from .._core.labels import recode
from .coding import Coded, Numbering, label_array, reordered, sorting_order
from .columns import Column, blocks


def intersect(columns: Iterator[Coded]) -> Coded:
    """The combinations that occur, as tuples. This overwrites the first column's codes."""
    labels, codes = next(columns)
    combinations = [(label,) for label in labels.tolist()]
    for column in columns:
        width, added = len(column.labels), column.labels.tolist()
        numbering = Numbering("groups", "Intersections in groups", "Use fewer columns.")
        for rows in blocks(len(codes)):
            block = codes[rows].astype(np.int64) * width + column.codes[rows]
            numbering.write(Column(block), rows, codes)
        pairs = numbering.labels()
        pairs, codes = reordered(pairs, codes, np.argsort(pairs))
        combinations = [(*combinations[pair // width], added[pair % width]) for pair in pairs]
        del column  # before the next is encoded, so that only two hold memory at a time
    return Coded(label_array(combinations), codes)


def _kind(label: Any) -> object:
    """Labels of different kinds are never equal."""
    if isinstance(label, tuple):
        return tuple(map(_kind, label))
    kinds = (str, numbers.Number, datetime.datetime, datetime.timedelta)
    return next((kind for kind in kinds if isinstance(label, kind)), type(label))


def _is_sorted(labels: list[Any]) -> bool:
    return sorting_order(labels, "groups") == list(range(len(labels)))


def _interleaved(leading: list[Any], other: list[Any]) -> list[Any]:
    """`leading`, with each label that it lacks placed before the next of `other` that it has."""
    before: dict[Any, list[Any]] = {label: [] for label in leading}
    waiting: list[Any] = []
    for label in other:
        if label in before:
            before[label], waiting = waiting, []
        else:
            waiting.append(label)
    return [each for label in leading for each in (*before[label], label)] + waiting


def union(first: Labels, second: Labels) -> Labels:
    """Sorted, unless either table's labels come in an order of their own."""
    one, other = first.tolist(), second.tolist()
    if one == other:
        return first
    if set(map(_kind, one)).isdisjoint(map(_kind, other)):
        raise TypeError(
            f"The two tables label their groups in different ways, such as {one[0]!r} and "
            f"{other[0]!r}. Give both the same group columns, with the same types."
        )
    if not _is_sorted(one):
        return label_array(_interleaved(one, other))
    if not _is_sorted(other):
        return label_array(_interleaved(other, one))
    labels = list(dict.fromkeys(one + other))
    return label_array(labels)[sorting_order(labels, "groups")]


def recoded_onto(labels: Labels, groups: Coded) -> Coded:
    code_of = {label: code for code, label in enumerate(labels.tolist())}
    new_codes = np.array([code_of[label] for label in groups.labels.tolist()], dtype=np.intp)
    if np.array_equal(new_codes, np.arange(len(new_codes))):
        return Coded(labels, groups.codes)
    codes = groups.codes.copy()
    recode(codes, new_codes)
    return Coded(labels, codes)
