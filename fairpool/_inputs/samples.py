"""Validated rows. A subset shares the arrays of the whole and only lists other rows."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Flags, Floats, Indices, Labels
from .._core.labels import sort_rows, take_runs
from .._core.scales import column_variances
from .._matrices import bytes_of, product
from .frames import require_aligned
from .labels import encode_classes, encode_groups
from .limits import require_memory
from .numeric import Features, Layout, Summary, as_numbers, summarise
from .tables import as_table, read_table


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Samples:
    features: Features
    targets: Floats  # -1 and 1 for the two classes
    classes: Labels | None
    groups: Labels
    group_names: tuple[Hashable, ...] | None
    sizes: Indices
    order: Indices  # the rows in use, group after group

    @property
    def n_features(self) -> int:
        return int(self.features.values.shape[1])

    @cached_property
    def starts(self) -> Indices:
        return np.cumsum(self.sizes) - self.sizes

    def rows_of(self, group: int) -> Indices:
        return self.order[self.starts[group] : self.starts[group] + self.sizes[group]]

    def group_means(self, per_row: Floats) -> Floats:
        """Of a value for each row of the whole table."""
        return self._means_of_runs(per_row[self.order])

    def _means_of_runs(self, in_order: Floats) -> Floats:
        return np.add.reduceat(in_order, self.starts) / self.sizes

    @property
    def is_whole(self) -> bool:
        return len(self.order) == len(self.targets)

    def variances(self, summary: Summary) -> Floats:
        """Of the columns. The rows are read several times as quickly in the table's own order."""
        rows = np.arange(len(self.order)) if self.is_whole else self.order
        return column_variances(self.features.values, rows, summary)

    def summary(self, n_threads: int | None) -> Summary:
        if self.is_whole:
            return self.features.summary
        return summarise(self.features.values, self.order, n_threads)

    def scores(self, coef: Floats, intercept: float) -> Floats:
        """Of the rows in use, in their order."""
        if 2 * len(self.order) < len(self.targets):
            return product(self.features.values, coef, self.order) + intercept
        return product(self.features.values, coef)[self.order] + intercept

    def margins(self, coef: Floats, intercept: float) -> Floats:
        """A classifier's scores, positive where they give a row its own class."""
        return self.targets[self.order] * self.scores(coef, intercept)

    def risks(self, loss: Callable[..., Floats], coef: Floats, intercept: float) -> Floats:
        """Each group's mean of `loss(scores, targets)`."""
        return self._means_of_runs(loss(self.scores(coef, intercept), self.targets[self.order]))

    def keep_rows(self, kept: Flags) -> Samples:
        """`kept` has an entry for each of `order`. Groups left empty disappear."""
        sizes = np.add.reduceat(kept.astype(np.intp), self.starts)
        return self._on(self.groups[sizes > 0], sizes[sizes > 0], self.order[kept])

    def keep_groups(self, kept: Flags) -> Samples:
        sizes, order = take_runs(self.order, self.sizes, kept.nonzero()[0])
        return self._on(self.groups[kept], sizes, order)

    def merged(self, keys: Indices) -> Samples:
        """Groups with one key become one, labelled by it."""
        labels, parts = np.unique(keys, return_inverse=True)
        _, order = take_runs(self.order, self.sizes, np.argsort(parts, kind="stable"))
        return self._on(labels, np.bincount(parts, self.sizes).astype(np.intp), order)

    def beside(self, features: Features, targets: Floats) -> Samples:
        """The same rows in use, in a table that has these as well, after its own."""
        joined = self.features.followed_by(features)
        return dataclasses.replace(self, features=joined, targets=np.append(self.targets, targets))

    def by_rows(self) -> Samples:
        """With a copy of a dense table in which each row lies together."""
        X = self.features.values
        require_memory(
            bytes_of(X) / 8, "A copy of X", "Pass it as a C-ordered array.", held_bytes=bytes_of(X)
        )
        features = self.features._replace(values=np.ascontiguousarray(X))
        return dataclasses.replace(self, features=features)

    def only(self, group: int) -> Samples:
        part = slice(group, group + 1)
        return self._on(self.groups[part], self.sizes[part], self.rows_of(group))

    def _on(self, groups: Labels, sizes: Indices, order: Indices) -> Samples:
        table = self.features, self.targets, self.classes
        return Samples(*table, groups, self.group_names, sizes, order)


def as_samples(
    X: Any,
    y: Any,
    groups: Any,
    *,
    classify: bool,
    n_threads: int | None,
    layout: Layout | None = None,
) -> Samples:
    """`layout` is how a fitted model reads `X`. Without one, the columns' types decide."""
    features = as_table(X, n_threads) if layout is None else read_table(X, layout, n_threads)
    n_rows = features.n_rows
    require_columns(n_rows, y=y, groups=groups)
    classes = None
    if classify:
        classes, codes = encode_classes(y)
        targets = np.array([-1.0, 1.0])[codes]
    else:
        targets = as_numbers(y, "y")
    (labels, codes), names = encode_groups(groups)
    require_length("y", len(targets), n_rows)
    require_length("groups", len(codes), n_rows)
    require_aligned(X=X, y=y, groups=groups)
    order, sizes = sort_rows(codes, len(labels))
    return Samples(features, targets, classes, labels, names, sizes, order)


def require_columns(n_rows: int, **columns: Any) -> None:
    for name, value in columns.items():
        if isinstance(value, str):
            raise TypeError(f"{name} is the text {value!r}. Pass the column itself, not its name.")
        if isinstance(value, list | tuple):  # before a list of columns is read as a few rows
            require_length(name, len(value), n_rows)


def require_length(name: str, length: int, n_rows: int) -> None:
    if length != n_rows:
        raise ValueError(
            f"The lengths differ: X has {n_rows:,} rows and {name} has {length:,}. "
            f"Pass one entry of {name} for each row of X (several group columns go in one table)."
        )
