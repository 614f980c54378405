"""Checking, on the rows, that a model predicts by the score that was read from it."""

from __future__ import annotations

import numpy as np

from .._arrays import Floats, logistic
from .._inputs.numeric import Features
from .._score import LinearScore
from ..metrics.base import Predictions
from .base import LinearModel
from .outputs import Outputs
from .refusal import NeedsHeldOutRowsError

BLOCK_ENTRIES = 1 << 16
TIE = 1e-3  # of the usual margin: well above float32 rounding, and far below any posterior's noise


def _reach(score: LinearScore, features: Features) -> Floats:
    """How large each row's score would be if none of its terms cancelled."""
    missing = None if score.missing is None else np.abs(score.missing)
    absolute = LinearScore(np.abs(score.coef), abs(score.intercept), (), missing)
    blocks = np.array_split(features.values, 1 + features.values.size // BLOCK_ENTRIES)
    reach = np.concatenate([absolute.of(np.abs(block)) for block in blocks])
    for lookup, category in zip(score.lookups, features.categories, strict=True):
        reach += np.abs(lookup.of(category.levels))[category.codes]
    return reach


def _rounding_slack(
    linear: LinearModel, features: Features, scores: Floats, spread: float
) -> Floats:
    """How far a row's prediction may be from its score: float32 rounding, where harmless."""
    reach = _reach(linear.score, features)
    harmless = 1e-4 * spread if linear.classes is None else 1e-3 * (1 + abs(scores))
    return np.asarray(np.minimum(4e-6 * reach, harmless + 1e-13 * reach))


def confirm(
    linear: LinearModel,
    outputs: Outputs,
    features: Features,
    targets: Floats,
    has_threshold: bool,
) -> bool:
    """Refuse a model that does not predict by its score.

    Returns whether it also gives probabilities that are the logistic function of that score.
    """
    if outputs.model is linear.fit:
        return linear.classes is not None
    scores = linear.score.of_table(features)
    slack = _rounding_slack(linear, features, scores, float(np.ptp(targets)))
    predicted = np.ravel(outputs.predicted)
    if linear.classes is None:
        agrees = np.abs(predicted - scores) <= slack
    else:
        margins = scores - linear.cut
        agrees = (np.abs(margins) <= slack) | ((predicted == linear.classes[1]) == (margins > 0))
    if not agrees.all():
        raise NeedsHeldOutRowsError(
            f"The predictions of this {outputs.name} are not those of its linear score, first in "
            f"row {agrees.argmin()}: it has a link function, a threshold or a non-linear part."
        )
    if linear.classes is None or not outputs.has_probabilities:
        return False
    error = np.abs(outputs.probabilities[:, 1] - logistic(scores))
    is_logistic = bool(np.all(error <= np.minimum(slack + 1e-6, 1e-4)))
    if (has_threshold or linear.cut_is_log_odds) and not is_logistic:
        raise NeedsHeldOutRowsError(
            f"The probabilities of this {outputs.name} are not the logistic function of its score, "
            "so the threshold is not known to be one on that score."
        )
    return is_logistic


def confirm_decisions(name: str, margins: Floats, predictions: Predictions) -> None:
    """Refuse audited decisions that are not the signs of `margins`, which the bound is about.

    A rate's bound may magnify the score at will, so a tie is judged by the margins' own size.
    """
    is_tie = np.abs(margins) <= TIE * np.sqrt(np.mean(margins**2))
    agrees = is_tie | (predictions.decisions == (margins > 0))
    if not agrees.all():
        raise NeedsHeldOutRowsError(
            f"The decisions of this {name} are not those of its linear score at that threshold, "
            f"first in row {agrees.argmin()}. Its decision_function may be another function of the "
            "score, or its probabilities may be rounded too coarsely, as float32 can round them."
        )
