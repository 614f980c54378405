"""The poster's bound: the other groups' rows confine the fit to a class smaller than the ball."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats
from ..._inputs.samples import Samples
from ..._problem import Problem
from ..._runtime import Progress
from ...malfare import PowerMean
from ...metrics.base import Lipschitz
from ...restricted import DEFAULT_MAX_PASSES, RestrictedClass
from ..intervals import Intervals
from .premises import Premises

EVENTS_PER_GROUP = {"proved": 9, "published": 6}
# Only upper values enter a bound, and they are valid at any tolerance. This one lets a width
# exceed the true one by 2% at most, and by under 1% on average (bench/speed.py tolerances).
# That is small beside the Monte-Carlo factor of about 1.2, and it saves about half the passes.
WIDTH_RTOL = 2e-2


class EmpiricalClass(NamedTuple):
    members: RestrictedClass
    eta: float  # the deviation of the training loss over the whole ball


def _problem_on(premises: Premises, samples: Samples, malfare: PowerMean) -> Problem:
    intercept = premises.model.fit_intercept
    return Problem.build(
        samples, premises.loss, malfare, premises.radius, intercept, premises.n_threads
    )


def shared_problem(premises: Premises) -> Problem:
    """The problem that the model claims to solve, once that claim is confirmed on these rows."""
    model = premises.model
    problem = _problem_on(premises, premises.samples, model.malfare)
    optimum = problem.minimise(premises.allowed_gap / 8, model.parameters)
    gap = problem.value_at_most(model.parameters) - optimum.lower_bound
    if not gap <= premises.allowed_gap:
        raise ValueError(
            f"The model does not minimise the malfare of these rows: its gap on them is {gap:.2g}, "
            f"and its tol allows {premises.allowed_gap:.2g}. Pass the X, y and groups that it was "
            "trained on, or use method='anchored', which takes any model."
        )
    return problem


def fit_without(premises: Premises, group: int) -> Floats:
    """The fit on the other groups, which must not see this group's rows even as a start."""
    others = premises.samples.keep_groups(np.arange(len(premises.samples.sizes)) != group)
    problem = _problem_on(premises, others, premises.model.malfare.among(others.groups))
    return problem.minimise(premises.allowed_gap).coef


def _build_class(
    premises: Premises, problem: Problem, group: int, outsider: Floats | None
) -> EmpiricalClass:
    """`outsider` is `fit_without` the group, where the proved constants can use one."""
    loss, start = premises.loss.metric, premises.model.parameters
    epsilon = premises.epsilon(loss, group)
    eta = 2 * premises.ball_rademacher(loss, problem.rows, group) + 2 * epsilon
    pessimism, optimism = (eta + epsilon, 2 * eta) if premises.proved else (2 * epsilon, eta)

    raised = problem.shift(group, pessimism)
    best = problem.value_at_most(problem.minimise(premises.allowed_gap, start, raised).coef, raised)
    if outsider is not None:
        best = min(best, problem.value_at_most(outsider, problem.shift(group, 2 * epsilon)))
    threshold = premises.allowed_gap + best
    lowered = problem.shift(group, -optimism)
    return EmpiricalClass(
        RestrictedClass._of(problem, premises.samples.groups, threshold, lowered, start), eta
    )


def build(premises: Premises, groups: Iterable[int]) -> Iterator[tuple[Problem, EmpiricalClass]]:
    usable = premises.proved and len(premises.samples.sizes) > 1
    # These come first, so that only one packed copy of the rows exists at a time.
    outsiders = {group: fit_without(premises, group) if usable else None for group in groups}
    problem = shared_problem(premises)
    for group, outsider in outsiders.items():
        yield problem, _build_class(premises, problem, group, outsider)


def class_widths(
    members: RestrictedClass, directions: Floats, n_threads: int | None, progress: Progress
) -> tuple[Floats, bool]:
    """Certified upper values of the widths along `directions`, and whether all are within
    `WIDTH_RTOL` of the true ones."""
    both_ways = np.concatenate([directions, -directions])
    suprema = members._sup(
        both_ways,
        WIDTH_RTOL,
        DEFAULT_MAX_PASSES,
        n_threads,
        lambda solved: progress(solved / len(both_ways)),
    )
    return suprema.upper.reshape(2, -1).sum(axis=0), bool(suprema.converged.all())


def restricted_intervals(premises: Premises, metric: Lipschitz, progress: Progress) -> Intervals:
    n_groups = len(premises.samples.sizes)
    rademacher, ceiling = np.empty(n_groups), np.full(n_groups, np.inf)
    converged = np.empty(n_groups, dtype=bool)
    for group, (problem, restricted) in enumerate(build(premises, range(n_groups))):
        # The class was built from stream 0, so it is measured with fresh draws.
        widths, converged[group] = class_widths(
            restricted.members,
            premises.directions(problem.rows, group, 1),
            premises.n_threads,
            lambda share, done=group: progress((done + share) / n_groups),  # type: ignore[misc]
        )
        rademacher[group] = premises.rademacher(metric, widths)
        if premises.proved and metric.name == premises.loss.metric.name:
            ceiling[group] = restricted.eta
        progress((group + 1) / n_groups)
    return premises.intervals(metric, rademacher, ceiling)._replace(converged=converged)
