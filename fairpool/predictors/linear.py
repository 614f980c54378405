"""The linear score inside a fitted model, ours or another library's."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._arrays import Labels
from .._inputs.limits import MAX_MAGNITUDE
from .._inputs.numeric import Layout
from .._score import LinearScore
from ..model import Model
from .refusal import NeedsHeldOutRowsError
from .scalers import affine_map, flattened


class LinearModel(NamedTuple):
    score: LinearScore
    classes: Labels | None  # a positive score favours the second
    layout: Layout
    fit: Model | None = None  # the fairpool fit behind it, if there is one
    chosen_by: str | None = None  # what looked at the rows besides that fit


def read_linear(model: Any) -> LinearModel:
    if isinstance(model, Model):
        return LinearModel(model._score, model.classes, model._layout, model)
    if isinstance(getattr(model, "model_", None), Model):
        return read_linear(model.model_)
    if hasattr(model, "best_estimator_"):
        return read_linear(model.best_estimator_)._replace(chosen_by="picked by a search")
    linear = _read_pipeline(model) if hasattr(model, "steps") else _read_coefficients(model)
    names = getattr(model, "feature_names_in_", None)
    return (
        linear
        if names is None
        else linear._replace(layout=linear.layout._replace(names=tuple(names)))
    )


def _read_coefficients(model: Any) -> LinearModel:
    name = type(model).__name__
    if not (hasattr(model, "coef_") and hasattr(model, "predict")):
        raise NeedsHeldOutRowsError(
            f"model must be a fitted linear model, and this {name} has no coef_: it is not "
            "linear, or not fitted yet."
        )
    coef = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    coef = np.atleast_2d(np.array(coef, dtype=float))
    intercept = np.ravel(np.asarray(getattr(model, "intercept_", 0.0), dtype=float))
    classes = getattr(model, "classes_", None)
    if len(coef) != 1 or (classes is not None and len(classes) != 2):
        raise ValueError(
            f"model must have one score, for two classes or one target, and this {name} has "
            f"{len(coef)}. Certify one binary or single-target model at a time."
        )
    if not np.all(np.abs(np.append(coef, intercept)) <= MAX_MAGNITUDE):
        raise ValueError(
            f"model has coefficients that are NaN or over {MAX_MAGNITUDE:g}. Fit it again."
        )
    score = LinearScore(coef[0], float(intercept[0]))
    return LinearModel(
        score, None if classes is None else np.asarray(classes), Layout.of_matrix(None, coef.size)
    )


def _read_pipeline(pipeline: Any) -> LinearModel:
    linear = read_linear(pipeline.steps[-1][1])
    for name, step in reversed(flattened(pipeline.steps[:-1])):
        (coef, intercept), (factor, shift) = linear.score[:2], affine_map(name, step)
        linear = linear._replace(
            score=LinearScore(coef * factor, intercept + float(np.sum(coef * shift))),
            layout=linear.layout._replace(names=None),
            chosen_by="trained behind a fitted scaler",
        )
    return linear
