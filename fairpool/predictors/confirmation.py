"""Checking, on the rows, that a model predicts by the score that was read from it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._arrays import Flags, Floats, logistic
from .._core.scales import blurred_constants
from .._inputs.numeric import Features
from .base import LinearModel
from .outputs import Outputs
from .refusal import NeedsHeldOutRowsError

# The float64 rounding that terms which cancel may leave: in log odds, and in the targets' range.
HARMLESS_IN_MARGIN, HARMLESS_IN_TARGET = 1e-5, 1e-4
BLURRED_SHARE = 1e-6  # of those, for a column that the anchors take to be constant
EPSILON = float(np.finfo(float).eps)


class Confirmed(NamedTuple):
    scores: Floats  # of each row
    is_logistic: bool  # whether the model also gives probabilities, the logistic function of those


def _is_rounding(
    errors: Floats, linear: LinearModel, features: Features, scores: Floats, harmless: Floats
) -> Flags:
    """For each row, whether float32 rounding explains an error that does no harm."""
    # The reach takes a pass over the rows, and for most, the score itself is large enough.
    explained = errors <= np.minimum(4e-6 * np.abs(scores), harmless)
    if len(doubtful := np.flatnonzero(~explained)):
        # A scaler that centres gives even a row of zeros the terms of a mean row.
        of_mean_row = np.nansum(np.abs(linear.score.coef * features.summary.mean))
        reach = linear.score.reach(features, doubtful) + of_mean_row
        slack = np.minimum(4e-6 * reach, harmless[doubtful] + 1e-13 * np.abs(scores[doubtful]))
        explained[doubtful] = errors[doubtful] <= slack
    return explained


def _refuse_cancelling_terms(
    name: str, linear: LinearModel, features: Features, scores: Floats, allowed: float
) -> None:
    """Rounding is then a part of the score, which is no longer linear."""
    score, most = linear.score, allowed / EPSILON
    terms = score.largest_terms(features)
    for column in blurred_constants(features.summary):
        if terms[column] > BLURRED_SHARE * most:
            raise NeedsHeldOutRowsError(
                f"{features.column_name(column)} is constant but for rounding, which this {name} "
                "magnifies. Drop that column, and train again."
            )
    reach = score.cancelling_reach(features, np.arange(len(scores)), scores - linear.cut, most)
    if reach > most:
        is_of_numbers = terms.sum() > most / 4
        cause = features.column_name(int(terms.argmax())) if is_of_numbers else "its levels"
        raise NeedsHeldOutRowsError(
            f"The terms of this {name}'s score reach {reach:.0e} and cancel, so rounding "
            f"decides much of it. Look at {cause}. Drop a column that is nearly constant or "
            "repeats others, or subtract a large offset, and train again."
        )


def confirm(
    linear: LinearModel,
    outputs: Outputs,
    features: Features,
    targets: Floats,
    has_threshold: bool,
) -> Confirmed:
    """Refuse a model that does not predict by its score."""
    is_own = outputs.model is linear.fit
    scores = outputs.scores if is_own else linear.score.of_table(features)
    allowed = HARMLESS_IN_MARGIN
    if linear.classes is None:
        allowed = HARMLESS_IN_TARGET * float(np.ptp(targets) or 1)
    _refuse_cancelling_terms(outputs.name, linear, features, scores, allowed)
    if is_own:
        return Confirmed(scores, linear.classes is not None)
    predicted = np.ravel(outputs.predicted)
    if linear.classes is None:
        errors, harmless = np.abs(predicted - scores), np.full(len(scores), allowed)
    else:
        margins = scores - linear.cut
        errors = np.abs(margins) * ((predicted == linear.classes[1]) != (margins > 0))
        harmless = 1e-3 * (1 + np.abs(scores))
    agrees = _is_rounding(errors, linear, features, scores, harmless)
    if not agrees.all():
        raise NeedsHeldOutRowsError(
            f"The predictions of this {outputs.name} are not those of its linear score, first in "
            f"row {agrees.argmin()}: it has a link function, a threshold or a non-linear part, or "
            "it magnifies float32 rounding, as a scaler does in a nearly constant column."
        )
    if linear.classes is None or not outputs.has_probabilities:
        return Confirmed(scores, False)
    errors = np.abs(outputs.probabilities[:, 1] - logistic(scores))
    is_logistic = bool(
        errors.max() <= 1e-4
        and _is_rounding(errors - 1e-6, linear, features, scores, harmless).all()
    )
    if (has_threshold or linear.cut_is_log_odds) and not is_logistic:
        raise NeedsHeldOutRowsError(
            f"The probabilities of this {outputs.name} are not the logistic function of its score, "
            "so the threshold is not known to be one on that score."
        )
    return Confirmed(scores, is_logistic)
