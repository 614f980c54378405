"""Checking, on the rows, that a model predicts by the score that was read from it."""

from __future__ import annotations

import numpy as np

from .._arrays import Floats, linear_scores, logistic
from .linear import LinearModel
from .outputs import Outputs
from .refusal import NeedsHeldOutRowsError

BLOCK_ENTRIES = 1 << 16


def _rounding_slack(linear: LinearModel, X: Floats, scores: Floats, spread: float) -> Floats:
    """How far a row's prediction may be from its score: float32 rounding, where harmless."""
    coef, intercept = linear.score
    blocks = np.array_split(X, -(-X.size // BLOCK_ENTRIES))
    reach = np.concatenate([linear_scores(np.abs(x), np.abs(coef), abs(intercept)) for x in blocks])
    harmless = 1e-4 * spread if linear.classes is None else 1e-3 * (1 + abs(scores))
    return np.asarray(np.minimum(4e-6 * reach, harmless + 1e-13 * reach))


def confirm(linear: LinearModel, outputs: Outputs, X: Floats, targets: Floats) -> bool:
    """Refuse a model that does not predict by its score.

    Returns whether it also gives probabilities that are the logistic function of that score.
    """
    if outputs.model is linear.fit:
        return linear.classes is not None
    scores = linear.score.of(X)
    slack = _rounding_slack(linear, X, scores, float(np.ptp(targets)))
    predicted = np.ravel(outputs.predicted)
    if linear.classes is None:
        agrees = np.abs(predicted - scores) <= slack
    else:
        agrees = (np.abs(scores) <= slack) | ((predicted == linear.classes[1]) == (scores > 0))
    if not agrees.all():
        raise NeedsHeldOutRowsError(
            f"The predictions of this {outputs.name} are not those of its linear score, first in "
            f"row {agrees.argmin()}: it has a link function, a threshold or a non-linear part."
        )
    if linear.classes is None or not outputs.has_probabilities:
        return False
    error = np.abs(outputs.probabilities[:, 1] - logistic(scores))
    return bool(np.all(error <= np.minimum(slack + 1e-6, 1e-4)))
