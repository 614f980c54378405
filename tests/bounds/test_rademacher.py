"""The Monte-Carlo estimate, and the constants of the two methods that use it."""

import dataclasses
import itertools
from math import log, sqrt

import numpy as np
import pytest
from oracles.convex import Case, ConicSupremum
from support import declared, make_rows, small_minimax

import fairpool as fp


def all_directions(X):
    return np.array(list(itertools.product([-1, 1], repeat=len(X)))) @ X / len(X)


def inflation(event_probability, n_draws):
    return 1 / (1 - sqrt(2 * log(1 / event_probability) / (n_draws / 2)))


def test_estimates_match_exact_enumeration_of_the_signs():
    X, y, groups = make_rows("squared", sizes=(2000, 6), d=2)
    model = fp.fit(
        X, y, groups, loss="squared", malfare=fp.PowerMean(1, "size"), radius=3, fit_intercept=False
    )
    options = declared("squared") | {"n_draws": 40_000, "random_state": 0}
    directions, lipschitz = all_directions(X[groups == 1]), 2 * (3 + 4)
    members = fp.empirical_class(model, X, y, groups, 1, **options)
    weights = model.sizes / len(y)
    oracle = ConicSupremum(
        Case(X, y, groups, "squared", 1, weights, 3, members.shifts, members.threshold)
    )
    on_ball = 3 * np.abs(directions).max(axis=1).mean()
    on_class = np.mean([c @ oracle(c) for c in directions])
    assert on_class < 0.7 * on_ball
    for method, events, exact in [("uniform", 3, on_ball), ("restricted", 9, on_class)]:
        estimate = (
            fp.certify(model, X, y, groups, method=method, **options).rademacher[1] / lipschitz
        )
        assert estimate > exact
        assert estimate / inflation(0.05 / (2 * events), 40_000) == pytest.approx(exact, rel=0.012)


def test_the_estimate_rarely_falls_short():
    X, y, groups = make_rows(sizes=(4,), d=1, seed=3)
    model = fp.fit(X, y, groups, loss="logistic", radius=1, fit_intercept=False)
    exact = 8 / 27 * np.abs(all_directions(X)).mean()
    options = {"method": "uniform", "metric": "brier", "delta": 0.3, "n_draws": 40}
    estimates = [
        fp.certify(model, X, y, groups, random_state=k, **options).rademacher[0] for k in range(200)
    ]
    assert np.mean(np.less(estimates, exact)) <= 0.1
    assert np.mean(np.divide(estimates, inflation(0.1, 40)) < exact) > 0.3


def one_informative_row(sizes):
    """One feature, 1 in each group's first row and 0 elsewhere: every draw has |c| = 1/m."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    X = (np.diff(groups, prepend=-1) > 0).astype(float)[:, None]
    return X, groups


@pytest.mark.parametrize(
    ("metric", "width", "lipschitz"),
    [("log_loss", 6, 0.9975273768), ("brier", 1, 8 / 27), ("squared_error", 121, 22)],
)
def test_uniform_by_hand(metric, width, lipschitz):
    X, groups = one_informative_row([50, 8])
    y, regression = np.arange(58) % 2, metric == "squared_error"
    loss = "squared" if regression else "logistic"
    model = fp.fit(X, y, groups, loss=loss, radius=2, fit_intercept=False)
    certificate = fp.certify(
        model, X, y, groups, method="uniform", metric=metric, delta=0.06, feature_bound=3,
        target_range=(-5, 2) if regression else None, n_draws=100,
    )  # fmt: skip
    sizes = np.array([50, 8])  # δ' = 0.06 / 6 = 0.01, and sqrt(2 ln(100) / 50) = 0.429193
    rademacher = lipschitz * 2 / sizes / (1 - 0.429193)
    epsilon = width * np.sqrt(4.605170 / (2 * sizes))
    np.testing.assert_allclose(certificate.rademacher, rademacher, rtol=1e-6)
    np.testing.assert_allclose(certificate.epsilon, epsilon, rtol=1e-6)
    np.testing.assert_allclose(certificate.deviation, 2 * rademacher + 2 * epsilon, rtol=1e-6)


def test_an_intercept_raises_a_small_feature_bound_to_one():
    X, y, groups = make_rows()
    model = fp.fit(X / 10, y, groups, loss="logistic", radius=2)
    certificate = fp.certify(model, X / 10, y, groups, method="uniform", feature_bound=0.1)
    assert certificate.metric_range == pytest.approx(np.logaddexp(0, [-2, 2]))


@pytest.mark.parametrize("constants", ["proved", "published"])
@pytest.mark.parametrize("small_target", [0.0, 1.0])
def test_restricted_by_hand(constants, small_target):
    # The large group has risk β². The small one has risk (β - small_target)²/100, and |c| = 1/100.
    X = np.r_[np.ones(900), 1, np.zeros(99)][:, None]
    y, groups = np.r_[np.zeros(900), small_target, np.zeros(99)], np.repeat([0, 1], [900, 100])
    model = fp.fit(
        X, y, groups, loss="squared", malfare=fp.PowerMean(1, "size"), radius=1, fit_intercept=False
    )
    proved = constants == "proved"
    options = {"feature_bound": 1, "target_range": (0, 1), "n_draws": 200, "constants": constants}
    options["delta"] = 0.18 if proved else 0.12  # δ' = 0.01 either way
    factor = inflation(0.01, 200) if proved else 1
    epsilon, lipschitz = 4 * sqrt(log(100) / 200), 4
    eta = 2 * lipschitz * factor / 100 + 2 * epsilon
    # Proved: the other group's own fit is β = 0. Published: the infimum, of 0.9β² + 0.001(β - t)².
    least = small_target / 1000 * (1 if proved else 0.9 / 0.901)
    threshold = 1e-6 + least + 0.1 * 2 * epsilon
    members = fp.empirical_class(model, X, y, groups, 1, **options)
    assert members.threshold == pytest.approx(threshold, abs=1e-9)
    assert members.shifts == pytest.approx([0, -2 * eta if proved else -eta])
    # The small group is clamped at 0, which leaves 0.9β² <= threshold.
    rademacher = lipschitz * factor * sqrt(threshold / 0.9) / 100
    certificate = fp.certify(model, X, y, groups, method="restricted", **options)
    assert certificate.proved == proved
    assert certificate.rademacher[1] == pytest.approx(rademacher, rel=1e-4)
    assert certificate.deviation[1] == pytest.approx(2 * rademacher + 2 * epsilon, rel=1e-5)


def test_restricted_with_one_group_by_hand():
    X, groups = one_informative_row([100])
    y = np.zeros(100)
    model = fp.fit(X, y, groups, loss="squared", radius=1, fit_intercept=False, tol=1e-3)
    options = {"feature_bound": 1, "target_range": (-2, 2), "n_draws": 200, "delta": 0.09}
    epsilon = 9 * sqrt(log(100) / 200)
    eta = 2 * 6 * inflation(0.01, 200) / 100 + 2 * epsilon
    members = fp.empirical_class(model, X, y, groups, 0, **options)
    assert members.threshold == pytest.approx(4e-3 + eta + epsilon, abs=1e-9)
    certificate = fp.certify(model, X, y, groups, method="restricted", **options)
    assert certificate.deviation == pytest.approx([eta])


def test_only_the_training_loss_is_capped_by_the_whole_ball():
    rows = make_rows(sizes=(30, 30))
    model = fp.fit(*rows, loss="logistic", radius=0.5)
    options = {"method": "restricted", "feature_bound": 1, "n_draws": 60}
    capped = 0
    for seed in range(5):
        loss, brier = (
            fp.certify(model, *rows, metric=m, random_state=seed, **options)
            for m in (None, "brier")
        )
        capped += np.sum(loss.deviation < 2 * (loss.rademacher + loss.epsilon) - 1e-9)
        np.testing.assert_allclose(brier.deviation, 2 * (brier.rademacher + brier.epsilon))
    assert 0 < capped < 10  # the class is the ball, measured twice with independent draws


@small_minimax
def test_restricted_recomputes_the_gap():
    X, y, groups = make_rows()
    model = fp.fit(X, y, groups, loss="logistic", malfare=fp.PowerMean(np.inf), radius=5)
    nudged = dataclasses.replace(model, coef=0.99 * model.coef, gap=0.0)
    for subject, rows in [(model, (X[20:], y[20:], groups[20:])), (nudged, (X, y, groups))]:
        with pytest.raises(ValueError, match="does not minimise the malfare of these rows"):
            fp.certify(subject, *rows, method="restricted", feature_bound=1)


def test_the_theoretical_class_is_the_closed_form_disc():
    experiment = fp.datasets.RegressionExperiment()
    X, y, groups = experiment.sample(10_000, 0)
    model = fp.fit(
        X, y, groups, loss="squared", malfare=fp.PowerMean(1, "size"), radius=1, fit_intercept=False
    )
    options = {"feature_bound": 1, "target_range": (-1.6, 1.6), "delta": 0.12, "random_state": 0}
    options["sampler"] = lambda n, rng: experiment.sample_group(3, n, rng)
    bound = fp.theoretical_bound(
        model, X, y, groups, 3, population=experiment.population(3), **options
    )
    assert bound.epsilon == pytest.approx(2.6**2 * sqrt(log(100) / 1000))
    # Each entry of c is nearly normal with variance 1/(3·500), and E max(|ξ₁|, |ξ₂|) = 2/√π.
    assert bound.ball_rademacher == pytest.approx(5.2 * 2 / sqrt(np.pi * 1500), rel=0.06)
    assert bound.eta == pytest.approx(2 * bound.ball_rademacher + bound.epsilon)
    assert bound.deviation == pytest.approx(2 * bound.rademacher + bound.epsilon)
    assert bound.rademacher < bound.ball_rademacher / 2

    axis = np.linspace(-0.5, 0.8, 131)
    grid = np.array(list(itertools.product(axis, axis)))
    large = np.c_[X, y][groups < 3]
    others = np.einsum(
        "ij,jk,ik->i",
        np.c_[grid, -np.ones(len(grid))],
        large.T @ large / 10_000,
        np.c_[grid, -np.ones(len(grid))],
    )
    true_risk = (((grid - [0.3, 0]) ** 2).sum(axis=1) + 1) / 3
    threshold = np.min(others + 0.05 * (true_risk + bound.epsilon))
    excess = others + 0.05 * np.maximum(true_risk - bound.eta, 0) - threshold
    clear = np.abs(excess) > 1e-4
    inside = (excess < 0) & (np.abs(grid).sum(axis=1) <= 1)
    assert inside.sum() > 1000
    np.testing.assert_array_equal(bound.members.contains(grid)[clear], inside[clear])
    sampled = fp.theoretical_bound(model, X, y, groups, 3, **options)
    assert sampled.deviation == pytest.approx(bound.deviation, rel=0.01)
