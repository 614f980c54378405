"""The anchored bound where the features are too many for an axis in every direction."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.linalg import block_diag
from scipy.special import expit
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from support import LOSSES, TARGET_RANGE, declared, make_wide_rows

import fairpool as fp
from fairpool._inputs.samples import as_samples
from fairpool._recipe import Recipe
from fairpool._score import LinearScore
from fairpool.bounds.anchored import AnchoredBound, menu
from fairpool.bounds.anchored.encoding import Encoding

FORMS = [np.asarray, sparse.csr_array]


def widths(model, X, y, groups, **options):
    found = fp.certify(model, X, y, groups, **options)
    return found.upper - found.lower


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("loss", LOSSES)
def test_the_coordinates_against_an_explicit_design(loss, form):
    X, y, groups = make_wide_rows(loss, sizes=(500, 60, 20))
    X = X * np.geomspace(1e-3, 1e3, X.shape[1])
    X[:, 0], X[:, 1] = 7.0, X[:, 1] + 100
    samples = as_samples(form(X), y, groups, classify=loss == "logistic", n_threads=1)
    bound = AnchoredBound(samples, declared(loss)["target_range"], 1)
    recipes = menu.worth_fitting(Recipe("size", "lasso", 0.1, "range", "free"))
    (anchors,) = bound.anchors_of(Encoding(bound.folded(), 1), [recipes])
    basis = anchors.basis
    common, rare = basis.kinds

    factors, centres = rare.scalings[rare.columns].T
    Z, axes = (X[:, common.columns] - common.centre) / common.scale, common.axes
    design = np.c_[
        Z @ axes, Z - Z @ axes @ axes.T, X[:, rare.columns] * factors - centres, np.ones(len(X))
    ]
    coef = np.random.default_rng(0).normal(size=X.shape[1]) / np.geomspace(1e-3, 1e3, X.shape[1])
    scores = design @ basis.of_model(LinearScore(coef, 3.0)) * (8 if loss == "squared" else 1)
    np.testing.assert_allclose(scores, X @ coef + 3, atol=1e-9)
    np.testing.assert_array_equal(design @ basis.constant, 1)
    exact = design**2 @ block_diag(*(np.ones((count, 1)) for count in basis.bands.counts))
    excess = (basis.squares(form(X)) - exact) / exact.sum(axis=1, keepdims=True)
    assert -1e-14 < excess.min() <= excess.max() < 2e-12  # the allowance for rounding


@pytest.mark.parametrize(
    ("metric", "model", "widest"),
    [
        ("brier", LogisticRegression(C=0.1), 0.3),
        ("brier", LogisticRegression(C=0.2, l1_ratio=1, solver="liblinear"), 0.3),
        ("error", LogisticRegression(C=0.03), 0.8),
        ("squared_error", Ridge(30), 8),
    ],
)
def test_both_ends_cover_the_risk_on_fresh_rows(metric, model, widest):
    loss = "squared" if metric == "squared_error" else "logistic"
    fresh, outcomes, _ = make_wide_rows(loss, sizes=(20_000,), seed=99)
    options = {"metric": metric, "delta": 0.5, "target_range": declared(loss)["target_range"]}
    for seed in range(4):
        X, y, groups = make_wide_rows(loss, sizes=(2000, 700, 300), seed=seed)
        X = sparse.csr_array(X)
        model.fit(X, y)
        predicted = model.predict_proba(fresh)[:, 1] if metric == "brier" else model.predict(fresh)
        truth, found = (
            np.mean((predicted - outcomes) ** 2),
            fp.certify(model, X, y, groups, **options),
        )
        assert np.all((found.lower < truth) & (truth < found.upper))
        assert found.upper[2] - found.lower[2] < widest  # so that covering is not trivial


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("direction", [1, -1])
def test_a_model_that_memorises_noise_is_not_believed(direction, form):
    # The labels are fair coins, so every model's true error rate is exactly one half.
    X, _, groups = make_wide_rows(sizes=(1000, 150))
    y, own = np.random.default_rng(0).integers(2, size=len(X)), groups == 1
    model = LogisticRegression(C=30, max_iter=1000).fit(X[own], y[own] == (direction > 0))
    model.classes_ = np.arange(2)
    errors, brier = (fp.certify(model, form(X), y, groups, metric=m) for m in ("error", "brier"))
    assert errors.empirical[1] == (1 - direction) / 2
    assert errors.lower[1] <= 0.5 <= errors.upper[1]
    chance = expit(model.decision_function(make_wide_rows(sizes=(10_000,), seed=1)[0]))
    assert brier.lower[1] <= np.mean(chance**2 + (1 - chance) ** 2) / 2 <= brier.upper[1]


def test_every_form_of_a_table_gives_the_same_intervals():
    X, y, groups = make_wide_rows("squared", sizes=(2000, 700, 300))
    X = X.astype(np.float32)
    model = Ridge(30).fit(X.astype(float), y)
    forms = [X.astype(float), X, np.asfortranarray(X), sparse.csr_array(X), pd.DataFrame(X)]
    first, *rest = (widths(model, each, y, groups, target_range=TARGET_RANGE) for each in forms)
    np.testing.assert_allclose(rest, [first] * len(rest), rtol=1e-3)


def test_an_anchor_is_the_recipes_model_also_among_columns_that_no_row_uses():
    X, y, groups = make_wide_rows(sizes=(900, 100))
    X = sparse.hstack([sparse.csr_array((len(X), 3000)), X], "csr")
    bound = AnchoredBound(as_samples(X, y, groups, classify=True, n_threads=1), None, 1)
    recipes = menu.worth_fitting(Recipe("size", "ridge", 0.1, "none", "free"))
    (anchors,) = bound.anchors_of(Encoding(bound.folded(), 1), [recipes])
    (anchor,) = anchors.fitted
    # Nine tenths of the rows stand for them all.
    oracle = LogisticRegression(C=0.1 / 0.9, tol=1e-8).fit(X[groups == 0], y[groups == 0])
    np.testing.assert_allclose(anchor.score.coef, oracle.coef_[0], atol=0.01)


def test_gaps_give_the_same_intervals_dense_and_sparse():
    X, y, groups = make_wide_rows(sizes=(2000, 700, 300))
    X[::9, 3] = X[::50, 100] = X[np.flatnonzero(groups == 2)[:5], 200] = np.nan
    model = make_pipeline(SimpleImputer(), LogisticRegression(C=0.1)).fit(X, y)
    dense, compressed = (widths(model, form(X), y, groups) for form in FORMS)
    np.testing.assert_allclose(compressed, dense, rtol=1e-3)
    assert dense[2] < 0.5


@pytest.mark.parametrize("column", [0, 45])
def test_one_wild_cell_leaves_the_other_groups_intervals_about_as_they_were(column):
    X, y, groups = make_wide_rows(sizes=(3000, 700, 300))
    wild = X.copy()
    wild[np.flatnonzero(groups == 0)[0], column] = 1e4
    before, after = (
        widths(fp.fit(rows, y, groups, loss="logistic", ridge=30), rows, y, groups)
        for rows in (X, wild)
    )
    assert np.all(after[1:] < 1.25 * before[1:])


@pytest.mark.parametrize("sizes", [(1, 1), (1, 40), (3, 2, 2)])
def test_groups_of_very_few_rows(sizes):
    X, _, groups = make_wide_rows(sizes=sizes)
    y = np.arange(len(X)) % 2
    for metric in ("brier", "error"):
        found = fp.certify(LogisticRegression().fit(X, y), X, y, groups, metric=metric)
        assert np.all((found.lower <= found.empirical) & (found.empirical <= found.upper))


@pytest.mark.parametrize("metric", ["brier", "error"])
def test_a_sparse_table_stays_sparse(metric):
    rng, n_rows, n_columns = np.random.default_rng(0), 20_000, 5000
    X = sparse.random_array((n_rows, n_columns), density=0.006, format="csr", rng=rng)
    y, groups = rng.integers(2, size=n_rows), rng.integers(3, size=n_rows)
    model = LogisticRegression(C=0.1).fit(X, y)
    tracemalloc.start()
    fp.certify(model, X, y, groups, metric=metric)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * (X.data.nbytes + X.indices.nbytes)
