"""Fitting again, on restated rows, where an unpenalised fit may only seem to have converged."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator

from .._inputs.numeric import Summary
from .._inputs.samples import Samples
from ..losses import LOSSES
from ..model import Model
from ..status import Status
from .huge_entries import fits_with_huge_entries_shrunk
from .near_copies import Magnified, suspects_of
from .restating import Refit


def checked_by_second_fits(
    model: Model,
    allowed_gap: float,
    samples: Samples,
    summary: Summary,
    refit: Refit,
    n_threads: int | None,
) -> Model:
    """The best model on the real rows. Its gap is measured from the least that any fit reached."""
    usual_score = math.sqrt(allowed_gap / model.tol)
    tried = _second_fits(model, samples, summary, usual_score, refit, n_threads)
    # One that ends above the first fit says nothing of the optimum.
    if not (seconds := [each for each in tried if each.objective <= model.objective + allowed_gap]):
        return model
    optimum = min(each.objective - each.gap for each in seconds)
    best = min(model, *(_scored(each, samples) for each in seconds), key=lambda m: m.objective)
    gap = max(best.objective - optimum, min(each.gap for each in (model, *seconds)))
    status = Status.CONVERGED if gap <= allowed_gap else Status.STALLED
    return dataclasses.replace(best, gap=gap, status=status, tol=model.tol)


def _second_fits(
    model: Model,
    samples: Samples,
    summary: Summary,
    usual_score: float,
    refit: Refit,
    n_threads: int | None,
) -> Iterator[Model]:
    """Their coefficients are for the real columns, and their objectives of the restated rows."""
    for suspects in suspects_of(model, samples, summary, usual_score):
        if magnified := Magnified.of(samples, suspects, model.fit_intercept, n_threads):
            rows = magnified.samples
            second = refit(rows, model.tol, None)
            freed = fits_with_huge_entries_shrunk(
                second, rows, rows.summary(n_threads), refit, n_threads
            )
            yield from map(magnified.translated, filter(magnified.matter_to, (second, *freed)))
    yield from fits_with_huge_entries_shrunk(model, samples, summary, refit, n_threads)


def _scored(model: Model, samples: Samples) -> Model:
    risks = samples.risks(LOSSES[model.loss].metric.of_scores, model.coef, model.intercept)
    objective = model.malfare.of(risks, samples.groups, samples.sizes)
    return dataclasses.replace(model, risks=risks, objective=objective)
