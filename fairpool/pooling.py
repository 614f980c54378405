"""To pool or not: the shared model against one trained on each group alone."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Flags, Floats, Indices, Labels
from ._inputs.limits import MAX_THREADS
from ._inputs.ranges import declared_target_range
from ._inputs.samples import Samples, as_samples
from ._inputs.settings import Seed, as_count, as_generator, as_probability
from ._runtime import serial_blas
from ._tables import Column, GroupTable, number_cells
from .bounds.anchored import Audit, Linear
from .bounds.anchors import radius_step
from .bounds.certificate import confidence, quantity_name
from .certification import choose_metric
from .malfare import PowerMean
from .training import DEFAULT_MALFARE, DEFAULT_TOL, Recipe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEWEST_ROWS_FOR_A_VERDICT = 20  # below this, a standard error is itself mostly noise
TWO_SIGMA = 0.97725


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class PoolingReport(GroupTable):
    """For each group, the shared ("pooled") model against its own ("separate").

    Attributes:
        pooled_risk, separate_risk: estimates, by cross-validation.
        difference_error: the standard error of their difference, paired by row.
        verdict: "pool", "separate", or "undecided" where the difference is within two standard
            errors or the group has under 20 rows. It rests on the estimates, not on a proof.
        pooled_upper, separate_upper: guarantees. With probability at least `1 - delta`, all of
            them at once bound the true risks of the models trained on all the rows.
    """

    groups: Labels
    sizes: Indices
    pooled_risk: Floats
    separate_risk: Floats
    difference_error: Floats
    verdict: Labels
    pooled_upper: Floats
    separate_upper: Floats
    metric: str
    metric_range: tuple[float, float]
    delta: float
    cv: int
    group_names: tuple[Hashable, ...] | None

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the estimates and the guarantees on `ax`, or on new axes."""
        from .plotting import plot_pooling

        return plot_pooling(self, ax)

    @property
    def _quantity(self) -> str:
        return quantity_name("anchored", self.metric, self.metric_range)

    def _columns(self) -> list[Column]:
        def guarantees(upper: Floats) -> list[str]:
            return list(np.where(upper < self.metric_range[1], number_cells(upper, 1), "none"))

        estimated, proved = " estimated ", " proved at most "
        return [
            Column("pooled", number_cells(self.pooled_risk), section=estimated),
            Column("separate", number_cells(self.separate_risk), section=estimated),
            Column("± diff.", number_cells(self.difference_error), section=estimated),
            Column("verdict", self.verdict.tolist(), is_text=True, section=estimated),
            Column("pooled", guarantees(self.pooled_upper), section=proved),
            Column("separate", guarantees(self.separate_upper), section=proved),
        ]

    def _captions(self) -> tuple[str, list[str]]:
        unproved = bool(np.max([self.pooled_upper, self.separate_upper]) >= self.metric_range[1])
        hint = "'none': the group has too few rows, or the model overfits (a radius helps)."
        return (
            f"Each group's {self._quantity} under the shared model and under its own.",
            [
                f"Estimates and verdicts come from {self.cv}-fold cross-validation, and are not "
                "guarantees; ± is one standard error of the difference.",
                f"The proved limits all hold at once with probability at least "
                f"{confidence(self.delta)}.",
                *[hint] * unproved,
            ],
        )


def compare_pooling(
    X: Any,
    y: Any,
    groups: Any,
    *,
    loss: str,
    malfare: PowerMean = DEFAULT_MALFARE,
    radius: float | None = None,
    metric: str | None = None,
    delta: float = 0.05,
    target_range: tuple[float, float] | None = None,
    cv: int = 5,
    random_state: Seed = None,
    n_jobs: int | None = None,
) -> PoolingReport:
    """Compare, for each group, the shared model with one trained on that group alone.

    `loss`, `malfare` and `radius` are those of `fit`; `metric`, `delta` and `target_range` are
    those of the anchored `certify`. `cv` is the number of folds, which `random_state` shuffles.
    `n_jobs` runs the folds at once through joblib, on one thread each.
    """
    import joblib

    recipe = Recipe.checked(loss, malfare, radius, True, DEFAULT_TOL)
    delta, cv = as_probability(delta, "delta"), as_count(cv, "cv", 2, 1000)
    chosen, rng = (
        choose_metric(metric, "anchored", recipe.loss.classifies),
        as_generator(random_state),
    )
    n_jobs = None if n_jobs is None else as_count(n_jobs, "n_jobs", -MAX_THREADS, MAX_THREADS)
    n_threads = None if n_jobs is None else 1  # n_jobs, where given, is the whole budget
    samples = as_samples(X, y, groups, classify=recipe.loss.classifies, n_threads=n_threads)
    # Check the weights' labels now: each fold keeps only those of the groups that it has.
    recipe.malfare.group_weights(samples.groups, samples.sizes)
    audit = Audit(samples, chosen, declared_target_range(samples, target_range), n_threads)

    folds = _deal_folds(samples, cv, rng)
    tasks = [joblib.delayed(_upper_ends)(audit, recipe, delta)]
    tasks += [joblib.delayed(_held_out_losses)(audit, recipe, folds == k) for k in range(cv)]
    uppers, *held_out = joblib.Parallel(n_jobs=n_jobs, prefer="threads")(tasks)
    pooled, separate = losses = np.empty((2, len(folds)))
    for k, part in enumerate(held_out):
        losses[:, samples.order[folds == k]] = part
    error, verdict = _judge(samples, pooled - separate, audit.unit)
    return PoolingReport(
        groups=samples.groups,
        sizes=samples.sizes,
        pooled_risk=samples.group_means(pooled),
        separate_risk=samples.group_means(separate),
        difference_error=error,
        verdict=verdict,
        pooled_upper=uppers[0],
        separate_upper=uppers[1],
        metric=chosen.name,
        metric_range=(0.0, audit.unit),
        delta=delta,
        cv=cv,
        group_names=samples.group_names,
    )


def _deal_folds(samples: Samples, cv: int, rng: np.random.Generator) -> Indices:
    """A fold for each of `samples.order`, dealing each group's rows out evenly."""
    group = np.repeat(np.arange(len(samples.sizes)), samples.sizes)
    shuffled = rng.permutation(len(group))
    folds = np.empty(len(group), dtype=np.intp)
    folds[shuffled[np.argsort(group[shuffled], kind="stable")]] = np.arange(len(group)) % cv
    return folds


def _train(audit: Audit, recipe: Recipe, samples: Samples) -> Linear:
    if len(samples.order) == 0:  # a group of one row has nothing left to train on
        return Linear(np.zeros(samples.n_features), float(np.mean(audit.target_range or 0)))
    recipe = recipe._replace(malfare=recipe.malfare.among(samples.groups))
    model, _ = recipe.train(samples, audit.n_threads)
    return Linear(model.coef, model.intercept)


def _held_out_losses(audit: Audit, recipe: Recipe, held_out: Flags) -> Floats:
    """The metric on the held-out rows, under the pooled model and under each group's own."""
    samples = audit.samples
    pooled = _train(audit, recipe, samples.keep_rows(~held_out))
    parts = []
    for group, held in enumerate(np.split(held_out, samples.starts[1:])):
        own = _train(audit, recipe, samples.only(group).keep_rows(~held)) if held.any() else pooled
        rows = samples.rows_of(group)[held]
        X, targets = samples.features.values[rows], samples.targets[rows]
        scores = [model.scores(X) for model in (pooled, own)]
        parts.append(audit.row_losses(np.array(scores), targets))
    return np.concatenate(parts, axis=1)


def _upper_ends(audit: Audit, recipe: Recipe, delta: float) -> Floats:
    """The anchored upper ends of the pooled and the separate models, with half of delta each."""
    samples = audit.samples
    pooled = _train(audit, recipe, samples)
    pairs = [(pooled, _train(audit, recipe, samples.only(k))) for k in range(len(samples.sizes))]
    uppers = np.empty((2, len(pairs)))
    with serial_blas:
        steps = [{radius_step(*model) for model in pair} for pair in pairs]
        for group, anchors in audit.anchored_groups(steps):
            for k, model in enumerate(pairs[group]):
                (uppers[k, group],) = audit.ends(group, anchors, model, delta / 2, [False])
    return np.minimum(uppers, audit.unit)


def _judge(samples: Samples, differences: Floats, unit: float) -> tuple[Floats, Labels]:
    """The standard error of each group's mean difference, and the verdict."""
    from scipy.special import stdtrit

    sizes, mean = samples.sizes, samples.group_means(differences)
    freedom = np.maximum(sizes - 1, 1)
    variance = np.maximum(samples.group_means(differences**2) - mean**2, 0)
    error = np.where(sizes > 1, np.sqrt(variance / freedom), unit)
    # Models that differ only by the solver's tolerance are the same model.
    noise = stdtrit(freedom, TWO_SIGMA) * error + 1e-9 * unit
    decided = (sizes >= FEWEST_ROWS_FOR_A_VERDICT) & (np.abs(mean) > noise)
    return error, np.where(decided, np.where(mean < 0, "pool", "separate"), "undecided")
