"""What each known step makes of its input columns, and why any other cannot be folded."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._arrays import Floats
from ..._inputs.categories import NAN, Level, as_exact_level
from ..._score import Lookup
from ..base import is_from
from ..refusal import NeedsHeldOutRowsError
from .encoders import ENCODERS, encoder_lookups
from .reading import Reading
from .terms import Affine, ByLevel, NotFoldableError, Raw, Term

SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")
SELECTORS = (
    *("SelectKBest", "SelectPercentile", "SelectFpr", "SelectFdr", "SelectFwe"),
    *("GenericUnivariateSelect", "VarianceThreshold", "SelectFromModel"),
    *("RFE", "RFECV", "SequentialFeatureSelector"),
)
_REASONS = {
    ("KNNImputer", "IterativeImputer"): "fills each gap from the row's other columns",
    ("QuantileTransformer", "PowerTransformer", "SplineTransformer", "KBinsDiscretizer"): (
        "bends or bins a number along a curve that was learned from the rows"
    ),
    ("PolynomialFeatures", "Normalizer", "PCA", "TruncatedSVD"): "mixes several columns in one",
    ("CountVectorizer", "TfidfVectorizer", "TfidfTransformer", "DictVectorizer"): (
        "learns its columns or their weights from the rows"
    ),
}


def through(name: str, step: Any, terms: list[Term], reading: Reading) -> list[Term]:
    """The columns that `step` gives, from those that it is given."""
    if step is None or isinstance(step, str):
        return [] if step == "drop" else terms
    kind = type(step).__name__
    try:
        if not is_from("sklearn", step, *_FOLDS):
            known = (reason for kinds, reason in _REASONS.items() if kind in kinds)
            raise NotFoldableError(next(known, "is not known to be additive in its columns"))
        return _FOLDS[kind](step, terms, reading)
    except NotFoldableError as error:
        raise unfoldable(name, step, error) from None


def unfoldable(name: str, step: Any, error: NotFoldableError) -> NeedsHeldOutRowsError:
    return NeedsHeldOutRowsError(
        f"The pipeline's step {name!r} ({type(step).__name__}) {error}, so it cannot be folded "
        "into the coefficients."
    )


def affine_map(scaler: Any) -> tuple[Floats, Floats]:
    """`(factors, shifts)` with `scaler.transform(X) == X * factors + shifts` for every X."""
    if getattr(scaler, "clip", False):
        raise NotFoldableError("clips at limits that were read off the rows")
    if type(scaler).__name__ == "MinMaxScaler":
        return scaler.scale_, scaler.min_
    zeros = np.zeros(scaler.n_features_in_)
    factors = 1 / (zeros + (1.0 if scaler.scale_ is None else scaler.scale_))
    centre = (
        scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    )
    return factors, zeros if centre is None else -centre * factors


def _pipeline(pipeline: Any, terms: list[Term], reading: Reading) -> list[Term]:
    for name, step in pipeline.steps:
        terms = through(name, step, terms, reading)
    return terms


def _frozen(frozen: Any, terms: list[Term], reading: Reading) -> list[Term]:
    return through("estimator", frozen.estimator, terms, reading)


def _function(step: Any, terms: list[Term], reading: Reading) -> list[Term]:
    if step.func is not None:
        raise NotFoldableError("runs a function of its own, which need not be additive")
    return terms


def _by_column(step: Any, terms: list[Term], reading: Reading) -> list[Term]:
    for _, _, columns in step.transformers:
        if callable(columns) and not is_from("sklearn", columns, "make_column_selector"):
            raise NotFoldableError("picks its columns by a function, which may read the rows")
    outputs: list[Term] = []
    for name, transformer, _ in step.transformers_:
        # The public attributes keep names, masks and slices as the user gave them.
        if inputs := [terms[k] for k in step._transformer_to_input_indices[name]]:
            own = through(name, transformer, inputs, reading)
            if (weight := (step.transformer_weights or {}).get(name)) is not None:
                own = [reading.as_number(term).scaled(weight) for term in own]
            outputs += own
    return outputs


def _scaler(scaler: Any, terms: list[Term], reading: Reading) -> list[Term]:
    maps = zip(terms, *(each.tolist() for each in affine_map(scaler)), strict=True)
    return [reading.as_number(term).scaled(factor, shift) for term, factor, shift in maps]


def _selector(selector: Any, terms: list[Term], reading: Reading) -> list[Term]:
    """The rows made this choice, so the dropped columns are still read, with a weight of 0."""
    numbers = [reading.as_number(term) for term in terms]
    return [numbers[k] for k in selector.get_support(indices=True)]


def _encoder(encoder: Any, terms: list[Term], reading: Reading) -> list[Term]:
    pairs = zip(terms, encoder_lookups(encoder), strict=True)
    return [output for term, lookups in pairs for output in reading.as_category(term, lookups)]


def _imputer(imputer: Any, terms: list[Term], reading: Reading) -> list[Term]:
    marker, fills = imputer.missing_values, list(map(as_exact_level, imputer.statistics_.tolist()))
    if NAN in fills:
        raise NotFoldableError(
            "drops a column that is empty on the rows (pass keep_empty_features=True)"
        )
    # To scikit-learn, `pandas.NA` stands for every kind of missing value.
    markers = [as_exact_level(marker)]
    if is_from("pandas", marker, "NAType"):
        markers.append(None)
    outputs = [_filled(term, markers, fill) for term, fill in zip(terms, fills, strict=True)]
    indicated = imputer.indicator_.features_ if imputer.add_indicator else []
    return outputs + [_indicator(terms[k], markers) for k in indicated]


def _filled(term: Term, markers: list[Level], fill: Level) -> Term:
    if isinstance(term, Raw):
        earlier = {level: fill if put in markers else put for level, put in term.fills.items()}
        return Raw(term.source, dict.fromkeys(markers, fill) | earlier)
    if NAN not in markers or not isinstance(fill, int | float):
        raise NotFoldableError(
            f"replaces {markers[0]!r} by {fill!r} in a number, which is not affine"
        )
    return term.filled(fill)


def _indicator(term: Term, markers: list[Level]) -> ByLevel:
    if isinstance(term, ByLevel):
        return term.mapped(lambda value: float(math.isnan(value)))
    if isinstance(term, Affine):
        return ByLevel(term.source, Lookup({NAN: float(math.isnan(term.missing))}, 0.0))
    flags = {
        level: float(term.fills.get(level, level) in markers) for level in [*markers, *term.fills]
    }
    return ByLevel(term.source, Lookup(flags, 0.0))


_FOLDS: dict[str, Callable[[Any, list[Term], Reading], list[Term]]] = {
    "Pipeline": _pipeline,
    "FrozenEstimator": _frozen,
    "FunctionTransformer": _function,
    "ColumnTransformer": _by_column,
    "SimpleImputer": _imputer,
    **dict.fromkeys(SCALERS, _scaler),
    **dict.fromkeys(SELECTORS, _selector),
    **dict.fromkeys(ENCODERS, _encoder),
}
