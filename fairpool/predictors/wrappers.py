"""What scikit-learn's meta-estimators add to the linear model inside them."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._score import LinearScore, Lookup
from .base import LinearModel, is_from
from .decisions import cut_for
from .pipelines.steps import SCALERS, affine_map
from .refusal import NeedsHeldOutRowsError


def after_search(search: Any, best: LinearModel) -> LinearModel:
    n_layouts = best.n_layouts * _count_layouts(search)
    return best._replace(chosen_by="picked by a search", n_layouts=n_layouts)


def _count_layouts(search: Any) -> int:
    """At least the number of ways in which the search's candidates read the table."""
    candidates = getattr(search, "cv_results_", {}).get("params", [{}])
    keys = {key for each in candidates for key, value in each.items() if _may_reroute(value)}
    return len(
        {tuple(_identity(each.get(key, ...)) for key in sorted(keys)) for each in candidates}
    )


def _may_reroute(value: Any) -> bool:
    """Whether a setting is a transformer, holds one, or is a word that stands for one."""
    if isinstance(value, str):
        return value in ("drop", "passthrough")
    if isinstance(value, list | tuple):
        return any(map(_may_reroute, value))
    if hasattr(value, "transform"):
        return True
    is_estimator = hasattr(value, "get_params") and not isinstance(value, type)
    return is_estimator and _may_reroute(list(value.get_params(deep=False).values()))


def _identity(value: Any) -> object:
    return value if isinstance(value, str) else id(value)


def has_threshold(model: Any) -> bool:
    is_tuned = is_from("sklearn", model, "TunedThresholdClassifierCV")
    return is_from("sklearn", model, "FixedThresholdClassifier") or (
        is_tuned and hasattr(model, "best_threshold_")
    )


def with_threshold(wrapper: Any, inner: LinearModel) -> LinearModel:
    on_probability = wrapper.response_method != "decision_function" and hasattr(
        wrapper, "predict_proba"
    )
    if hasattr(wrapper, "best_threshold_"):
        threshold, positive = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()
    else:
        threshold, positive = wrapper.threshold, wrapper.pos_label
    if isinstance(threshold, str):  # "auto"
        threshold = 0.5 if on_probability else 0.0
    if on_probability and not 0 < threshold < 1:
        raise NeedsHeldOutRowsError(
            f"This {type(wrapper).__name__} cuts its probabilities at {threshold:g}, which no "
            "finite score reaches."
        )
    cut = cut_for(float(threshold), on_probability)
    is_of_first = (
        positive is not None and inner.classes is not None and positive == inner.classes[0]
    )
    return inner._replace(cut=-cut if is_of_first else cut, cut_is_log_odds=on_probability)


def in_target_units(wrapper: Any, inner: LinearModel) -> LinearModel:
    """For a `TransformedTargetRegressor`."""
    scaler = wrapper.transformer_
    if not is_from("sklearn", scaler, *SCALERS) or getattr(scaler, "clip", False):
        raise NeedsHeldOutRowsError(
            f"This TransformedTargetRegressor passes its score through a {type(scaler).__name__}, "
            "which is not an affine scaler."
        )
    factor, shift = (float(np.ravel(each)[0]) for each in affine_map(scaler))
    coef, intercept, lookups, missing = inner.score
    lookups = tuple(
        Lookup({level: value / factor for level, value in known.items()}, unknown / factor)
        for known, unknown in lookups
    )
    missing = None if missing is None else missing / factor
    score = LinearScore(coef / factor, (intercept - shift) / factor, lookups, missing)
    return inner._replace(score=score, fit=None)
