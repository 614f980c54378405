"""`compare_pooling`: cross-validated estimates, and proved limits, for both ways of training."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._arrays import Floats
from .._inputs.limits import MAX_THREADS
from .._inputs.settings import Seed, as_count, as_generator, as_probability
from .._runtime import Progress, progress_bar
from .._score import LinearScore
from ..bounds import anchored, budget
from ..malfare import PowerMean
from ..metrics.base import Smooth
from ..predictors.recipes import read_recipe
from ..training.trainer import DEFAULT_MALFARE, DEFAULT_TOL, Trainer
from .contest import Contest
from .estimates import DEFAULT_FOLDS, FinalModels, estimate
from .result import PoolingReport

MAX_FOLDS = 1000


def compare_pooling(
    X: Any,
    y: Any,
    groups: Any,
    *,
    loss: str,
    malfare: PowerMean = DEFAULT_MALFARE,
    radius: float | None = None,
    ridge: float | None = None,
    metric: str | None = None,
    delta: float = 0.05,
    target_range: tuple[float, float] | None = None,
    cv: int = DEFAULT_FOLDS,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> PoolingReport:
    """Compare, for each group, the shared model with one trained on that group alone.

    `loss`, `malfare`, `radius` and `ridge` are those of `fit`; `delta`, `target_range` and
    `progress` are those of `certify`. `metric` is "brier" or "error", or for regression
    "squared_error" or "absolute_error". `cv` is the number of folds, which `random_state` shuffles.
    `n_jobs` runs the folds at once through joblib, on one thread each.

    It gives `fit`'s warnings for the shared model, and for a group's own where that group has
    rows enough for a verdict.
    """
    trainer = Trainer.checked(loss, malfare, radius, True, DEFAULT_TOL, ridge)
    delta, cv = as_probability(delta, "delta"), as_count(cv, "cv", 2, MAX_FOLDS)
    rng = as_generator(random_state)
    n_jobs = None if n_jobs is None else as_count(n_jobs, "n_jobs", -MAX_THREADS, MAX_THREADS)
    n_threads = None if n_jobs is None else 1  # n_jobs, where given, is the whole budget
    contest = Contest.checked((X, y, groups), trainer, metric, target_range, n_threads)
    with progress_bar(progress, 2, "compare_pooling") as advance:
        found = estimate(contest, cv, delta, rng, n_jobs, advance)
        uppers = _upper_ends(contest, found.final, delta, lambda share: advance(1 + share))
    samples, (low, high) = contest.samples, contest.metric.limits(contest.target_range)
    return PoolingReport(
        groups=samples.groups,
        sizes=samples.sizes,
        pooled_risk=found.pooled_risk,
        separate_risk=found.separate_risk,
        difference_error=found.difference_error,
        verdict=found.verdict,
        pooled_upper=np.minimum(uppers[0], high),
        separate_upper=np.minimum(uppers[1], high),
        metric=contest.metric.reported_name(found.is_capped),
        quantity=contest.quantity,
        metric_range=(low, high),
        delta=delta,
        cv=cv,
        group_names=samples.group_names,
        pooled_status=found.final.pooled.status,
        separate_status=np.array([model.status for model in found.final.separate], dtype=np.intp),
        malfare=trainer.malfare,
        weights=trainer.malfare.group_weights(samples.groups, samples.sizes),
    )


def _upper_ends(contest: Contest, final: FinalModels, delta: float, progress: Progress) -> Floats:
    """A row for the pooled model, and one for the groups' own."""
    samples, recipe = contest.samples, read_recipe(final.pooled, None)
    # Only upper ends are wanted, and a group's one event covers every model at once.
    alpha = budget.event_probability(delta, len(samples.sizes), events_per_cell=1)

    def claim(members: anchored.Members, score: LinearScore) -> anchored.Claim:
        alphas = {contest.metric: np.full(len(members.groups), alpha)}
        is_smooth = isinstance(contest.metric, Smooth)
        return anchored.Claim(members, score, alphas, recipe, upper_only=True, is_smooth=is_smooth)

    everyone = anchored.Members.of(samples)
    claims = [claim(everyone, final.pooled._score)]
    claims += [claim(everyone.take([k]), own._score) for k, own in enumerate(final.separate)]
    bound = anchored.AnchoredBound(samples, contest.target_range, contest.n_threads)
    return np.hstack(bound.intervals(claims, progress))[..., 1].reshape(2, -1)
