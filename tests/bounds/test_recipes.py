"""An anchor that follows a model's recipe on the model's own rows is that model."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import (
    Lasso,
    LinearRegression,
    LogisticRegression,
    Ridge,
    RidgeCV,
    SGDClassifier,
)
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from support import declared, make_rows

import fairpool as fp
from fairpool._inputs.samples import as_samples
from fairpool._recipe import Recipe
from fairpool._score import LinearScore
from fairpool._solving import PackedDesign
from fairpool.bounds.anchored import AnchoredBound, Claim, Members, fitting, following, menu
from fairpool.bounds.anchored.distances import Absence
from fairpool.bounds.anchored.folds import FoldedTable
from fairpool.bounds.anchored.following import Follower
from fairpool.bounds.anchored.others import Others
from fairpool.bounds.anchored.target import Target
from fairpool.predictors.classes import Classes
from fairpool.predictors.recipes import read_recipe


def logistic(**settings):
    return LogisticRegression(tol=1e-8, max_iter=10_000, **settings)


def numbers_standardised():
    return make_column_transformer((StandardScaler(), [0, 1, 2, 3]), remainder="passthrough")


MODELS = [
    ("logistic", logistic(C=0.01)),
    ("logistic", logistic(C=np.inf)),
    ("logistic", logistic(C=0.1, fit_intercept=False)),
    ("logistic", logistic(C=0.02, class_weight="balanced")),
    ("logistic", logistic(C=0.01, class_weight={1: 3})),
    ("logistic", logistic(C=0.01, class_weight={0: 5})),
    ("logistic", logistic(C=0.03, l1_ratio=1, solver="liblinear")),
    ("logistic", make_pipeline(StandardScaler(), logistic(C=0.01, solver="liblinear"))),
    ("logistic", make_pipeline(StandardScaler(), logistic(C=0.02, l1_ratio=1, solver="saga"))),
    ("logistic", make_pipeline(MinMaxScaler(), logistic(C=0.05))),
    ("logistic", make_pipeline(numbers_standardised(), logistic(C=0.01))),
    ("logistic", GridSearchCV(logistic(), {"C": [0.005]}, cv=2)),
    ("logistic", {}),
    ("logistic", {"radius": 1.5}),
    ("logistic", {"ridge": 50}),
    ("squared", LinearRegression(fit_intercept=False)),
    ("squared", Ridge(500)),
    ("squared", RidgeCV([300])),
    ("squared", make_pipeline(StandardScaler(), Lasso(0.2, tol=1e-10))),
    ("squared", {"radius": 1, "fit_intercept": False}),
    ("squared", {"ridge": 200}),
]


def follower_of(X, y, groups, loss):
    """On all the rows, to a tight tolerance."""
    samples = as_samples(X, y, groups, classify=loss == "logistic", n_threads=1)
    target = Target.of(declared(loss)["target_range"])
    table = FoldedTable(samples, np.arange(len(samples.sizes)), target.loss, 1, False)
    return Follower(
        Others(table, np.ones(len(samples.sizes), bool), lambda _: Absence(0, 0, 1e-6)), target
    )


@pytest.mark.parametrize(("loss", "model"), MODELS)
def test_following_a_recipe_gives_the_model(loss, model):
    X, y, groups = make_rows(loss, sizes=(700, 200, 100))
    X = np.c_[X * [1, 3, 0.5, 1] + [0, 1, 0, 9], X[:, 0] > 0.8]
    model = fp.fit(X, y, groups, loss=loss, **model) if isinstance(model, dict) else model.fit(X, y)
    classifies = loss == "logistic"
    recipe = menu.worth_fitting(
        read_recipe(model, Classes.among([0, 1], None) if classifies else None)
    )[1]

    follower = follower_of(X, y, groups, loss)
    scores = model.decision_function(X) if classifies else model.predict(X)
    np.testing.assert_allclose(follower.fit(recipe, follower.usual).of(X), scores, atol=0.01)
    assert np.abs(follower.usual.of(X) - scores).max() > 0.01


@pytest.mark.parametrize("sizes", [(2000, 1500, 1000, 800, 200), (5000, 150, 150, 100)])
def test_an_anchor_that_starts_from_half_of_the_table_is_the_fit_on_all_the_others(sizes):
    X, y, groups = make_rows(sizes=sizes, d=40)
    samples = as_samples(X, y, groups, classify=True, n_threads=1)
    table = AnchoredBound(samples, None, 1).folded()
    for group in range(len(sizes)):
        follower, rows = Follower(Others.of(table, group), Target.of(None)), groups != group
        exact = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-9)).fit(X[rows], y[rows])
        chances = exact.predict_proba(X[rows]).prod(axis=1)
        errors = follower.usual.of(X[rows]) - exact.decision_function(X[rows])
        assert np.mean(chances * errors**2) ** 0.5 < follower.usual_distance(menu.USUAL, 41) / 10
    assert table.scores_of_halves


def test_a_half_that_is_unlike_the_rest_does_not_give_the_axes(monkeypatch):
    X, y, groups = make_rows(sizes=(6000, 3000, 2000, 300), d=30)
    y[groups == 0] = X[groups == 0, 0] > 0
    model = LogisticRegression().fit(X, y)
    shared = fp.certify(model, X, y, groups, metric="error")
    monkeypatch.setattr(following, "GUESSING_ENTRIES", np.inf)
    alone = fp.certify(model, X, y, groups, metric="error")
    np.testing.assert_allclose(shared.upper - shared.lower, alone.upper - alone.lower, rtol=0.02)


def test_class_weights_are_read_for_the_positive_label():
    model = LogisticRegression(class_weight={"no": 1, "yes": 4})
    ratios = [
        read_recipe(model, Classes.among(["no", "yes"], each)).weighting for each in ("yes", "no")
    ]
    assert ratios == [4, 0.25]


def test_an_unknown_model_gets_the_usual_anchor():
    assert menu.worth_fitting(read_recipe(SGDClassifier(), Classes.among([0, 1], None))) == [
        menu.USUAL
    ]


def test_a_number_that_is_not_listed_gets_its_neighbour():
    stated = Recipe(2.9, "ridge", 0.2731, "all", "free")
    assert menu.worth_fitting(stated)[1] == (3, "ridge", pytest.approx(0.3), "all", "free")


@pytest.mark.parametrize("intercept", ["free", "penalised"])
@pytest.mark.parametrize("loss", ["logistic", "squared"])
def test_an_unscaled_ridge_is_fitted_only_where_it_moves_the_anchor(monkeypatch, loss, intercept):
    X, y, groups = make_rows(loss, (3000, 300))
    X = X / 2 + (intercept == "penalised")
    samples = as_samples(X, y, groups, classify=loss == "logistic", n_threads=1)
    bound = AnchoredBound(samples, declared(loss)["target_range"], 1)

    def placed_for(amount):
        recipe = Recipe("size", "ridge", amount, "none", intercept)
        claim = Claim(Members.of(samples).take([1]), LinearScore(np.ones(4), 0.0), {}, recipe)
        return next(bound.placed([claim]))[-1]

    def distance(placed):
        squared = placed.bands.squares(np.subtract(*placed.centres)) @ placed.bands.curvatures
        return squared**0.5 / placed.anchors[0].usual_distance / placed.basis.target.usual_noise

    amounts = [0.01, 0.1, 10, 100]
    are_fitted = [len(placed_for(amount).anchors) == 2 for amount in amounts]
    monkeypatch.setattr(fitting, "_stays_near", lambda *_: False)
    assert are_fitted == [distance(placed_for(amount)) > fitting.NEAR for amount in amounts]
    assert set(are_fitted) == {False, True}


@pytest.mark.parametrize("n_level_rows", [5, 3000])
def test_a_fit_that_leaves_the_usual_hessian_behind_is_checked(monkeypatch, n_level_rows):
    """Five rows of a level are all positive, so only a faint ridge stops its coefficient."""
    X, y, groups = make_rows(sizes=(6000, 3000))
    is_rare = n_level_rows == 5
    X = np.c_[X, np.isin(np.arange(len(y)), np.flatnonzero((y > 0) | (not is_rare))[:n_level_rows])]
    follower, checks = follower_of(X, y, groups, "logistic"), []
    minimise = PackedDesign.minimise
    monkeypatch.setattr(
        PackedDesign, "minimise", lambda *a, **k: checks.append(1) or minimise(*a, **k)
    )
    found = follower.fit(menu.USUAL._replace(scaler="all"), follower.usual)
    exact = make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cholesky", tol=1e-12))
    np.testing.assert_allclose(found.of(X), exact.fit(X, y).decision_function(X), atol=0.2)
    assert len(checks) == is_rare
