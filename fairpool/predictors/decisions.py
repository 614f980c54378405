"""From a model's outputs, or a column of predictions, to what they say of the positive label."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._arrays import Floats, Labels
from .._inputs.labels import Coded, encode_labels
from .._inputs.numeric import as_numbers
from .._inputs.predictions import as_own_numbers, as_predictions
from ..metrics.base import Predictions
from .classes import Classes
from .outputs import Outputs

DEFAULT_THRESHOLD = 0.5  # for probabilities that come with no decisions


def cut_for(threshold: float, has_probabilities: bool) -> float:
    """The score at which a decision by `threshold` changes."""
    return math.log(threshold) - math.log1p(-threshold) if has_probabilities else threshold


def of_model(outputs: Outputs, classes: Classes, threshold: float | None) -> Predictions:
    if outputs.classes is None and not outputs.has_probabilities:
        return _of_bare_model(outputs, classes, threshold)
    probabilities = _probabilities(outputs, classes) if outputs.has_probabilities else None
    if threshold is None:
        name = outputs.prediction_name
        decisions = classes.are_positive(encode_labels(outputs.predicted, name), name)
    elif probabilities is not None:
        if not 0 < threshold < 1:
            raise ValueError(
                f"threshold={threshold:g} applies to this model's probabilities, and so must lie "
                "strictly between 0 and 1."
            )
        decisions = probabilities >= threshold
    elif outputs.has_scores:
        scores = as_numbers(outputs.scores, f"The score of this {outputs.name}")
        decisions = (scores if classes.positive_place else -scores) >= threshold
    else:
        raise ValueError(
            f"threshold needs probabilities or scores, and this {outputs.name} has neither "
            "predict_proba nor decision_function. Leave it out to audit the model's own decisions."
        )
    return Predictions(decisions, probabilities)


def _probabilities(outputs: Outputs, classes: Classes) -> Floats:
    name, both = f"The predict_proba of this {outputs.name}", outputs.probabilities
    if both.ndim != 2 or both.shape[1] != 2:
        raise ValueError(f"{name} must give a column for each of two classes, not {both.shape}.")
    probabilities = as_own_numbers(both[:, classes.positive_place], name)
    if not _are_probabilities(probabilities):
        raise ValueError(f"{name} gives values outside [0, 1].")
    return probabilities


def _of_bare_model(outputs: Outputs, classes: Classes, threshold: float | None) -> Predictions:
    """A model with only `predict`, whose numbers are taken to rise towards the later label."""
    name = outputs.prediction_name
    column = as_predictions(outputs.predicted, name)
    gives_labels = threshold is None and classes.include(decided_labels(column))
    if classes.positive_place == 0 and not gives_labels:
        raise ValueError(
            f"This {outputs.name} names no classes, so it is unclear how its numbers bear on "
            f"positive={classes.positive!r}. Leave positive out, or pass predictions for that "
            "label in place of the model."
        )
    return of_column(column, classes, threshold, name)


def of_column(
    column: Labels | Coded, classes: Classes, threshold: float | None, name: str
) -> Predictions:
    """Decisions in the classes' labels, or probabilities or scores of the positive one."""
    if isinstance(column, Coded):
        if threshold is not None:
            raise ValueError(
                f"threshold needs numbers, and {name} holds the labels {column.labels.tolist()}. "
                "Leave it out: these are decisions already."
            )
        return Predictions(classes.are_positive(column, name))
    probabilities = column if _are_probabilities(column) else None
    found = decided_labels(column)
    if threshold is None and classes.include(found):
        decisions = column == classes.positive
        return Predictions(decisions, decisions)
    if found == [0, 1]:
        _require_that_one_is_positive(classes, name)
    if threshold is not None:
        return Predictions(column >= threshold, probabilities)
    if probabilities is None:
        raise ValueError(
            f"{name} runs from {column.min():g} to {column.max():g}, so it holds scores, not "
            f"probabilities or the labels {list(classes.labels)}. Pass threshold: the least score "
            "that is decided positive."
        )
    return Predictions(probabilities >= DEFAULT_THRESHOLD, probabilities)


def _require_that_one_is_positive(classes: Classes, name: str) -> None:
    unclear = (
        f"{name} holds 0 and 1, but the classes are {list(classes.labels)}, so it is unclear which "
        "stands for which."
    )
    if classes.negative == 1 or classes.positive == 0:
        raise ValueError(f"{unclear} Pass the decisions in those labels, with no threshold.")
    if classes.positive != 1 and not classes.was_chosen:
        raise ValueError(f"{unclear} Pass positive: the label that 1, or True, stands for.")


def decided_labels(column: Labels | Coded) -> list[Any] | None:
    """The column's one or two labels, or None if it has more values or a fraction."""
    if isinstance(column, Coded):
        return list(column.labels.tolist())
    low, high = column.min().item(), column.max().item()
    if low % 1 or high % 1:
        return None
    if low == high:
        return [low]
    at_ends = np.count_nonzero(column == low) + np.count_nonzero(column == high)
    return [low, high] if at_ends == len(column) else None


def _are_probabilities(values: Labels) -> bool:
    return bool(values.min() >= 0 and values.max() <= 1)
