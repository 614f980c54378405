"""Finding the columns along which a logistic fit with no ridge or radius could improve for ever."""

from __future__ import annotations

import numpy as np

from .._arrays import Flags, Floats
from .._inputs.numeric import summarise
from .._inputs.samples import Samples
from .._matrices import dense_rows
from ..model import Model

SCREENED_ROWS = 256  # enough to clear nearly every dense column without a pass over the rows
# A separated row's margin grows by about 1 a Newton step, and a fit takes more steps than this.
SATURATED_MARGIN = 4.0
NULL_EIGENVALUE = 1e-12  # of the largest


def separating_columns(model: Model, samples: Samples, n_threads: int | None) -> list[int] | None:
    """None unless they separate some rows and misplace none. Empty if one class is absent."""
    if model.classes is None or model.radius is not None:
        return None
    is_positive = samples.targets[samples.order] > 0
    if model.fit_intercept and (is_positive.all() or not is_positive.any()):
        return []
    if model.ridge:
        return None
    step = 1 + len(is_positive) // SCREENED_ROWS
    suspects = _lone_separators(model, samples, is_positive, step, n_threads)
    if suspects.any():
        summary = samples.summary(n_threads)
        varies = summary.high > summary.low if model.fit_intercept else summary.largest > 0
        alone = varies & _lone_separators(model, samples, is_positive, 1, n_threads)
        if alone.any():
            return list(np.flatnonzero(alone).tolist())
    return _joint_separators(model, samples, n_threads)


def _lone_separators(
    model: Model, samples: Samples, is_positive: Flags, step: int, n_threads: int | None
) -> Flags:
    """Columns in which, on every `step`th row, one class never exceeds the other."""
    rows, is_positive = samples.order[::step], is_positive[::step]
    positives, negatives = (
        summarise(samples.features.values, part, n_threads) if len(part) else None
        for part in (rows[is_positive], rows[~is_positive])
    )
    separates = np.zeros(samples.n_features, dtype=bool)
    for below, above in ((negatives, positives), (positives, negatives)):
        top, bottom = (
            -np.inf if below is None else below.high,
            np.inf if above is None else above.low,
        )
        separates |= top <= bottom if model.fit_intercept else (top <= 0) & (bottom >= 0)
    return separates


def _joint_separators(model: Model, samples: Samples, n_threads: int | None) -> list[int] | None:
    """Several columns together, such as the dummies of a category whose dropped level is pure.

    The fit itself points the way: along its large coefficients, keeping the unsaturated rows'
    scores as they are. That guess is then checked on every row.
    """
    summary = samples.summary(n_threads)
    origin = summary.mean if model.fit_intercept else np.zeros(samples.n_features)
    spans = summary.high - summary.low if model.fit_intercept else summary.largest
    reaches = np.abs(model.coef) * spans
    if not reaches.sum() > SATURATED_MARGIN:
        return None
    margins = (samples.targets * samples.scores(model.coef, model.intercept))[samples.order]
    if margins.min() > 0:
        return list(np.flatnonzero(reaches > reaches.max() / 10).tolist())
    columns = np.flatnonzero(reaches > SATURATED_MARGIN)
    if len(columns) < 2 or not margins.max() > SATURATED_MARGIN:
        return None
    design = dense_rows(samples.features.values, samples.order, columns)
    design = (design - origin[columns]) / spans[columns]
    parameters = model.coef[columns] * spans[columns]
    if model.fit_intercept:
        design = np.column_stack([design, np.ones(len(design))])
        parameters = np.append(parameters, model.intercept + model.coef @ origin)
    direction = _unresisted(design[margins <= SATURATED_MARGIN], parameters)
    gains = samples.targets[samples.order] * np.einsum("ij,j->i", design, direction)
    if not (gains.max() > 1 and gains.min() > -1e-6):
        return None
    return list(columns[np.abs(direction[: len(columns)]) > 1e-3 * gains.max()].tolist())


def _unresisted(design: Floats, parameters: Floats) -> Floats:
    """The part of `parameters` that changes the score of none of these rows."""
    values, axes = np.linalg.eigh(np.einsum("ij,ik->jk", design, design))
    null = axes[:, values <= NULL_EIGENVALUE * values[-1]]
    return np.asarray(null @ (parameters @ null))
