"""The ridge, against scikit-learn and a general-purpose optimiser."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression, Ridge
from support import LOSSES, make_rows

import fairpool as fp
from fairpool.sklearn import MalfareClassifier

SIZES = (300, 120, 80)


@pytest.mark.parametrize(
    ("loss", "peer"), [("logistic", LogisticRegression(C=1 / 7, tol=1e-12)), ("squared", Ridge(7))]
)
def test_it_is_scikit_learns_on_standardised_numbers_and_plain_indicators(loss, peer):
    X, y, groups = make_rows(loss, SIZES)
    X[:, 3] = X[:, 3] > 0.8
    prepared = X / np.append(X[:, :3].std(axis=0), 1)
    raw = X * [1e-4, 1, 1e5, -30] + [0, 2000, 0, 7]
    model = fp.fit(raw, y, groups, loss=loss, malfare=fp.PowerMean(1, "size"), ridge=7, tol=1e-12)
    scores = prepared @ np.ravel(peer.fit(prepared, y).coef_) + peer.intercept_
    np.testing.assert_allclose(model.decision_function(raw), scores, atol=1e-5)


@pytest.mark.parametrize("radius", [None, 0.8])
@pytest.mark.parametrize("ridge", [1, 300])
@pytest.mark.parametrize("p", [1, 2, 40, 1e4, math.inf])
@pytest.mark.parametrize("loss", LOSSES)
def test_the_penalty_lies_outside_the_malfare(loss, p, ridge, radius):
    X, y, groups = make_rows(loss, SIZES)
    malfare = fp.PowerMean(p, "equal")
    model = fp.fit(X, y, groups, loss=loss, malfare=malfare, ridge=ridge, radius=radius)

    def risks(parameters):
        scores = X @ parameters[:-1] + parameters[-1]
        rows = (scores - y) ** 2 if loss == "squared" else np.logaddexp(0, scores) - y * scores
        return np.bincount(groups, rows) / SIZES

    def objective(parameters):
        squares = np.sum((X.std(axis=0) * parameters[:-1]) ** 2) / (1 + (loss == "logistic"))
        return fp.power_mean(risks(parameters), p) + ridge * squares / len(y)

    def in_ball(parameters):
        return parameters / max(1, np.abs(parameters).sum() / (radius or math.inf))

    polished = minimize(lambda at: objective(in_ball(at)), model.parameters, method="Nelder-Mead")
    assert model.status == fp.Status.CONVERGED
    np.testing.assert_allclose(model.risks, risks(model.parameters), rtol=1e-10)
    assert model.objective == pytest.approx(objective(model.parameters), rel=1e-10)
    assert model.objective - polished.fun <= model.gap * (1 if radius else 2) + 1e-12


def test_a_pure_level_gets_a_finite_coefficient_by_default():
    X, y, groups = make_rows(sizes=SIZES)
    table = pd.DataFrame(X).assign(town=np.where(y & (X[:, 0] > 0.9), "rare", "common"))
    model = fp.fit(table, y, groups, loss="logistic")
    assert (model.ridge, model.status) == (1, fp.Status.CONVERGED)
    with pytest.warns(fp.ConvergenceWarning, match=r"\('town', 'rare'\).* Set ridge=1"):
        fp.fit(table, y, groups, loss="logistic", ridge=0)


def test_it_reaches_the_estimators_and_the_pooling_report():
    rows = make_rows(sizes=SIZES)
    estimator = MalfareClassifier(ridge=50).fit(*rows)
    np.testing.assert_array_equal(estimator.coef_[0], fp.fit(*rows, loss="logistic", ridge=50).coef)
    report = fp.compare_pooling(*rows, loss="logistic", ridge=1e9, cv=2, random_state=0)
    np.testing.assert_allclose(report.pooled_risk, 0.25, atol=0.02)  # that of a constant


def test_the_posters_bound_refuses_a_ridge():
    rows = make_rows(sizes=SIZES)
    model = fp.fit(*rows, loss="logistic", radius=2, ridge=1)
    with pytest.raises(ValueError, match="this model has ridge=1"):
        fp.certify(model, *rows, method="restricted", feature_bound=1)


@pytest.mark.parametrize("ridge", [-1, math.nan, math.inf, "1"])
def test_a_bad_ridge(ridge):
    with pytest.raises((TypeError, ValueError), match="ridge must be"):
        fp.fit(*make_rows(), loss="logistic", ridge=ridge)
