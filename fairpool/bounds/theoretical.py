"""The poster's theoretical class, for a distribution that can be sampled."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._arrays import Floats
from .._inputs.labels import encode_known_classes
from .._inputs.numeric import Features, as_numbers
from .._inputs.samples import Samples
from .._inputs.tables import read_table
from .._matrices import is_sparse
from .._problem import Problem, pack
from ..restricted import RestrictedClass
from .rademacher.averages import ball_widths
from .rademacher.empirical_classes import class_widths
from .rademacher.premises import Premises

EVENTS_PER_GROUP = 4
POPULATION_ROWS = 100_000

Sampler: TypeAlias = Callable[[int, "np.random.Generator"], tuple[Any, Any]]


class TheoreticalBound(NamedTuple):
    """The fit lies in `members`, and its risk on the group within `deviation` of the empirical.

    `rademacher` and `ball_rademacher` are the loss's distributional Rademacher averages over
    `members` and over the ball, by contraction. They are Monte-Carlo means, so this serves
    simulations and is not a certificate.
    """

    members: RestrictedClass
    deviation: float
    rademacher: float
    ball_rademacher: float
    eta: float
    epsilon: float


def _checked_rows(premises: Premises, X: Any, y: Any) -> tuple[Features, Floats]:
    model = premises.model
    features = read_table(X, model._layout, premises.n_threads)
    targets = (
        as_numbers(y, "y") if model.classes is None else encode_known_classes(y, model.classes)
    )
    if len(targets) != features.n_rows:
        raise ValueError("The sampler and the population must give an entry of y for each row.")
    return features, targets


def _with_population(
    premises: Premises, group: int, features: Features, targets: Floats
) -> Samples:
    """The samples, with these rows standing for the group's distribution."""
    samples = premises.samples
    rows = [samples.rows_of(j) for j in range(len(samples.sizes))]
    rows[group] = len(samples.targets) + np.arange(len(targets))
    return dataclasses.replace(
        samples.beside(features, targets),
        sizes=np.array([len(part) for part in rows]),
        order=np.concatenate(rows),
    )


def _fresh_directions(premises: Premises, group: int, sampler: Sampler, stream: int) -> Floats:
    """Each from a sample of its own, which makes the average distributional."""
    size, rng = int(premises.samples.sizes[group]), premises.generator(group, stream)
    directions = np.empty((premises.n_pairs, len(premises.model.parameters)))
    for direction in directions:
        X = _checked_rows(premises, *sampler(size, rng))[0].values
        signs = rng.choice([-1.0, 1.0], size) / size
        direction[: X.shape[1]] = signs @ X if is_sparse(X) else np.einsum("i,ij->j", signs, X)
        direction[X.shape[1] :] = signs.sum()
    return directions


def theoretical_bound_of(
    premises: Premises, group: int, sampler: Sampler, population: tuple[Any, Any] | None
) -> TheoreticalBound:
    model, samples, loss = premises.model, premises.samples, premises.loss.metric
    if population is None:
        population = sampler(POPULATION_ROWS, premises.generator(group, 2))
    ideal = _with_population(premises, group, *_checked_rows(premises, *population))
    problem = Problem(
        pack(ideal, premises.loss, model.fit_intercept, premises.n_threads),
        model.malfare.p,
        model.malfare.group_weights(samples.groups, samples.sizes),  # of the original sizes
        premises.radius,
        premises.n_threads,
    )
    epsilon = premises.epsilon(loss, group)
    on_ball = premises.rademacher(
        loss, ball_widths(_fresh_directions(premises, group, sampler, 0), premises.radius)
    )
    eta = 2 * on_ball + epsilon
    best = problem.minimise(premises.allowed_gap, model.parameters, problem.shift(group, epsilon))
    members = RestrictedClass._of(
        problem,
        samples.groups,
        premises.allowed_gap + best.value,
        problem.shift(group, -eta),
        best.coef,
    )
    directions = _fresh_directions(premises, group, sampler, 1)
    widths, _ = class_widths(members, directions, premises.n_threads, lambda share: None)
    rademacher = premises.rademacher(loss, widths)
    return TheoreticalBound(members, 2 * rademacher + epsilon, rademacher, on_ball, eta, epsilon)
