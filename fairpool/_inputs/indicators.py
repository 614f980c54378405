"""From a table's categories to indicator columns, which the core can fit."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np

from .._arrays import Floats, Indices
from .._matrices import Matrix, dense_rows, is_sparse
from .categories import Level
from .limits import MAX_FEATURES, MAX_SPARSE_FEATURES, require_at_most, require_memory
from .numeric import Features, Layout, summarise
from .samples import Samples

# With more columns than this for each entry of a row, a dense design would be over ten times the
# size of a sparse one.
SPARSE_FROM = 16


def with_indicators(numbers: Floats, slots: Sequence[Indices], widths: Sequence[int]) -> Floats:
    """`numbers`, and then a block of each width with a 1 in each row's slot."""
    n_rows, start = numbers.shape
    total = start + sum(widths)
    require_memory(n_rows * total, "X with a column for each level", "Merge rare levels.")
    matrix = np.zeros((n_rows, total))
    matrix[:, :start] = numbers
    for slot, width in zip(slots, widths, strict=True):
        matrix[np.arange(n_rows), start + slot] = 1.0
        start += width
    return matrix


def with_sparse_indicators(
    numbers: Matrix, slots: Sequence[Indices], widths: Sequence[int]
) -> Matrix:
    """The same as a sparse matrix."""
    from scipy import sparse

    n_rows = numbers.shape[0]
    columns = (np.column_stack(slots) + np.cumsum([0, *widths[:-1]])).ravel()
    starts = len(slots) * np.arange(n_rows + 1)
    blocks = sparse.csr_array((np.ones(len(columns)), columns, starts), (n_rows, sum(widths)))
    parts = [sparse.csr_array(numbers, dtype=float), blocks]
    return sparse.csr_array(sparse.hstack(parts, format="csr"))


def on_matrix(samples: Samples, matrix: Matrix, layout: Layout, n_threads: int | None) -> Samples:
    """The rows in use alone, with `matrix`, which has a row for each, as their features."""
    rows = np.arange(matrix.shape[0])
    features = Features(matrix, layout, summarise(matrix, rows, n_threads))
    targets = samples.targets[samples.order]
    return dataclasses.replace(samples, features=features, targets=targets, order=rows)


def one_hot(samples: Samples, n_threads: int | None) -> tuple[Samples, list[tuple[Level, ...]]]:
    """Samples of numbers alone, and the levels that got a column: those of the rows in use."""
    features = samples.features
    if not features.categories:
        return samples, []
    levels, slots = [], []
    for category in features.categories:
        codes = category.codes[samples.order]
        shown = np.bincount(codes, minlength=len(category.levels)) > 0
        levels.append(tuple(category.levels[code] for code in np.flatnonzero(shown)))
        slots.append((np.cumsum(shown) - 1)[codes])
    widths, layout = list(map(len, levels)), features.layout
    total = samples.n_features + sum(widths)
    widest = layout.name_of(layout.categories[int(np.argmax(widths))])
    keep_sparse = is_sparse(features.values) or total > SPARSE_FROM * layout.width
    require_at_most(
        total,
        MAX_SPARSE_FEATURES if keep_sparse else MAX_FEATURES,
        "Numbers and levels in X",
        f"Drop {widest}, which has {max(widths):,} levels, or merge its rare ones by a fixed list.",
    )
    if keep_sparse:
        matrix = with_sparse_indicators(features.values[samples.order], slots, widths)
    else:
        matrix = with_indicators(dense_rows(features.values, samples.order), slots, widths)
    names = coefficient_names(layout, levels)
    return on_matrix(samples, matrix, Layout.of_matrix(names, len(names)), n_threads), levels


def coefficient_names(layout: Layout, levels: Sequence[Sequence[Level]]) -> tuple[object, ...]:
    """Each number's name, and then `(column, level)` for each level."""
    names = layout.names or range(layout.width)
    pairs = zip(layout.categories, levels, strict=True)
    of_levels = ((names[k], level) for k, own in pairs for level in own)
    return (*(names[k] for k in layout.numbers), *of_levels)
