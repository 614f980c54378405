"""Each group's risk under the shared model and under its own, by cross-validation."""

from __future__ import annotations

import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Flags, Floats, Indices, Labels
from .._inputs.samples import Samples
from .._runtime import Progress, run_tasks
from .._warnings import ConvergenceWarning, FairpoolWarning
from ..model import Model
from ..status import Status
from ..training.diagnosis import diagnosed, listing
from .contest import Contest
from .unseen import loss_on_unseen_rows
from .verdicts import can_be_judged, judge

DEFAULT_FOLDS = 5


class FinalModels(NamedTuple):
    """Those trained on all their rows."""

    pooled: Model
    separate: list[Model]
    losses: Floats  # on each row: under the pooled model, and then under its group's own
    complaints: list[FairpoolWarning]


class Estimates(NamedTuple):
    pooled_risk: Floats
    separate_risk: Floats
    difference_error: Floats
    verdict: Labels
    is_capped: bool  # whether the metric's cap changed a row
    final: FinalModels


def estimate(
    contest: Contest,
    cv: int,
    delta: float,
    rng: np.random.Generator,
    n_jobs: int | None,
    progress: Progress,
) -> Estimates:
    """`progress` is told the share done. Warnings point at the caller's caller."""
    samples, folds = contest.samples, _deal_folds(contest.samples, cv, rng)
    tasks: list[Any] = [partial(_final_models, contest)]
    tasks += [partial(_held_out_losses, contest, folds == k) for k in range(cv)]
    final, *parts = run_tasks(tasks, n_jobs, lambda done: progress(done / len(tasks)))
    for complaint in final.complaints:
        warnings.warn(complaint, stacklevel=3)
    uncapped = np.empty((2, len(folds)))
    for k, part in enumerate(parts):
        uncapped[:, samples.order[folds == k]] = part

    low, high = contest.metric.limits(contest.target_range)
    held_out, in_sample = np.minimum([uncapped, final.losses], high)
    differences = held_out[0] - held_out[1], in_sample[0] - in_sample[1]

    def unseen(group: int) -> float:
        scores = final.pooled._score, final.separate[group]._score
        return loss_on_unseen_rows(contest, group, *scores)

    error, verdict = judge(samples, *differences, unseen, cv, delta, high - low)
    pooled, separate = map(samples.group_means, held_out)
    is_capped = bool(max(uncapped.max(), final.losses.max()) > high)
    return Estimates(pooled, separate, error, verdict, is_capped, final)


def _deal_folds(samples: Samples, cv: int, rng: np.random.Generator) -> Indices:
    """A fold for each of `samples.order`, dealing each group's rows out evenly."""
    group = np.repeat(np.arange(len(samples.sizes)), samples.sizes)
    shuffled = rng.permutation(len(group))
    folds = np.empty(len(group), dtype=np.intp)
    folds[shuffled[np.argsort(group[shuffled], kind="stable")]] = np.arange(len(group)) % cv
    return folds


def _held_out_losses(contest: Contest, held_out: Flags) -> Floats:
    """The metric on the held-out rows, under the pooled model and under each group's own."""
    samples = contest.samples
    pooled = contest.train(samples.keep_rows(~held_out))
    parts = []
    for group, held in enumerate(np.split(held_out, samples.starts[1:])):
        own = contest.train(samples.only(group).keep_rows(~held)) if held.any() else pooled
        parts.append(contest.losses(samples.rows_of(group)[held], pooled, own))
    return np.concatenate(parts, axis=1)


def _final_models(contest: Contest) -> FinalModels:
    samples = contest.samples
    pooled, complaints = diagnosed(contest.trainer, samples, contest.n_threads)
    separate, troubles, losses = [], {}, np.empty((2, len(samples.order)))
    for group, is_judged in enumerate(can_be_judged(samples)):
        alone, rows = samples.only(group), samples.rows_of(group)
        model, own_complaints = diagnosed(contest.trainer_for(alone), alone, contest.n_threads)
        if is_judged and model.status != Status.CONVERGED:
            troubles[repr(alone.groups.tolist()[0])] = own_complaints[0]
        losses[:, rows] = contest.losses(rows, pooled._score, model._score)
        separate.append(model)
    if troubles:
        complaints.append(
            ConvergenceWarning(
                f"The separate fit did not converge for {listing(list(troubles))}. "
                f"For the first: {next(iter(troubles.values()))}"
            )
        )
    return FinalModels(pooled, separate, losses, complaints)
