"""Huge entries, such as codes for "missing", that can hold an unpenalised logistic fit back.

Such an entry supplies nearly all of its column's curvature, even once its row's loss is lost in
rounding. The fit then seems to have converged, with that coefficient still near 0. But a row whose
loss can fall to 0 asks only for a score of the right sign, as it would with a merely large entry.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._arrays import Flags, Floats, Indices
from .._inputs.numeric import Summary
from .._inputs.samples import Samples
from .._matrices import columns_of, dense_rows
from ..model import Model
from ..status import Status
from .restating import Refit, leading_columns, replaced

HUGE = 1e4  # from a column's usual values, in their own spread; a fit passes a lesser one unaided
# At the first such distance, a fit frees every coefficient that should be. At the second, pinning
# the others near 0 costs the objective under 1e-7.
FIRST_SHRUNK, LAST_SHRUNK = 1e5, 1e8
TOL_BESIDE_HUGE_ENTRIES = 1e-10  # gains must fall well below the inverse of the distance
# A row with this margin holds no fit back, unless it lies so far out that its rounding may.
FREE_MARGIN, HARMLESS_DISTANCE = 100, 1e6
LEAST_CODE = 999  # narrower columns are not searched, which spares most tables any work
SCREENED_ROWS, FEWEST_SHORT_STEPS = 32, 0.2  # a code in half of the rows leaves a third short


class _Column(NamedTuple):
    place: int
    values: Floats  # of the rows in use
    centre: float
    distances: Floats  # from the centre, in the usual values' spread

    @property
    def is_huge(self) -> Flags:
        return self.distances > HUGE

    def asks_for_one_sign(self, targets: Floats) -> bool:
        wants_positive = ((self.values - self.centre) * targets)[self.is_huge] > 0
        return bool(wants_positive.all() or not wants_positive.any())


def fits_with_huge_entries_shrunk(
    model: Model, samples: Samples, summary: Summary, refit: Refit, n_threads: int | None
) -> Iterator[Model]:
    """One for each choice of columns that may free the model. Its risks are the shrunk rows'."""
    if model.classes is None:
        return
    if not (found := list(_with_huge_entries(samples, _suspects(samples, summary)))):
        return
    targets, distances = samples.targets[samples.order], np.array([c.distances for c in found])
    margins = samples.margins(model.coef, model.intercept)[distances.max(axis=0) > HUGE]
    is_free = margins.min() > FREE_MARGIN and distances.max() <= HARMLESS_DISTANCE
    if is_free and model.status == Status.CONVERGED:
        return

    def freed(columns: list[_Column]) -> Model:
        tol = min(model.tol, TOL_BESIDE_HUGE_ENTRIES)
        guess = refit(_shrunk(samples, columns, FIRST_SHRUNK, n_threads), tol, None)
        return refit(_shrunk(samples, columns, LAST_SHRUNK, n_threads), tol, guess)

    # Codes of both classes have a real say in a column, unless their rows have codes in others too.
    one_sided = [each for each in found if each.asks_for_one_sign(targets)]
    if one_sided:
        yield freed(one_sided)
    if len(one_sided) < len(found) and (distances > HUGE).sum(axis=0).max() > 1:
        yield freed(found)


def _shrunk(samples: Samples, found: list[_Column], most: float, n_threads: int | None) -> Samples:
    # One factor for all of a row's huge entries keeps the sign of their sum.
    excesses = np.maximum(np.max([each.distances for each in found], axis=0) / most, 1)
    values = [
        np.where(each.is_huge, each.centre + (each.values - each.centre) / excesses, each.values)
        for each in found
    ]
    places = np.array([each.place for each in found])
    return replaced(samples, places, np.column_stack(values), n_threads)


def _suspects(samples: Samples, summary: Summary) -> Indices:
    """Columns in which a few rows often differ by little, for their span, or never differ."""
    spans = summary.high - summary.low
    if not len(columns := leading_columns(samples, spans, LEAST_CODE)):
        return columns
    rows = samples.order[:: 1 + len(samples.order) // SCREENED_ROWS]
    steps = np.abs(np.diff(dense_rows(samples.features.values, rows, columns), axis=0))
    n_steps, n_long = (np.sum(steps > least, axis=0) for least in (0, spans[columns] / HUGE))
    return columns.compress(n_steps - n_long >= FEWEST_SHORT_STEPS * n_steps)


def _with_huge_entries(samples: Samples, places: Indices) -> Iterator[_Column]:
    read = columns_of(samples.features.values, places, samples.order)
    for place, values in zip(places.tolist(), read, strict=True):
        centre = float(np.quantile(values, 0.5, method="lower"))
        # Codes are few among the distinct values, however often they occur.
        distances = np.abs(values - centre)
        away = np.unique(distances[distances > 0])
        column = _Column(place, values, centre, distances / away[len(away) // 4])
        if column.is_huge.any():
            yield column
