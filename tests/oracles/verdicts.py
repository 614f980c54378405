"""Scenarios for "pool or not", and each verdict checked against the true risks."""

from __future__ import annotations

import warnings
from typing import NamedTuple

import numpy as np

import fairpool as fp

from .gaussian import World

LOSS_OF = {"brier": "logistic", "error": "logistic", "squared_error": "squared"}


class Scenario(NamedTuple):
    sizes: tuple[int, ...]
    n_features: int
    difference: (
        float  # each later group's distance from the first, whose coefficients have norm 1.5
    )
    metric: str = "brier"
    intercept: float = 0.0
    opposed: bool = False

    def world(self, rng: np.random.Generator) -> World:
        directions = rng.normal(size=(len(self.sizes), self.n_features))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        coefs = 1.5 * directions[[0] * len(self.sizes)]
        coefs[1:] = (-1 if self.opposed else 1) * coefs[1:] + self.difference * directions[1:]
        return World(LOSS_OF[self.metric], self.sizes, coefs, self.intercept)


def outcomes(scenario: Scenario, seed: int) -> list[str]:
    """For each group of one sample: its verdict, or "wrong"."""
    rng = np.random.default_rng(seed)
    world = scenario.world(rng)
    X, y, groups = world.sample(rng)
    target_range = (-50, 50) if world.loss == "squared" else None

    def true_risk(group: int, rows: np.ndarray) -> float:
        model = fp.fit(X[rows], y[rows], groups[rows], loss=world.loss, n_threads=1)
        return world.true_risk(group, model.coef, model.intercept, scenario.metric)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fp.ConvergenceWarning)  # small groups are often separable
        report = fp.compare_pooling(
            X, y, groups, loss=world.loss, metric=scenario.metric, target_range=target_range,
            random_state=rng, n_jobs=1, progress=False,
        )  # fmt: skip
        found = report.verdict.tolist()
        for group in np.flatnonzero(report.verdict != "undecided"):
            pooling_wins = true_risk(group, groups >= 0) < true_risk(group, groups == group)
            if pooling_wins != (found[group] == "pool"):
                found[group] = "wrong"
    return found
