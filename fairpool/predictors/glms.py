"""statsmodels' results and glum's models, whose `predict` gives a mean and never a class."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from .._arrays import Labels
from .._inputs.categories import Level, as_level
from .._inputs.frames import as_frame
from .._inputs.numeric import Layout, require_same_columns
from .._score import LinearScore, Lookup
from .base import LinearModel, as_coefficients, is_from
from .formulas import read_formula
from .refusal import NeedsHeldOutRowsError

_BINARY_MODELS = ("Logit", "Probit")
_LEAST_SQUARES = ("OLS", "WLS", "GLS", "QuantReg", "RLM")
# These give a probability of one half at a score of 0.
_BINARY_LINKS = ("logit", "probit")
_LEVEL_IN_NAME = re.compile(r".*?\[(.*)\]")


def is_statsmodels(model: Any) -> bool:
    return is_from("statsmodels", model) and hasattr(model, "params") and hasattr(model, "model")


def is_glum(model: Any) -> bool:
    return is_from("glum", model) and hasattr(model, "coef_")


def glm_classes(model: Any) -> Labels | None:
    """Those of a model whose `predict` is the second one's probability; None for any other."""
    if is_glum(model):
        return np.array([0, 1]) if _is_binomial(model.family_instance) else None
    if not is_statsmodels(model):
        return None
    inner = model.model
    if not (type(inner).__name__ in _BINARY_MODELS or _is_binomial(getattr(inner, "family", None))):
        return None
    # A formula turns text or booleans into two columns, and the fit is of the first.
    outcomes = None if inner.data.orig_endog is None else inner.endog_names  # see `remove_data`
    names = outcomes if isinstance(outcomes, list) else []
    levels = [found[1] for name in names if (found := _LEVEL_IN_NAME.fullmatch(str(name)))]
    if len(levels) != 2:
        return np.array([0, 1])
    if set(levels) in ({"False", "True"}, {"0", "1"}):
        return np.array([level in ("True", "1") for level in levels[::-1]])
    return np.array(levels[::-1])


def _is_binomial(family: Any) -> bool:
    return type(family).__name__ in ("Binomial", "BinomialDistribution")


def refuse_offset(model: Any) -> None:
    """Only statsmodels keeps a record of one."""
    for name in ("offset", "exposure") if is_statsmodels(model) else ():
        if (values := getattr(model.model, name, None)) is not None and np.any(values):
            raise ValueError(
                f"This model was fitted with an {name}, which its predictions from X alone leave "
                f"out. Predict with the {name} on held-out rows, and audit that column: "
                "fairpool.audit(test=(predictions, y_test, groups_test))."
            )


def require_fitted_columns(model: Any, X: Any) -> None:
    """Without a formula, statsmodels reads a frame by position, whatever its columns' names."""
    if not is_statsmodels(model) or hasattr(model.model, "formula"):
        return
    if (frame := as_frame(X, "X")) is not None and (names := _column_names(model)) is not None:
        require_same_columns(frame.names, len(frame.names), Layout.of_matrix(names, len(names)))


def _column_names(results: Any) -> tuple[Any, ...] | None:
    """Those of the frame that it was fitted on, if it was."""
    data = results.model.data
    if data.orig_exog is None and type(data).__name__ == "PandasData":
        names = data.xnames  # which may outlast `remove_data`
    else:
        names = getattr(data.orig_exog, "columns", None)
    return None if names is None else tuple(names)


def _require_link(link: Any, classes: Labels | None) -> None:
    name = type(link).__name__
    if name.lower().removesuffix("link") not in (
        ("identity",) if classes is None else _BINARY_LINKS
    ):
        raise NeedsHeldOutRowsError(
            f"This model predicts through a {name} link. Training rows can bound only the logit "
            "or probit link of a binomial model, and the identity link of any other."
        )


def read_statsmodels(results: Any) -> LinearModel:
    refuse_offset(results)
    inner, classes = results.model, glm_classes(results)
    if type(inner).__name__ == "GLM":
        _require_link(inner.family.link, classes)
    elif type(inner).__name__ not in _BINARY_MODELS + _LEAST_SQUARES:
        raise NeedsHeldOutRowsError(
            f"statsmodels' {type(inner).__name__} is not known to predict by one linear score."
        )
    params = as_coefficients(results.params)
    if hasattr(inner, "formula"):
        score, layout = read_formula(inner.data, params)
        return LinearModel(score, classes, layout)
    layout = Layout.of_matrix(_column_names(results), len(params))
    constant = inner.data.const_idx
    # After `remove_data`, the constant's value is unknown, so it is read from X like any feature.
    if constant is None or inner.exog is None or inner.exog_names[constant] != "const":
        return LinearModel(LinearScore(params, 0.0), classes, layout)
    # The column of `add_constant` is the intercept, and no feature.
    intercept = float(params[constant] * inner.exog[0, constant])
    numbers = tuple(k for k in layout.numbers if k != constant)
    score = LinearScore(np.delete(params, constant), intercept)
    return LinearModel(score, classes, layout._replace(numbers=numbers))


def read_glum(model: Any) -> LinearModel:
    classes = glm_classes(model)
    _require_link(model.link_instance, classes)
    if getattr(model, "formula", None) is not None:
        raise NeedsHeldOutRowsError(
            "This glum model has a formula, whose terms fairpool cannot check for what they "
            "learned from the rows. It reads glum's models of plain and categorical columns."
        )
    coef, intercept = as_coefficients(model.coef_), float(as_coefficients(model.intercept_))
    levels = getattr(model, "categorical_levels_", None)
    if levels is None:  # it was fitted on an array
        return LinearModel(LinearScore(coef, intercept), classes, Layout.of_matrix(None, len(coef)))
    # glum ignores a column of text, which only its record of the types shows.
    used = dict.fromkeys(model.term_names_)
    names = tuple(getattr(model, "_feature_dtypes_", used))
    numbers = tuple(k for k, name in enumerate(names) if name in used and name not in levels)
    categories = tuple(k for k, name in enumerate(names) if name in levels)
    by_name = dict(zip(model.feature_names_, coef.tolist(), strict=True))
    lookups = tuple(_glum_lookup(model, names[k], by_name) for k in categories)
    score = LinearScore(
        coef[[name not in levels for name in model.term_names_]], intercept, lookups
    )
    return LinearModel(score, classes, Layout(names, len(names), numbers, categories))


def _glum_lookup(model: Any, column: str, by_name: dict[str, float]) -> Lookup:
    def value_of(level: Any) -> float:
        return by_name.get(model.categorical_format.format(name=column, category=level), 0.0)

    known: dict[Level, float] = {None: value_of(model.cat_missing_name)}
    known |= {as_level(level): value_of(level) for level in model.categorical_levels_[column]}
    return Lookup(known, 0.0)
