"""From a pipeline and the linear model at its end to one score on the raw table."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from ..._inputs.categories import NAN
from ..._inputs.numeric import Layout, Names
from ..._score import LinearScore
from ..base import LinearModel, is_from
from .reading import Reading
from .steps import SCALERS, SELECTORS, affine_map, through, unfoldable
from .terms import NotFoldableError, Numeric, Raw, Term

Step: TypeAlias = tuple[str, Any]  # with its name


def fold_pipeline(pipeline: Any, last: LinearModel) -> LinearModel:
    """`last` is what was read from its last step."""
    steps = [pair for pair in pipeline.steps[:-1] if not isinstance(pair[1], str | None)]
    if not steps:
        return last
    names, width = _columns_in(steps[0][1], last)
    if last.layout.is_all_numbers and last.score.missing is None and all(map(_is_plain, steps)):
        score, layout = _folded_whole(steps, last.score), Layout.of_matrix(names, width)
    else:
        score, layout = _folded_by_column(steps, pipeline.steps[-1], last, names, width)
    return last._replace(score=score, layout=layout, chosen_by="trained behind a fitted step")


def _is_plain(named: Step) -> bool:
    step = named[1]
    return is_from("sklearn", step, *SCALERS, *SELECTORS) and not getattr(step, "clip", False)


def _folded_whole(steps: list[Step], score: LinearScore) -> LinearScore:
    """Scalers and selectors, last first: a term for each of a million columns is too slow."""
    coef, intercept = score.coef, score.intercept
    for _, step in reversed(steps):
        if is_from("sklearn", step, *SCALERS):
            factors, shifts = affine_map(step)
            coef, intercept = coef * factors, intercept + float(np.sum(coef * shifts))
        else:
            is_kept = step.get_support()
            of_kept, coef = coef, np.zeros(len(is_kept))
            coef[is_kept] = of_kept
    return LinearScore(coef, intercept)


def _folded_by_column(
    steps: list[Step], final: Step, last: LinearModel, names: Names, width: int
) -> tuple[LinearScore, Layout]:
    reading = Reading()
    terms: list[Term] = [Raw(source, {}) for source in range(width)]
    for name, step in steps:
        terms = through(name, step, terms, reading)
    try:
        return reading.summed(_weighted(terms, last, reading), last.score.intercept, names, width)
    except NotFoldableError as error:
        raise unfoldable(*final, error) from None


def _columns_in(step: Any, last: LinearModel) -> tuple[Names, int]:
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
