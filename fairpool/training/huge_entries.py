"""Huge entries, such as codes for "missing", that can hold an unpenalised logistic fit back.

Such an entry supplies nearly all of its column's curvature, even once its row's loss is lost in
rounding. The fit then seems to have converged, with that coefficient still near 0. But if a
column's huge entries all ask for one sign, they ask for no more, and merely large ones do the same.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._arrays import Floats, Indices
from .._inputs.indicators import on_matrix
from .._inputs.samples import Samples
from .._matrices import columns_of, dense_rows

HUGE = 1e4  # from a column's usual values, in their own spread; a fit passes a lesser one unaided
# At the first such distance, a fit frees every coefficient that should be. At the second, pinning
# the others near 0 costs the objective under 1e-7.
SHRUNK = 1e5, 1e8
TOL_BESIDE_HUGE_ENTRIES = 1e-10  # gains must fall well below the inverse of the distance
LEAST_CODE = 999  # narrower columns are not searched, which spares most tables any work
SCREENED_ROWS, MOST_SEARCHED = 32, 256  # the widest columns are searched, since codes make them so


class _Huge(NamedTuple):
    column: int
    centre: float
    rows: Indices  # among those in use
    distances: Floats  # from the centre, with their signs
    spread: float


def with_huge_entries_shrunk(samples: Samples, n_threads: int | None) -> Iterator[Samples]:
    """The rows in use with such entries shrunk to each of `SHRUNK`. Nothing if there are none."""
    if found := list(_huge_entries(samples, _suspects(samples, n_threads))):
        yield from (_shrunk(samples, found, most, n_threads) for most in SHRUNK)


def _shrunk(samples: Samples, found: list[_Huge], most: float, n_threads: int | None) -> Samples:
    # One factor for all of a row's entries keeps the sign of its score.
    excesses = np.ones(len(samples.order))
    for each in found:
        np.maximum.at(excesses, each.rows, np.abs(each.distances) / (most * each.spread))
    X = samples.features.values[samples.order].astype(float)
    for column, centre, rows, distances, _ in found:
        X[rows, np.full(len(rows), column)] = centre + distances / excesses[rows]
    return on_matrix(samples, X, samples.features.layout, n_threads)


def _suspects(samples: Samples, n_threads: int | None) -> Indices:
    """Columns in which a few rows differ from each other by little or nothing, for their span."""
    low, high, _ = samples.summary(n_threads)
    if not len(columns := np.flatnonzero(high - low >= LEAST_CODE)):
        return columns
    columns = columns[np.argsort((low - high)[columns], kind="stable")[:MOST_SEARCHED]]
    rows = samples.order[:: 1 + len(samples.order) // SCREENED_ROWS]
    steps = np.abs(np.diff(dense_rows(samples.features.values, rows, columns), axis=0))
    is_long = steps * HUGE > (high - low)[columns]
    n_long, n_short = is_long.sum(axis=0), ((steps > 0) & ~is_long).sum(axis=0)
    return columns.compress(n_long <= 4 * n_short)  # even a code in half of the rows passes


def _huge_entries(samples: Samples, columns: Indices) -> Iterator[_Huge]:
    read = columns_of(samples.features.values, columns, samples.order)
    for column, values in zip(columns.tolist(), read, strict=True):
        # Codes are few among the distinct values, however often they occur.
        if len(distinct := np.unique(values)) < 3:
            continue
        middle, quarter = len(distinct) // 2, max(len(distinct) // 4, 1)
        below, centre, above = distinct[[middle - quarter, middle, middle + quarter]].tolist()
        spread = min(centre - below, above - centre)
        rows = np.flatnonzero((np.abs(values - centre) > HUGE * spread) & (values != 0))
        distances = values[rows] - centre
        if len(np.unique(distances * samples.targets[samples.order[rows]] > 0)) == 1:
            yield _Huge(column, centre, rows, distances, spread)
