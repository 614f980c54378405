"""A fit's status and warnings, and defaults that a stray row cannot wreck."""

import functools
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog
from support import make_rows

import fairpool as fp
from fairpool import _problem
from fairpool.sklearn import MalfareClassifier, MalfareScorer

X, y, groups = make_rows(sizes=(1100, 400))
frame = pd.DataFrame(X, columns=list("abcd"))
some_positives = np.isin(np.arange(len(y)), np.flatnonzero(y == 1)[:12])
some_negatives = np.isin(np.arange(len(y)), np.flatnonzero(y == 0)[:12])


def test_an_ordinary_fit_has_converged():
    assert fp.fit(X, y, groups, loss="logistic").status is fp.Status.CONVERGED


def test_rounding_is_blamed_only_when_it_is_the_cause(monkeypatch):
    with pytest.warns(fp.ConvergenceWarning, match="Rounding left it no way"):
        stalled = fp.fit(X, y, groups, loss="logistic", radius=3, tol=1e-20)
    monkeypatch.setattr(_problem, "minimise", functools.partial(_problem.minimise, max_passes=2))
    with pytest.warns(fp.ConvergenceWarning, match="ran out of passes") as caught:
        hurried = fp.fit(X, y, groups, loss="logistic", radius=3)

    assert (stalled.status, hurried.status) == (fp.Status.STALLED, fp.Status.OUT_OF_PASSES)
    assert "ounding" not in str(caught[0].message)
    assert "OUT_OF_PASSES" in repr(hurried)


SEPARATING = {
    "among positives": some_positives * 1.0,
    "among negatives": some_negatives * 1.0,
    "standardised": (some_positives - some_positives.mean()) / some_positives.std(),
    "reversed": 1.0 - some_positives,
    "an amount": some_positives * np.linspace(1e3, 5e4, len(y)),
}


@pytest.mark.parametrize("tol", [1e-2, 1e-6, 1e-10])
@pytest.mark.parametrize("kind", SEPARATING)
def test_a_column_that_separates_a_few_rows_is_named(kind, tol):
    with pytest.warns(fp.ConvergenceWarning, match=r"separable by X column 'rare'\. .*separation"):
        model = fp.fit(frame.assign(rare=SEPARATING[kind]), y, groups, loss="logistic", tol=tol)
    assert model.status is fp.Status.SEPARABLE


def test_a_dropped_level_that_separates_is_found_through_the_others():
    first = (np.arange(len(y)) % 2 == 0) & ~some_positives
    dummies = frame.assign(first=first, second=~first & ~some_positives)
    with pytest.warns(fp.ConvergenceWarning, match="X column 'first', X column 'second'"):
        fp.fit(dummies, y, groups, loss="logistic")


def test_a_level_of_a_category_that_separates_is_named():
    levels = frame.assign(kind=np.where(some_positives, "rare", "usual"))
    with pytest.warns(fp.ConvergenceWarning, match="separable by .*'kind'"):
        fp.fit(levels, y, groups, loss="logistic", ridge=0)


def steep_rows(seed):
    """Few rows with strong effects, less the columns that separate the classes on their own."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, 8) ** 1.5
    levels = rng.choice(7, (250, 3), p=shares / shares.sum())
    X = np.c_[rng.normal(size=(250, 3)), np.eye(7)[levels][..., :-1].reshape(250, -1)]
    y = X @ rng.normal(0, 2.5, X.shape[1]) > rng.logistic(size=250)
    overlaps = (X[y].max(axis=0) > X[~y].min(axis=0)) & (X[~y].max(axis=0) > X[y].min(axis=0))
    return X[:, overlaps], y, np.arange(250) % 2


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_separation_is_reported_where_a_linear_program_finds_it(form):
    reported, expected = [], []
    for X, y, groups in map(steep_rows, range(80)):
        signed = np.c_[X, np.ones(len(X))] * np.where(y, 1, -1)[:, None]
        best = linprog(-signed.sum(axis=0), -signed, np.zeros(len(X)), bounds=(-1, 1))
        expected.append(best.fun < -1e-6)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", fp.ConvergenceWarning)
            model = fp.fit(form(X), y, groups, loss="logistic")
        reported.append(model.status is fp.Status.SEPARABLE)
    assert 20 <= sum(expected) <= 60
    assert reported == expected


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_what_only_looks_like_separation_gives_no_warning(fit_intercept):
    one_exception = some_positives | (np.arange(len(y)) == np.flatnonzero(y == 0)[0])
    columns = frame.assign(rare=one_exception, zero=0.0, constant=2.0)
    steep = X[:, :2] @ [20, 15] + np.random.default_rng(0).logistic(size=len(y)) > 0
    for rows in [(columns, y, groups), (X, steep, groups)]:
        model = fp.fit(*rows, loss="logistic", fit_intercept=fit_intercept)
        assert model.status is fp.Status.CONVERGED


def with_a_stray_label():
    """The one row with a label of its own is also the least typical."""
    clean = fp.fit(X, y, groups, loss="logistic")
    stray = np.array(["main", "other", "mian"])[groups]
    stray[np.argmin((2 * y - 1) * clean.decision_function(X))] = "mian"
    return clean, stray


def test_one_stray_label_barely_moves_the_default_fit():
    clean, stray = with_a_stray_label()
    tempered = fp.fit(X, y, stray, loss="logistic")
    equal = fp.fit(X, y, stray, loss="logistic", malfare=fp.PowerMean(1, "equal"))

    assert np.abs(tempered.coef - clean.coef).max() < 0.05
    assert np.abs(equal.coef - clean.coef).max() > 0.5
    np.testing.assert_array_equal(MalfareClassifier().fit(X, y, stray).coef_[0], tempered.coef)
    assert MalfareScorer().malfare == fp.PowerMean(1, "tempered")


def test_tempered_weights_read_only_the_sizes():
    listed = fp.PowerMean(2, {0: 1100 / 1500, 1: 400 / 800})
    models = (fp.fit(X, y, groups, loss="logistic", malfare=m) for m in (fp.PowerMean(2), listed))
    np.testing.assert_allclose(*(model.parameters for model in models))


def test_a_tiny_group_that_decides_a_minimax_fit_is_named():
    minimax = {"loss": "logistic", "malfare": fp.PowerMean(np.inf)}
    clean, stray = with_a_stray_label()
    with pytest.warns(fp.FairpoolWarning, match=r"decided by 'mian' \(1 row\)"):
        fp.fit(X, y, stray, **minimax)

    easy = groups.copy()
    easy[np.argmax((2 * y - 1) * clean.decision_function(X))] = 2
    assert fp.fit(X, y, easy, **minimax).risks.argmin() == 2


@pytest.mark.parametrize("p", [5, 10])
def test_a_stray_row_that_steers_a_fit_with_a_moderate_p_is_named(p):
    with pytest.warns(fp.FairpoolWarning, match=f"with p={p} is decided by 'mian'"):
        fp.fit(X, y, with_a_stray_label()[1], loss="logistic", malfare=fp.PowerMean(p))


def test_the_malfare_interval_uses_the_weights_of_the_groups_certified():
    other = (X[:, 0] > 0.8) * 1
    pooled = fp.fit(X, y, groups, loss="logistic", malfare=fp.PowerMean(1, "size"))
    found = fp.certify(pooled, X, y, other)
    expected = np.average([found.lower, found.upper], axis=1, weights=np.bincount(other))
    assert found.malfare_interval == pytest.approx(expected)

    listed = fp.fit(X, y, groups, loss="logistic", malfare=fp.PowerMean(1, {0: 1, 1: 9}))
    assert fp.certify(listed, X, y, other + 5).malfare_interval is None
    assert fp.certify(listed, X, y, groups, metric="bias").malfare_interval is None
