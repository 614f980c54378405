"""How a model says that it was trained.

This only picks which anchors are worth fitting. A wrong reading widens a bound, and cannot void it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

from .._recipe import Intercept, Penalty, Recipe, Scaler
from ..malfare import PowerMean
from ..model import Model
from .classes import Classes

BINDING = 0.99  # of a ball's radius: a fit with a smaller norm did not feel it
_SCALERS: dict[str, Scaler] = {
    "StandardScaler": "all",
    "MinMaxScaler": "range",
    "MaxAbsScaler": "range",
}


def read_recipe(model: Any, classes: Classes | None) -> Recipe | None:
    """None for a model whose settings are unknown. `classes` is None for a regression."""
    if isinstance(model, Model):
        return _of_own_fit(model)
    for wrapped in ("model_", "best_estimator_", "estimator_", "estimator", "regressor_"):
        if hasattr(model, wrapped):
            return read_recipe(getattr(model, wrapped), classes)
    if hasattr(model, "steps"):
        recipe = read_recipe(model.steps[-1][1], classes)
        scalers = [each for _, step in model.steps[:-1] for each in _scalers_in(step)]
        return recipe._replace(scaler=scalers[-1]) if recipe and scalers else recipe
    reader = _READERS.get(type(model).__name__.removesuffix("CV"))
    if reader is None:
        return None
    weighting = "size" if classes is None else _class_weighting(model, classes)
    return Recipe(weighting, *reader(model), "none", _intercept(model))


def _of_own_fit(model: Model) -> Recipe:
    weighting = _group_weighting(model.malfare)
    intercept: Intercept = "free" if model.fit_intercept else "absent"
    if model.radius is not None and np.abs(model.parameters).sum() >= BINDING * model.radius:
        return Recipe(weighting, "ball", model.radius, "none", intercept)
    if model.ridge:
        amount = model.ridge if model.classes is None else 1 / model.ridge
        return Recipe(weighting, "ridge", amount, "numbers", intercept)
    return Recipe(weighting, "none", 1.0, "none", intercept)


def _group_weighting(malfare: PowerMean) -> str:
    """Minimax ignores the weights, and those listed by label are most often near to equal."""
    return malfare.weights if isinstance(malfare.weights, str) and malfare.p < math.inf else "equal"


def _class_weighting(model: Any, classes: Classes) -> str | float:
    weights = getattr(model, "class_weight", None)
    if isinstance(weights, Mapping):
        positive, negative = (weights.get(each, 1) for each in (classes.positive, classes.negative))
        return float(positive / negative) if negative else "size"
    return "balanced" if weights == "balanced" else "size"


def _intercept(model: Any) -> Intercept:
    if not getattr(model, "fit_intercept", True):
        return "absent"
    return "penalised" if getattr(model, "solver", None) == "liblinear" else "free"


def _scalers_in(step: Any) -> Iterator[Scaler]:
    if type(step).__name__ in _SCALERS:
        yield _SCALERS[type(step).__name__]
    for _, inner in getattr(step, "steps", ()):
        yield from _scalers_in(inner)
    for _, inner, _ in getattr(step, "transformers", ()):
        yield from ("numbers" if each == "all" else each for each in _scalers_in(inner))


def _setting(model: Any, name: str, default: float) -> float:
    """The value that a search over it chose, or else the one that was given."""
    for attribute in (f"{name}_", name):
        values = np.ravel(getattr(model, attribute, [])).tolist()
        if values and isinstance(values[0], Real):
            return float(values[0])
    return default


def _logistic_penalty(model: Any) -> tuple[Penalty, float]:
    named, amount = getattr(model, "penalty", "l2"), _setting(model, "C", 1.0)
    if named is None or amount == math.inf:
        return "none", 1.0
    return ("lasso" if named == "l1" or _setting(model, "l1_ratio", 0) > 0.5 else "ridge"), amount


_READERS: dict[str, Callable[[Any], tuple[Penalty, float]]] = {
    "LogisticRegression": _logistic_penalty,
    "LinearRegression": lambda model: ("none", 1.0),
    "Ridge": lambda model: ("ridge", _setting(model, "alpha", 1.0)),
    "Lasso": lambda model: ("lasso", _setting(model, "alpha", 1.0)),
    "ElasticNet": lambda model: (
        "lasso",
        _setting(model, "alpha", 1.0) * _setting(model, "l1_ratio", 1.0),
    ),
}
