"""From a pipeline and the linear model at its end to one score on the raw table."""

from __future__ import annotations

from typing import Any

from ..._inputs.categories import NAN
from ..base import LinearModel
from .reading import Reading
from .steps import through, unfoldable
from .terms import NotFoldableError, Numeric, Raw, Term


def fold_pipeline(pipeline: Any, last: LinearModel) -> LinearModel:
    """`last` is what was read from its last step."""
    steps = [pair for pair in pipeline.steps[:-1] if not isinstance(pair[1], str | None)]
    if not steps:
        return last
    names, width = _columns_in(steps[0][1], last)
    reading = Reading()
    terms: list[Term] = [Raw(source, {}) for source in range(width)]
    for name, step in steps:
        terms = through(name, step, terms, reading)
    try:
        weighted = _weighted(terms, last, reading)
        score, layout = reading.summed(weighted, last.score.intercept, names, width)
    except NotFoldableError as error:
        name, step = pipeline.steps[-1]
        raise unfoldable(name, step, error) from None
    return last._replace(score=score, layout=layout, chosen_by="trained behind a fitted step")


def _columns_in(step: Any, last: LinearModel) -> tuple[tuple[Any, ...] | None, int]:
    while not hasattr(step, "n_features_in_") and hasattr(step, "steps"):
        step = next((each for _, each in step.steps if not isinstance(each, str | None)), None)
    names = getattr(step, "feature_names_in_", None)
    return None if names is None else tuple(names), getattr(
        step, "n_features_in_", last.layout.width
    )


def _weighted(terms: list[Term], last: LinearModel, reading: Reading) -> list[Numeric]:
    """What each of the last step's inputs adds to the score."""
    score, layout = last.score, last.layout
    if layout.derive is not None or len(terms) != layout.width:
        raise NotFoldableError("does not take the columns of the step before it as they come")
    weighted: list[Numeric] = []
    for k, position in enumerate(layout.numbers):
        term = reading.as_number(terms[position]).scaled(float(score.coef[k]))
        weighted.append(term if score.missing is None else term.filled(float(score.missing[k])))
    for position, lookup in zip(layout.categories, score.lookups, strict=True):
        if not layout.tells_nan_from_none and None in lookup.known:
            lookup = lookup._replace(known=lookup.known | {NAN: lookup.known[None]})
        weighted += reading.as_category(terms[position], [lookup])
    return weighted
