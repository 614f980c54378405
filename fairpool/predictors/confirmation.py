"""Checking, on the rows, that a model predicts by the score that was read from it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._arrays import Flags, Floats, Indices, logistic
from .._inputs.numeric import Features
from .._matrices import mapped, row_blocks
from .._score import LinearScore
from .base import LinearModel
from .outputs import Outputs
from .refusal import NeedsHeldOutRowsError

# Of a group's small margins: well above float32 rounding.
TIE, SMALL_QUANTILE = 0.02, 0.02
# A bound may tell even such rows from the boundary. So a group may have one, and this share of the
# deviation of its rarest pair of decision and outcome: under a tenth of any rate's margin.
STRAY_DEVIATIONS = 0.25
# Of a row's own reach: float64 rounding, as where a scorecard's points sum to the cut.
EXACT_TIE = 1e-14


class Confirmed(NamedTuple):
    scores: Floats  # of each row
    is_logistic: bool  # whether the model also gives probabilities, the logistic function of those


class Decided(NamedTuple):
    """For each row."""

    scores: Floats
    decisions: Flags
    outcomes: Flags
    groups: Indices


def _reach(score: LinearScore, features: Features, rows: Indices) -> Floats:
    """How large each row's score would be if none of its terms cancelled."""
    missing = None if score.missing is None else np.abs(score.missing)
    absolute = LinearScore(np.abs(score.coef), abs(score.intercept), (), missing)
    reach = np.empty(len(rows))
    for part, block in row_blocks(features.values, rows):
        reach[part] = absolute.of(mapped(block, np.abs))
    for lookup, category in zip(score.lookups, features.categories, strict=True):
        reach += np.abs(lookup.of(category.levels))[category.codes[rows]]
    return reach


def _is_rounding(
    errors: Floats, linear: LinearModel, features: Features, scores: Floats, harmless: Floats
) -> Flags:
    """For each row, whether float32 rounding explains an error that does no harm."""
    # The reach takes a pass over the rows, and for most, the score itself is large enough.
    explained = errors <= np.minimum(4e-6 * np.abs(scores), harmless)
    if len(doubtful := np.flatnonzero(~explained)):
        reach = _reach(linear.score, features, doubtful)
        slack = np.minimum(4e-6 * reach, harmless[doubtful] + 1e-13 * reach)
        explained[doubtful] = errors[doubtful] <= slack
    return explained


def confirm(
    linear: LinearModel,
    outputs: Outputs,
    features: Features,
    targets: Floats,
    has_threshold: bool,
) -> Confirmed:
    """Refuse a model that does not predict by its score."""
    if outputs.model is linear.fit:
        return Confirmed(outputs.scores, linear.classes is not None)
    scores, predicted = linear.score.of_table(features), np.ravel(outputs.predicted)
    if linear.classes is None:
        errors, harmless = np.abs(predicted - scores), np.full(len(scores), 1e-4 * np.ptp(targets))
    else:
        margins = scores - linear.cut
        errors = np.abs(margins) * ((predicted == linear.classes[1]) != (margins > 0))
        harmless = 1e-3 * (1 + np.abs(scores))
    agrees = _is_rounding(errors, linear, features, scores, harmless)
    if not agrees.all():
        raise NeedsHeldOutRowsError(
            f"The predictions of this {outputs.name} are not those of its linear score, first in "
            f"row {agrees.argmin()}: it has a link function, a threshold or a non-linear part."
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


def _are_strays(sizes: Floats, differs: Flags, kinds: Indices) -> bool:
    """Whether a group's rows that are decided otherwise are few, and their margins negligible.

    A rate's bound may magnify the score at will, and may give up a group's largest margins to do
    so. Only that group's small ones are a safe measure.
    """
    most = 1 + STRAY_DEVIATIONS * np.bincount(kinds, minlength=4).min() ** 0.5
    if differs.all() or np.count_nonzero(differs) > most:
        return False
    return bool(sizes[differs].max() <= TIE * np.quantile(sizes[~differs], SMALL_QUANTILE))


def confirm_decisions(
    name: str, score: LinearScore, cut: float, features: Features, rows: Decided
) -> None:
    """Refuse audited decisions that are not those of `score` at `cut`, which the bound is about."""
    margins = rows.scores - cut
    agrees = np.asarray(rows.decisions == (margins > 0))
    if len(doubtful := np.flatnonzero(~agrees)):
        sizes, kinds = np.abs(margins), 2 * (margins > 0) + rows.outcomes
        reach = _reach(score, features, doubtful) + abs(cut)
        agrees[doubtful] = sizes[doubtful] <= EXACT_TIE * reach
        for group in np.unique(rows.groups[~agrees]):
            own = rows.groups == group
            if not _are_strays(sizes[own], ~agrees[own], kinds[own]):
                break
            agrees[own] = True
    if not agrees.all():
        raise NeedsHeldOutRowsError(
            f"The decisions of this {name} are not those of its linear score at that threshold, "
            f"first in row {agrees.argmin()}. Its decision_function may be another function of the "
            "score, or its probabilities may be rounded too coarsely, as float32 can round them. "
            "If X is float32, pass it as float64."
        )
