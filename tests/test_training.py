import dataclasses
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, LogisticRegression
from support import LOSSES, make_rows, small_minimax

import fairpool as fp

POOLED = fp.PowerMean(1, "size")


def test_size_weights_give_ordinary_logistic_regression():
    X, y, groups = make_rows()
    model = fp.fit(X, y, groups, loss="logistic", malfare=POOLED, tol=1e-12)
    peer = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-6)
    np.testing.assert_array_equal(model.predict(X), peer.predict(X))


@pytest.mark.parametrize("weights", ["equal", "size", {0: 1, 1: 5, 2: 2}])
def test_each_kind_of_weights_gives_weighted_least_squares(weights):
    X, y, groups = make_rows("squared")
    sizes = np.bincount(groups)
    shares = {"equal": 1, "size": sizes}.get(str(weights), np.array([1, 5, 2]))
    model = fp.fit(X, y, groups, loss="squared", malfare=fp.PowerMean(1, weights))
    peer = LinearRegression().fit(X, y, sample_weight=(shares / sizes)[groups])
    np.testing.assert_allclose(model.predict(X), peer.predict(X), atol=1e-8)


def test_the_intercept_lies_inside_the_ball():
    X, y, groups = make_rows("squared")
    model = fp.fit(X, y + 10, groups, loss="squared", radius=2)
    assert np.abs(model.parameters).sum() == pytest.approx(2)
    assert model.intercept > 1.9


@given(
    st.integers(0, 1000),
    st.sampled_from(LOSSES),
    st.sampled_from([1, 2, np.inf]),
    st.sampled_from([None, 1.0]),
)
@small_minimax
def test_is_unchanged_by_order_names_and_swapped_classes(seed, loss, p, radius):
    X, y, groups = make_rows(loss, seed=seed)
    options = {"loss": loss, "malfare": fp.PowerMean(p), "radius": radius, "tol": 1e-11}
    model = fp.fit(X, y, groups, **options)
    order = np.random.default_rng(seed).permutation(len(y))
    swapped = 1 - y if loss == "logistic" else -y
    other = fp.fit(X[order], swapped[order], np.array(["z", "y", "x"])[groups[order]], **options)
    np.testing.assert_allclose(-other.parameters, model.parameters, atol=1e-4)
    np.testing.assert_allclose(other.risks[::-1], model.risks, atol=1e-4)


def test_a_model_is_immutable_also_after_pickling():
    X, y, groups = make_rows()
    model = fp.fit(X, y, groups, loss="logistic", malfare=fp.PowerMean(2, {0: 1, 1: 2, 2: 3}))
    for each in (model, pickle.loads(pickle.dumps(model, protocol=4))):
        np.testing.assert_array_equal(each.predict(X), model.predict(X))
        with pytest.raises(dataclasses.FrozenInstanceError):
            each.radius = 1
        with pytest.raises(ValueError, match="read-only"):
            each.coef[0] = 1


def test_a_missed_tolerance_warns():
    with pytest.warns(fp.ConvergenceWarning, match="stopped at a gap") as caught:
        model = fp.fit(*make_rows(), loss="logistic", radius=3, tol=1e-20)
    assert 0 < model.gap < 1e-11
    assert caught[0].filename == __file__


def test_separable_data():
    X, _, groups = make_rows()
    y = X[:, 0] > 0.2
    bounded = fp.fit(X, y, groups, loss="logistic", radius=20)
    assert np.abs(bounded.parameters).sum() == pytest.approx(20)
    with pytest.warns(fp.ConvergenceWarning, match="separation"):
        free = fp.fit(X, y, groups, loss="logistic")
    assert np.isfinite(free.parameters).all()
    np.testing.assert_array_equal(free.predict(X), y)


@pytest.mark.parametrize("p", [1, 2, np.inf])
@pytest.mark.parametrize("loss", LOSSES)
@small_minimax
def test_features_and_targets_need_no_scaling(loss, p):
    X, y, groups = make_rows(loss)
    clean = fp.fit(X, y, groups, loss=loss, malfare=fp.PowerMean(p))
    raw, lift = X * [1e-6, 1, 1e6, 1e3] + [0, 2e3, 0, 1.7e9], 1e6 * (loss == "squared")
    model = fp.fit(raw, y + lift, groups, loss=loss, malfare=fp.PowerMean(p))
    assert model.objective == pytest.approx(clean.objective, abs=1e-6)
    np.testing.assert_allclose(
        model.decision_function(raw) - lift, clean.decision_function(X), atol=5e-3
    )


@pytest.mark.parametrize("radius", [None, 10])
@pytest.mark.parametrize("level", [0, 0.1, 7])
def test_a_constant_target_is_fitted_without_a_warning(level, radius):
    X, y, groups = make_rows("squared")
    model = fp.fit(X, 0 * y + level, groups, loss="squared", radius=radius)
    np.testing.assert_allclose(model.predict(X), level, atol=1e-9)


@pytest.mark.parametrize("code", [999_999, 999_999_999, 1e10])
def test_one_huge_entry_does_not_end_the_fit_early(code):
    X, y, groups = make_rows(sizes=(1000,))
    clean = fp.fit(X, y, groups, loss="logistic")
    column = np.abs(clean.coef).argmax()
    X[np.flatnonzero(y == (clean.coef[column] > 0))[0], column] = code
    np.testing.assert_allclose(fp.fit(X, y, groups, loss="logistic").coef, clean.coef, atol=0.02)


def test_regression_has_no_probabilities():
    X, y, groups = make_rows("squared")
    with pytest.raises(ValueError, match="no probabilities"):
        fp.fit(X, y, groups, loss="squared").predict_proba(X)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("weights", ["tempered", "equal", "size"])
def test_tiny_groups_that_merge_give_the_fit_of_their_listed_weights(loss, weights):
    rows, settings = make_rows(loss, (1, 2, 3, 7, 40) * 30), {"loss": loss, "tol": 1e-12}
    merged = fp.fit(*rows, malfare=fp.PowerMean(1, weights), **settings)
    listed = merged.malfare.group_weights(merged.groups, merged.sizes)
    by_label = dict(zip(merged.groups.tolist(), listed, strict=True))
    apart = fp.fit(*rows, malfare=fp.PowerMean(1, by_label), **settings)
    np.testing.assert_allclose(merged.risks, apart.risks, atol=1e-5)
    assert merged.objective == pytest.approx(apart.objective, abs=1e-11)
    assert merged.objective == pytest.approx(listed @ merged.risks, abs=1e-13)


@pytest.mark.parametrize("p", [2, np.inf])
def test_a_trend_that_dwarfs_the_residuals_leaves_the_optimum_as_it_was(p):
    rng = np.random.default_rng(0)
    groups, X = rng.choice(3, 3000, p=[0.75, 0.2, 0.05]), rng.normal(size=(3000, 3))
    y = X[:, 1] * (1 - 0.6 * groups) + rng.normal(size=3000)
    plain, steep = (
        fp.fit(X, y + slope * X[:, 0], groups, loss="squared", malfare=fp.PowerMean(p))
        for slope in (0, 1e5)
    )
    assert steep.objective == pytest.approx(plain.objective, rel=100 * plain.tol)
