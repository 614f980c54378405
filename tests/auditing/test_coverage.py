"""Every metric of the registry, by each route, holds its true value as often as promised.

The models overfit a small group, their thresholds are tuned on its rows, and `DELTA` is so large
that an interval has little room to spare.
"""

import functools

import numpy as np
import pytest
from oracles.gaussian import World
from sklearn.linear_model import LogisticRegression, Ridge

import fairpool as fp
from fairpool.bounds import anchored, budget, held_out
from fairpool.bounds.anchored import steps
from fairpool.metrics import METRICS
from fairpool.metrics.base import CAPPED, Predictions

DELTA, MODELS = 0.4, 12
# Held-out intervals can be nearly exact, and are cheap: each model meets this many test tables.
TEST_TABLES = {"train": 1, "test": 15, "train and test": 4}
TARGET_RANGE = (-8, 8)
COEFS = np.outer([1, 0.4], np.ones(30)) / 5
ROUTES = {"train": anchored.NEEDS, "test": held_out.NEEDS, "train and test": held_out.NEEDS}


def world(classifies, sizes):
    return World("logistic" if classifies else "squared", sizes, COEFS, -0.4)


@functools.cache
def population(classifies):
    return world(classifies, (60_000, 60_000)).sample(np.random.default_rng(0))


@functools.cache
def experiment(classifies, seed):
    """A model that leans on the small group, its tuned threshold, and its training rows."""
    X, y, groups = world(classifies, (2000, 80)).sample(np.random.default_rng([1, seed]))
    own = groups == 1
    weights = np.where(own, 1, 10.0 ** -(2 * (seed % 3)))
    if not classifies:
        return Ridge(1e-6).fit(X, y, weights), None, (X, y, groups)
    model = LogisticRegression(C=1e3).fit(X, y, weights)
    chances = model.predict_proba(X[own])[:, 1]
    threshold = min(chances, key=lambda tried: np.mean((chances >= tried) != y[own]))
    return model, threshold, (X, y, groups)


@functools.cache
def true_values(metric, seed):
    model, threshold, _ = experiment(metric.classifies, seed)
    X, y, groups = population(metric.classifies)
    if metric.classifies:
        chances = model.predict_proba(X)[:, 1]
        predicted = metric.read(Predictions(chances >= threshold, chances))
    else:
        predicted = model.predict(X)
    limits = metric.limits(None if metric.classifies else TARGET_RANGE)
    values, among = np.clip(metric.of_rows(predicted, y), *limits), metric.among(predicted, y)
    return np.bincount(groups[among], values[among]) / np.bincount(groups[among])


def share_missed(metric, route):
    missed, rng = [], np.random.default_rng(2)
    for seed in np.repeat(range(MODELS), TEST_TABLES[route]):
        model, threshold, train = experiment(metric.classifies, seed)
        audit = fp.audit(
            model,
            train=train if "train" in route else None,
            test=world(metric.classifies, (90, 40)).sample(rng) if "test" in route else None,
            metrics=[metric.name],
            threshold=threshold,
            target_range=None if metric.classifies else TARGET_RANGE,
            delta=DELTA,
        )
        (found,), truth = audit.certificates, true_values(metric, seed)
        assert found.metric.removeprefix(CAPPED) == metric.name
        missed.append(np.any((truth < found.lower) | (truth > found.upper)))
    return np.mean(missed)


CASES = [
    pytest.param(metric, route, id=f"{type(metric).__name__}, {route}")
    for route, needs in ROUTES.items()
    for metric in METRICS
    if isinstance(metric, needs)
]


@pytest.mark.parametrize(("metric", "route"), CASES)
def test_intervals_hold_the_true_value(metric, route):
    assert share_missed(metric, route) <= DELTA


def named(name):
    return next(metric for metric in METRICS if metric.name == name)


def test_the_models_do_overfit():
    optimism = []
    for seed in range(MODELS):
        model, threshold, train = experiment(True, seed)
        seen = fp.audit(model, test=train, threshold=threshold)["error"]
        optimism.append(true_values(named("error"), seed)[1] - seen.empirical[1])
    assert np.mean(optimism) > 0.2


def test_it_fails_for_a_metric_with_anothers_majorants(monkeypatch):
    monkeypatch.setattr(named("bias"), "plan", named("brier").plan, raising=False)
    assert share_missed(named("bias"), "train") > DELTA


def test_it_fails_for_a_step_that_is_too_low(monkeypatch):
    halved = steps.chances() / 2
    monkeypatch.setattr(steps, "chances", lambda: halved)
    assert share_missed(named("error"), "train") > DELTA


def test_it_fails_for_a_majorant_that_is_too_low(monkeypatch):
    true_plan = named("brier").plan

    def wrong_plan(complement):
        plan = true_plan(complement)
        cut = tuple((each._replace(ceiling=0.1), share) for each, share in plan.majorants)
        return plan._replace(majorants=cut)

    monkeypatch.setattr(named("brier"), "plan", wrong_plan, raising=False)
    assert share_missed(named("brier"), "train") > DELTA


def test_it_fails_for_held_out_intervals_that_spend_too_much(monkeypatch):
    monkeypatch.setattr(budget, "ENDS", 0.5)
    assert share_missed(named("error"), "test") > DELTA
