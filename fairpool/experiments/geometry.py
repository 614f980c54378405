"""The regression example's classes, which lie in a plane and so can be drawn."""

from __future__ import annotations

import numpy as np

from .._arrays import Floats
from ..datasets import GROUPS, RegressionExperiment
from ..restricted import RestrictedClass
from .study import Study
from .sweep import Record

N_ROWS, SMALL_GROUP = 10_000, 3


def _outline(members: RestrictedClass) -> Floats:
    angles = np.linspace(0, 2 * np.pi, 241)
    return members.sup(np.column_stack([np.cos(angles), np.sin(angles)])).argmax


def _points(points: Floats, **labels: object) -> list[Record]:
    return [labels | {"beta_1": first, "beta_2": second} for first, second in points.tolist()]


def classes(seed: int, n_draws: int, n_samples: int) -> list[Record]:
    """Outlines of the small group's classes, as its rows are redrawn and the others' stay."""
    experiment, rng = RegressionExperiment(), np.random.default_rng([seed, 0])
    rows = experiment.sample(N_ROWS, rng)
    own = rows.groups == SMALL_GROUP
    ball = experiment.radius * np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1], [1, 0]])
    records = _points(ball, set="ball", sample=0)
    for sample in range(n_samples):
        rows.X[own], rows.y[own] = experiment.sample_group(SMALL_GROUP, own.sum(), rng)
        study = Study.of(experiment, rows, rng, n_draws)
        found = {name: study.empirical_class(SMALL_GROUP, name) for name in ("proved", "published")}
        if sample == 0:
            found["theoretical"] = study.theoretical_bound(SMALL_GROUP).members
        for name, members in found.items():
            records += _points(_outline(members), set=name, sample=sample)
        records += _points(study.model.coef[np.newaxis], set="fit", sample=sample)
    return records


def maximisers(seed: int, n_draws: int) -> list[Record]:
    """For each group and draw of signs, where its class attains the supremum, and the value."""
    experiment, rng = RegressionExperiment(), np.random.default_rng([seed, 1])
    rows = experiment.sample(N_ROWS, rng)
    study, records = Study.of(experiment, rows, rng, n_draws), []
    for group in GROUPS:
        X, members = rows.X[rows.groups == group], study.empirical_class(group)
        signs = (rng.choice([-1.0, 1.0], len(X)) / len(X) for _ in range(n_draws))
        directions = np.array([np.einsum("i,ij->j", draw, X) for draw in signs])
        suprema = members.sup(directions)
        on_ball = experiment.radius * np.abs(directions).max(axis=1)
        for point, value, whole in zip(suprema.argmax, suprema.upper, on_ball, strict=True):
            corner = np.abs(point).max() >= experiment.radius * (1 - 1e-9)
            place = "corner" if corner else "restriction"
            records += _points(
                point[np.newaxis], group=group, place=place, supremum=value, ball_supremum=whole
            )
    return records
