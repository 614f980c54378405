"""Seeded problems that are meant to be awkward, and their faults as CVXPY sees them."""

from __future__ import annotations

import contextlib
import dataclasses
import warnings
from unittest import mock

import numpy as np

import fairpool as fp
from fairpool._core.penalty import Penalty
from fairpool._core.search import Search
from fairpool._core.softening import Softening
from fairpool._core.stream import Stream
from fairpool._solving import choice

from .convex import Case, ConicSupremum, conic_minimiser

KINDS = ("plain", "ill-conditioned", "degenerate", "badly scaled", "nearly empty", "separable")
POWERS = (1, 1, 1.0001, 1.5, 2, 10, 1000, np.inf, np.inf)


def awkward_features(kind: str, n: int, d: int, rng: np.random.Generator) -> np.ndarray:
    X = rng.uniform(-1, 1, (n, d))
    if kind == "ill-conditioned":
        rotation = np.linalg.qr(rng.normal(size=(d, d)))[0]
        return X * np.geomspace(1, 10 ** -rng.uniform(2, 7), d) @ rotation
    if kind == "badly scaled":
        return X * 10 ** rng.uniform(-3, 3, d)
    if kind == "degenerate":
        X = np.eye(d)[rng.integers(d, size=n)] if rng.random() < 0.4 else np.round(X)
        for k in rng.integers(d, size=rng.integers(1, 4)):
            X[:, k] = (X[:, 0], -X[:, -1], np.zeros(n), np.ones(n))[rng.integers(4)]
    return X


def awkward_case(seed: int) -> tuple[str, Case, np.ndarray]:
    """A kind, a class that is not empty, and directions."""
    rng = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)]
    d, g = rng.choice([1, 2, 3, 5, 8, 13, 24]), rng.choice([1, 2, 3, 5, 12])
    sizes = rng.choice([1, 2, 5, 20, 60], g)
    sizes[0] += 2
    groups = np.repeat(np.arange(g), sizes)
    X = awkward_features(kind, len(groups), d, rng)
    truths = rng.normal(size=d) + rng.normal(size=(g, d)) * (kind != "separable") / 2
    noise = 0 if kind == "separable" else rng.normal(size=len(X))
    y = (X / np.maximum(np.abs(X).max(axis=0), 1e-3) * truths[groups]).sum(axis=1) + noise
    loss = str(rng.choice(["logistic", "squared"]))
    if loss == "logistic":
        y = np.where(y > 0, 1.0, -1.0)
        y[0] = y[0] if np.ptp(y) else -y[0]
    if kind == "degenerate" and rng.random() < 0.3:  # every group has an identical twin
        X, y, groups, g = np.vstack([X, X]), np.tile(y, 2), np.append(groups, groups + g), 2 * g
    weights = rng.dirichlet(np.ones(g)) + 1e-3
    radius = 10 ** rng.uniform(-1.5, 2.5)
    case = Case(
        X, y, groups, loss, rng.choice(POWERS), weights / weights.sum(), radius, np.zeros(g)
    )
    inside = fitted(case).coef
    case.shifts = rng.normal(size=g) * (rng.random(g) < 0.4) * rng.choice([0.1, 1])
    if kind == "nearly empty":
        loose = dataclasses.replace(case, threshold=case.value(inside) + 1e-9)
        best = conic_minimiser(loose)
        inside = min((inside, inside if best is None else best), key=case.value)
    slack = 10 ** (rng.uniform(-7, -4) if kind == "nearly empty" else rng.uniform(-3, 0.5))
    case.threshold = case.value(inside) + slack * max(case.value(np.zeros(d)), 0.1)
    signs = rng.choice([-1.0, 1.0], (2, sizes[0]))
    directions = np.vstack([signs @ X[: sizes[0]], rng.normal(size=d), np.eye(d)[rng.integers(d)]])
    return kind, case, directions[np.abs(directions).max(axis=1) > 0]


def streaming_everything() -> contextlib.AbstractContextManager:
    """Meanwhile, the solver for wide tables takes every fit, and hands none over."""
    return mock.patch.multiple(
        choice, FEWEST_WIDE_FEATURES=0, SPARE_NUMBERS=-np.inf, MOST_SPARE_NUMBERS=-np.inf
    )


def plain_search(stream: Stream, weights: np.ndarray, ridge: float = 0.0) -> Search:
    """That solver on a weighted sum of the risks, before its first pass."""
    zeros = np.zeros(stream.n_features)
    penalty = Penalty(zeros + ridge, zeros, np.inf)
    return Search(stream, Softening(1, weights), penalty, 0, 1, None)


def fitted(case: Case, **changes: object) -> fp.Model:
    settings = {"malfare": case.malfare, "radius": case.radius, "fit_intercept": False} | changes
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fp.FairpoolWarning)
        return fp.fit(case.X, case.y, case.groups, loss=case.loss, **settings)


def fit_faults(case: Case) -> list[str]:
    case = dataclasses.replace(case, shifts=0 * case.shifts)
    model, best = fitted(case), conic_minimiser(case)
    faults = []
    if best is not None and model.objective - model.gap > case.value(best):
        faults.append("WRONG fit gap")
    if model.gap > model.tol * case.value(0 * model.coef):
        faults.append("fit not converged")
    return faults


def streamed_faults(case: Case) -> list[str]:
    """Of the solver for wide tables. Without a ball, the other solver is its oracle."""
    case = dataclasses.replace(case, shifts=0 * case.shifts)
    with streaming_everything():
        faults = [f"{fault}, streamed" for fault in fit_faults(case)]
    settings = {"radius": None, "ridge": 1, "fit_intercept": True}
    best = fitted(case, **settings)
    with streaming_everything():
        model = fitted(case, **settings)
    if model.gap > model.tol * case.value(0 * model.coef):
        faults.append("ridge fit not converged, streamed")
    if model.objective - model.gap > best.objective + 1e-12:
        faults.append("WRONG ridge gap, streamed")
    return faults


def supremum_faults(case: Case, directions: np.ndarray) -> list[str]:
    try:
        restricted = case.restricted_class()
    except ValueError:
        return ["WRONG claim that the class is empty"]
    result, oracle = restricted.sup(directions), ConicSupremum(case)
    faults = [] if result.converged.all() else ["supremum not converged"]
    if not all(map(case.holds, result.argmax)):
        faults.append("WRONG argmax")
    for direction, upper in zip(directions, result.upper, strict=True):
        if (point := oracle(direction)) is None:
            faults.append("oracle failed")
        elif direction @ case.pull_inside(point, restricted.centre) > upper:
            faults.append("WRONG upper")
    return faults


def check(seed: int) -> tuple[str, list[str]]:
    kind, case, directions = awkward_case(seed)
    return kind, fit_faults(case) + streamed_faults(case) + supremum_faults(case, directions)
