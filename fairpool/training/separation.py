"""Finding the columns along which a logistic fit with no ridge or radius could improve for ever."""

from __future__ import annotations

import dataclasses

import numpy as np

from .._arrays import Flags, Indices
from .._inputs.numeric import Features, Layout, Summary, summarise
from .._inputs.samples import Samples
from .._problem import centring_offsets
from .._score import LinearScore
from .._solving import Penalty, prepare
from ..losses import SQUARED
from ..malfare import normalised
from ..model import Model

SCREENED_ROWS = 256  # enough to clear nearly every dense column without a pass over the rows
# A separated row's margin grows by about 1 a Newton step, and a fit takes more steps than this.
SATURATED_MARGIN = 4.0
UNCHANGED_SCORE = 1e-6  # a change this small is rounding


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
    signs = samples.targets[samples.order]
    margins = signs * samples.scores(model.coef, model.intercept)
    if margins.min() > 0:
        return list(np.flatnonzero(reaches > reaches.max() / 10).tolist())
    columns = np.flatnonzero(reaches > SATURATED_MARGIN)
    if len(columns) < 2 or not margins.max() > SATURATED_MARGIN:
        return None
    rest = np.delete(model.coef * origin, columns).sum()
    suspects = _of_columns(samples, summary, columns)
    direction = _unresisted(
        suspects.keep_rows(margins <= SATURATED_MARGIN),
        LinearScore(model.coef[columns], model.intercept + rest),
        model.fit_intercept,
        n_threads,
    )
    gains = signs * suspects.scores(direction.coef, direction.intercept)
    if not (gains.max() > 1 and gains.min() > -UNCHANGED_SCORE):
        return None
    return list(columns[np.abs(direction.coef) * spans[columns] > 1e-3 * gains.max()].tolist())


def _of_columns(samples: Samples, summary: Summary, columns: Indices) -> Samples:
    features = Features(
        samples.features.values[:, columns],
        Layout.of_matrix(None, len(columns)),
        Summary(*(each[columns] for each in summary)),
    )
    return dataclasses.replace(samples, features=features)


def _unresisted(
    rows: Samples, score: LinearScore, intercept: bool, n_threads: int | None
) -> LinearScore:
    """The part of `score` that is 0 on all these rows: a least-squares fit of 0, from there."""
    rows = dataclasses.replace(rows, targets=np.zeros(len(rows.targets)))
    summary = rows.features.summary
    offsets = centring_offsets(summary) * intercept
    design = prepare(rows, summary, SQUARED, intercept, n_threads, offsets)
    start = np.append(score.coef, [score.intercept + score.coef @ offsets] * intercept)
    tolerance = UNCHANGED_SCORE**2 / len(rows.order)
    found = design.minimise(normalised(rows.sizes), Penalty(), tolerance, start).coef
    coef, constant = np.split(found, [len(offsets)])
    return LinearScore(coef, float(constant.sum() - coef @ offsets))
