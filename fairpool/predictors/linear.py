"""The linear score inside a fitted model, ours or another library's."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from .._inputs.numeric import Layout
from .._predictor import Predictor
from .._score import LinearScore
from ..model import Model
from . import glms, wrappers
from .base import LinearModel, as_coefficients, is_from
from .pipelines import fold_pipeline
from .refusal import NeedsHeldOutRowsError


def read_linear(model: Any) -> LinearModel:
    if isinstance(model, Predictor):
        fit = model if isinstance(model, Model) else None
        return LinearModel(model._score, model.classes, model._layout, fit)
    if is_from("sklearn", model, "FrozenEstimator"):
        return read_linear(model.estimator)
    if is_from("statsmodels", model) and hasattr(model, "fit"):
        raise TypeError(
            f"model is a {type(model).__name__}. Pass the results that its fit returns."
        )
    if glms.is_statsmodels(model):
        return glms.read_statsmodels(model)
    if glms.is_glum(model):
        return glms.read_glum(model)
    if isinstance(getattr(model, "model_", None), Model):
        return read_linear(model.model_)
    if hasattr(model, "best_estimator_"):
        return wrappers.after_search(model, read_linear(model.best_estimator_))
    if hasattr(model, "steps"):
        return fold_pipeline(model, read_linear(model.steps[-1][1]))
    if wrappers.has_threshold(model):
        inner = read_linear(getattr(model, "estimator_", model.estimator))
        return wrappers.with_threshold(model, inner)
    if is_from("sklearn", model, "RANSACRegressor") and hasattr(model, "estimator_"):
        inner = read_linear(model.estimator_)
        return inner._replace(layout=inner.layout._replace(names=_names(model)), fit=None)
    if is_from("sklearn", model, "TransformedTargetRegressor") and hasattr(model, "regressor_"):
        return wrappers.in_target_units(model, read_linear(model.regressor_))
    return _read_coefficients(model)


def _names(model: Any) -> tuple[Any, ...] | None:
    names = getattr(model, "feature_names_in_", None)
    return None if names is None else tuple(names)


def _read_coefficients(model: Any) -> LinearModel:
    name = type(model).__name__
    if not (hasattr(model, "coef_") and hasattr(model, "predict")):
        raise _not_linear(model)
    coef = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    coef, classes = np.atleast_2d(as_coefficients(coef)), getattr(model, "classes_", None)
    if len(coef) != 1 or (classes is not None and len(classes) != 2):
        raise ValueError(
            f"model must have one score, for two classes or one target, and this {name} has "
            f"{len(coef)}. Certify one binary or single-target model at a time."
        )
    score = LinearScore(coef[0], float(np.ravel(as_coefficients(_intercept(model, coef.size)))[0]))
    layout = Layout.of_matrix(_names(model), coef.size)
    return LinearModel(score, None if classes is None else np.asarray(classes), layout)


def _intercept(model: Any, width: int) -> Any:
    if not is_from("sklearn", model, "PLSRegression", "PLSCanonical", "CCA"):
        return getattr(model, "intercept_", 0.0)
    own = copy.copy(model)  # its `intercept_` is for centred features
    vars(own).pop("feature_names_in_", None)
    return own.predict(np.zeros((1, width)))


def _not_linear(model: Any) -> TypeError:
    """Held-out rows are advised only for a model that could be audited on them."""
    name, wanted = type(model).__name__, "model must be a fitted linear model"
    if not hasattr(model, "predict"):
        return TypeError(
            f"{wanted}, and this {name} has no predict method. For plain coefficients, use "
            "fairpool.Scorecard."
        )
    is_fitted = any(key.endswith("_") for key in getattr(model, "__dict__", ()))
    if not is_fitted and any(
        is_from(library, model) for library in ("sklearn", "glum", "fairpool")
    ):
        return TypeError(f"{wanted}, and this {name} is not fitted yet. Fit it first.")
    return NeedsHeldOutRowsError(
        f"Training rows can bound only a fitted linear model, and this {name} has no coef_ to show "
        "that it is one."
    )
