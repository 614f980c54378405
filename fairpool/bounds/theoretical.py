"""The poster's theoretical class, for a distribution that can be sampled."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._arrays import Floats
from .._inputs.labels import encode_known_classes
from .._inputs.numeric import as_features, as_numbers, require_same_features
from .._inputs.samples import Samples
from .._problem import Problem, pack
from ..restricted import RestrictedClass
from .rademacher import ball_widths
from .restricted import class_widths
from .setting import Setting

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


def _checked_rows(setting: Setting, X: Any, y: Any) -> tuple[Floats, Floats]:
    model, features = setting.model, as_features(X, setting.n_threads)
    require_same_features(features, len(model.coef), model.feature_names)
    targets = (
        as_numbers(y, "y") if model.classes is None else encode_known_classes(y, model.classes)
    )
    if len(targets) != len(features.values):
        raise ValueError("The sampler and the population must give an entry of y for each row.")
    return features.values, targets


def _with_population(setting: Setting, group: int, X: Floats, targets: Floats) -> Samples:
    """The samples, with these rows standing for the group's distribution."""
    samples = setting.samples
    rows = [samples.rows_of(j) for j in range(len(samples.sizes))]
    rows[group] = len(samples.targets) + np.arange(len(targets))
    return dataclasses.replace(
        samples,
        features=as_features(np.concatenate([samples.features.values, X]), setting.n_threads),
        targets=np.concatenate([samples.targets, targets]),
        sizes=np.array([len(part) for part in rows]),
        order=np.concatenate(rows),
    )


def _fresh_directions(setting: Setting, group: int, sampler: Sampler, stream: int) -> Floats:
    """Each from a sample of its own, which makes the average distributional."""
    size, rng = int(setting.samples.sizes[group]), setting.generator(group, stream)
    directions = np.empty((setting.n_pairs, len(setting.model.parameters)))
    for direction in directions:
        X, _ = _checked_rows(setting, *sampler(size, rng))
        signs = rng.choice([-1.0, 1.0], size) / size
        direction[: X.shape[1]] = np.einsum("i,ij->j", signs, X)
        direction[X.shape[1] :] = signs.sum()
    return directions


def theoretical_bound_of(
    setting: Setting, group: int, sampler: Sampler, population: tuple[Any, Any] | None
) -> TheoreticalBound:
    model, samples, loss = setting.model, setting.samples, setting.loss.metric
    if population is None:
        population = sampler(POPULATION_ROWS, setting.generator(group, 2))
    ideal = _with_population(setting, group, *_checked_rows(setting, *population))
    problem = Problem(
        pack(ideal, setting.loss, model.fit_intercept, setting.n_threads),
        model.malfare.p,
        model.malfare.group_weights(samples.groups, samples.sizes),  # of the original sizes
        setting.radius,
        setting.n_threads,
    )
    epsilon = setting.epsilon(loss, group)
    on_ball = setting.rademacher(
        loss, ball_widths(_fresh_directions(setting, group, sampler, 0), setting.radius)
    )
    eta = 2 * on_ball + epsilon
    best = problem.minimise(setting.allowed_gap, model.parameters, problem.shift(group, epsilon))
    members = RestrictedClass._of(
        problem,
        samples.groups,
        setting.allowed_gap + best.value,
        problem.shift(group, -eta),
        best.coef,
    )
    directions = _fresh_directions(setting, group, sampler, 1)
    widths, _ = class_widths(members, directions, setting.n_threads, lambda share: None)
    rademacher = setting.rademacher(loss, widths)
    return TheoreticalBound(members, 2 * rademacher + epsilon, rademacher, on_ball, eta, epsilon)
