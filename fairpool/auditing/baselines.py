"""The loss of predicting each group's base rate: what a model's loss should be read beside.

A group whose outcomes are nearly all alike has a small loss under any sensible model. These are
estimates, and take no part of `delta`.
"""

from __future__ import annotations

import dataclasses

import numpy as np

from .._arrays import Floats
from .._core.labels import sum_by_code
from .._inputs.columns import blocks
from ..bounds.certificate import Certificate
from ..bounds.scored import ScoredRows
from ..metrics.base import Bounded, Limits, Predictions
from ..metrics.rates import FalseNegativeRate, SelectionRate
from .evidence import Evidence


def with_baseline(evidence: Evidence, certificate: Certificate, metric: Bounded) -> Certificate:
    """Each cell's baseline is taken on the rows that its interval came from."""
    if not metric.is_loss:
        return certificate
    trained = None if evidence.trained is None else evidence.trained.rows
    baseline = np.full(len(certificate.groups), np.nan)
    is_held_out, has_rows = certificate.source == "held out", certificate.sizes > 0
    for rows, cells in ((evidence.held_out, is_held_out), (trained, has_rows & ~is_held_out)):
        if rows is not None and np.any(cells):
            losses = _of_base_rates if metric.classifies else _of_mean_targets
            baseline[cells] = losses(rows, metric, certificate.metric_range)[cells]
    return dataclasses.replace(certificate, baseline=baseline)


def _of_base_rates(rows: ScoredRows, metric: Bounded, limits: Limits) -> Floats:
    # These two rates average over the positive rows and over all, whose counts are at hand.
    positives = rows.tally(FalseNegativeRate(), limits).sizes
    rates = positives / np.maximum(rows.tally(SelectionRate(), limits).sizes, 1)
    predicted = metric.read(Predictions(decisions=rates >= 0.5, probabilities=rates))
    if_positive, if_negative = (
        metric.of_rows(predicted, np.full(len(rates), outcome)) for outcome in (True, False)
    )
    return np.asarray(rates * if_positive + (1 - rates) * if_negative)


def _of_mean_targets(rows: ScoredRows, metric: Bounded, limits: Limits) -> Floats:
    """A mean lies in the targets' range, so no cap applies."""
    sizes, (totals, losses) = np.maximum(rows.sizes, 1), np.zeros((2, rows.n_groups))
    parts = [(rows.codes[block], rows.outcomes[block]) for block in blocks(len(rows.codes))]
    for codes, targets in parts:
        totals += sum_by_code(codes, targets, rows.n_groups)
    means = totals / sizes
    for codes, targets in parts:
        losses += sum_by_code(codes, metric.of_rows(means.take(codes), targets), rows.n_groups)
    return np.asarray(losses / sizes)
