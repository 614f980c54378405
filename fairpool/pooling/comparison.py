"""`compare_pooling`: cross-validated estimates, and proved limits, for both ways of training."""

from __future__ import annotations

import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Flags, Floats, Indices
from .._inputs.given import refuse_copied_rows
from .._inputs.limits import MAX_THREADS
from .._inputs.ranges import declared_target_range
from .._inputs.samples import Samples, as_samples
from .._inputs.settings import Seed, as_count, as_generator, as_probability
from .._runtime import checkpoint, progress_bar, run_tasks
from .._score import LinearScore, Lookup
from .._warnings import ConvergenceWarning, FairpoolWarning
from ..bounds import anchored, budget
from ..malfare import PowerMean
from ..metrics import choose_from, offered
from ..metrics.base import CAPPED, Limits, Majorised
from ..model import Model
from ..predictors.recipes import read_recipe
from ..status import Status
from ..training.diagnosis import diagnosed, listing
from ..training.recipe import DEFAULT_MALFARE, DEFAULT_TOL, Recipe
from .result import PoolingReport
from .verdicts import can_be_judged, judge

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
    cv: int = 5,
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
    recipe = Recipe.checked(loss, malfare, radius, True, DEFAULT_TOL, ridge)
    delta, cv = as_probability(delta, "delta"), as_count(cv, "cv", 2, MAX_FOLDS)
    chosen, rng = _compared_metric(metric, recipe.loss.classifies), as_generator(random_state)
    n_jobs = None if n_jobs is None else as_count(n_jobs, "n_jobs", -MAX_THREADS, MAX_THREADS)
    n_threads = None if n_jobs is None else 1  # n_jobs, where given, is the whole budget
    samples = as_samples(X, y, groups, classify=recipe.loss.classifies, n_threads=n_threads)
    # This checks the weights' labels: each fold keeps only those of the groups that it has.
    weights = recipe.malfare.group_weights(samples.groups, samples.sizes)
    study = _Study(samples, recipe, chosen, declared_target_range(samples, target_range), n_threads)
    if len(samples.sizes) < 2:
        raise ValueError("groups holds only one group, so there is nothing to pool it with.")
    refuse_copied_rows(samples, (X, y, groups))

    folds = _deal_folds(samples, cv, rng)
    tasks: list[Any] = [partial(_final_models, study, delta)]
    tasks += [partial(_held_out_losses, study, folds == k) for k in range(cv)]
    with progress_bar(progress, len(tasks), "compare_pooling") as advance:
        final, *parts = run_tasks(tasks, n_jobs, advance)
    for complaint in final.complaints:
        warnings.warn(complaint, stacklevel=2)
    uncapped = np.empty((2, len(folds)))
    for k, part in enumerate(parts):
        uncapped[:, samples.order[folds == k]] = part

    low, high = chosen.limits(study.target_range)
    held_out, in_sample = np.minimum([uncapped, final.losses], high)
    differences = held_out[0] - held_out[1], in_sample[0] - in_sample[1]
    error, verdict = judge(samples, *differences, cv, delta, high - low)
    return PoolingReport(
        groups=samples.groups,
        sizes=samples.sizes,
        pooled_risk=samples.group_means(held_out[0]),
        separate_risk=samples.group_means(held_out[1]),
        difference_error=error,
        verdict=verdict,
        pooled_upper=np.minimum(final.uppers[0], high),
        separate_upper=np.minimum(final.uppers[1], high),
        metric=CAPPED * bool(max(uncapped.max(), final.losses.max()) > high) + chosen.name,
        quantity=chosen.quantity(study.target_range),
        metric_range=(low, high),
        delta=delta,
        cv=cv,
        group_names=samples.group_names,
        pooled_status=final.pooled.status,
        separate_status=np.array([model.status for model in final.separate], dtype=np.intp),
        malfare=recipe.malfare,
        weights=weights,
    )


def _compared_metric(name: Any, classifies: bool) -> Majorised:
    losses = [each for each in offered(anchored.NEEDS, classifies) if each.is_loss]
    losses.sort(key=lambda metric: metric.reads == "decisions")
    return losses[0] if name is None else choose_from(losses, name, "metric")


class _Study(NamedTuple):
    """What every task needs. It may be sent to another process."""

    samples: Samples
    recipe: Recipe
    metric: Majorised
    target_range: Limits | None
    n_threads: int | None

    def recipe_for(self, samples: Samples) -> Recipe:
        checkpoint()
        return self.recipe._replace(malfare=self.recipe.malfare.among(samples.groups))

    def train(self, samples: Samples) -> LinearScore:
        if len(samples.order) == 0:  # a group of one row has nothing left to train on
            lookups = (Lookup({}, 0.0),) * len(samples.features.categories)
            middle = float(np.mean(self.target_range or 0))
            return LinearScore(np.zeros(samples.n_features), middle, lookups)
        return self.recipe_for(samples).train(samples, self.n_threads).model._score

    def losses(self, rows: Indices, *scores: LinearScore) -> Floats:
        """The metric on these rows, before any cap, under each score."""
        features, targets = self.samples.features, self.samples.targets[rows]
        return np.array(
            [self.metric.of_scores(score.of_table(features, rows), targets) for score in scores]
        )


class _FinalModels(NamedTuple):
    """Those trained on all their rows. The arrays have the pooled model's row first."""

    pooled: Model
    separate: list[Model]
    losses: Floats
    uppers: Floats
    complaints: list[FairpoolWarning]


def _deal_folds(samples: Samples, cv: int, rng: np.random.Generator) -> Indices:
    """A fold for each of `samples.order`, dealing each group's rows out evenly."""
    group = np.repeat(np.arange(len(samples.sizes)), samples.sizes)
    shuffled = rng.permutation(len(group))
    folds = np.empty(len(group), dtype=np.intp)
    folds[shuffled[np.argsort(group[shuffled], kind="stable")]] = np.arange(len(group)) % cv
    return folds


def _held_out_losses(study: _Study, held_out: Flags) -> Floats:
    """The metric on the held-out rows, under the pooled model and under each group's own."""
    samples = study.samples
    pooled = study.train(samples.keep_rows(~held_out))
    parts = []
    for group, held in enumerate(np.split(held_out, samples.starts[1:])):
        own = study.train(samples.only(group).keep_rows(~held)) if held.any() else pooled
        parts.append(study.losses(samples.rows_of(group)[held], pooled, own))
    return np.concatenate(parts, axis=1)


def _final_models(study: _Study, delta: float) -> _FinalModels:
    samples, n_groups = study.samples, len(study.samples.sizes)
    pooled, complaints = diagnosed(study.recipe, samples, study.n_threads)
    # Only upper ends are wanted, and a group's one event covers every model at once.
    alpha = budget.event_probability(delta, n_groups, events_per_cell=1)
    separate, claims, losses = [], [], np.empty((2, len(samples.order)))
    troubles, recipe = {}, read_recipe(pooled, None)
    for group, is_judged in enumerate(can_be_judged(samples)):
        alone, rows = samples.only(group), samples.rows_of(group)
        model, own_complaints = diagnosed(study.recipe_for(alone), alone, study.n_threads)
        if is_judged and model.status != Status.CONVERGED:
            troubles[repr(alone.groups.tolist()[0])] = own_complaints[0]
        scores = pooled._score, model._score
        claims += [
            anchored.Claim(group, rows, score, {study.metric: alpha}, recipe, upper_only=True)
            for score in scores
        ]
        losses[:, rows] = study.losses(rows, *scores)
        separate.append(model)
    if troubles:
        complaints.append(
            ConvergenceWarning(
                f"The separate fit did not converge for {listing(list(troubles))}. "
                f"For the first: {next(iter(troubles.values()))}"
            )
        )
    bound = anchored.AnchoredBound(samples, study.target_range, study.n_threads)
    uppers = np.vstack(bound.intervals(claims, lambda share: checkpoint()))[:, 1].reshape(-1, 2).T
    return _FinalModels(pooled, separate, losses, uppers, complaints)
