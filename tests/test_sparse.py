"""Sparse and single-precision tables give the results of the same numbers as dense float64."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, StandardScaler

import fairpool as fp
from fairpool._inputs.indicators import one_hot
from fairpool._inputs.samples import as_samples
from fairpool._inputs.tables import as_table
from fairpool._matrices import is_sparse
from fairpool.sklearn import MalfareClassifier


def make_rows(n=900, d=12):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d)).astype(np.float32) * (rng.random((n, d)) < 0.4)
    y = rng.random(n) < expit(X @ rng.normal(size=d))
    return X.astype(float), y, rng.choice(3, n, p=[0.6, 0.3, 0.1])


X, y, groups = make_rows()
FORMS = {
    "sparse": scipy.sparse.csr_array,
    "sparse frame": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
    "float32": lambda X: X.astype(np.float32),
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


def ends(result):
    return result.to_frame()[["empirical", "lower", "upper"]].to_numpy()


@pytest.mark.parametrize("table", [X.astype(np.float32), X, scipy.sparse.csr_matrix(X)])
def test_a_matrix_in_working_form_is_not_copied(table):
    values = as_table(table, 1).values
    own, given = (each.data if is_sparse(values) else each for each in (values, table))
    assert np.shares_memory(own, given)


def test_a_frame_of_one_array_is_not_copied_and_one_of_many_is_read_whole():
    table = pd.DataFrame(np.tile(X, (10, 1)))
    assert np.shares_memory(as_table(table, 1).values, table.to_numpy())
    apart = pd.concat([table[column] for column in table], axis=1)
    np.testing.assert_array_equal(as_table(apart, 1).values, table.to_numpy())


@pytest.mark.parametrize(
    ("kind", "held_as"),
    [(bool, np.float32), (np.int16, np.float32), (np.float16, np.float32), (np.int32, np.float64)],
)
def test_other_types_take_the_smallest_float_that_holds_them(kind, held_as):
    assert as_table(X.astype(kind), 1).values.dtype == held_as
    assert as_table(pd.DataFrame(X.astype(kind)), 1).values.dtype == held_as


@every_form
@pytest.mark.parametrize("test_form", [np.asarray, scipy.sparse.csc_array])
def test_an_audit_of_both_tables(form, test_form):
    model = fp.fit(X[:600], y[:600], groups[:600], loss="logistic")
    found, expected = (
        fp.audit(
            model,
            train=(first(X[:600]), y[:600], groups[:600]),
            test=(second(X[600:]), y[600:], groups[600:]),
        )
        for first, second in ((form, test_form), (np.asarray, np.asarray))
    )
    np.testing.assert_allclose(ends(found), ends(expected), atol=1e-9)
    assert found.provenance == expected.provenance


@every_form
def test_copied_and_shared_rows_are_seen(form):
    model = fp.fit(X, y, groups, loss="logistic")
    drawn = np.random.default_rng(0).integers(len(y), size=len(y))
    with pytest.raises(ValueError, match="copies of others"):
        fp.certify(model, form(X[drawn]), y[drawn], groups[drawn])
    with pytest.raises(ValueError, match="in both train and test"):
        fp.audit(model, train=(form(X), y, groups), test=(X[:300], y[:300], groups[:300]))


WIDE_JOBS = {
    "estimator": lambda rows: MalfareClassifier(ridge=1).fit(*rows).predict_proba(rows[0]),
    "certify": lambda rows: fp.certify(fp.fit(*rows, loss="logistic", radius=5), *rows),
    "audit": lambda rows: fp.audit(
        make_pipeline(MaxAbsScaler(), LogisticRegression()).fit(rows[0][:600], y[:600]),
        train=[part[:600] for part in rows],
        test=[part[600:] for part in rows],
    ),
    "pooling": lambda rows: fp.compare_pooling(*rows, loss="logistic", radius=5, cv=2),
}


@pytest.mark.parametrize("job", WIDE_JOBS.values(), ids=WIDE_JOBS)
def test_a_wide_sparse_matrix_is_never_made_dense(job):
    n, d = len(y), 30_000
    wide = scipy.sparse.hstack([X, scipy.sparse.eye(n, d)], format="csr")
    tracemalloc.start()
    job((wide, y, groups))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * n * d / 10


def test_a_million_features():
    wide = scipy.sparse.hstack([X, scipy.sparse.csr_array((len(y), 10**6 - 12))])
    found, expected = (fp.fit(each, y, groups, loss="logistic", radius=5) for each in (wide, X))
    assert found.objective == pytest.approx(expected.objective, abs=1e-6)
    np.testing.assert_allclose(found.predict_proba(wide), expected.predict_proba(X), atol=2e-3)


STEPS = {
    "largest entry": [MaxAbsScaler()],
    "deviation and selection": [StandardScaler(with_mean=False), SelectKBest(k=5), MaxAbsScaler()],
    "gaps": [SimpleImputer(add_indicator=True), MaxAbsScaler()],
    "by column": [make_column_transformer((MaxAbsScaler(), [1, 4]), ("passthrough", [0, 7]))],
}


@pytest.mark.parametrize("steps", STEPS)
def test_a_sparse_matrix_behind_a_pipeline(steps):
    dense = np.where(X > 2, np.nan, X) if steps == "gaps" else X
    sparse = scipy.sparse.csr_matrix(dense)
    pipeline = clone(make_pipeline(*STEPS[steps], LogisticRegression())).fit(sparse, y)
    found, expected = (fp.certify(pipeline, table, y, groups) for table in (sparse, dense))
    losses = pd.Series((pipeline.predict_proba(sparse)[:, 1] - y) ** 2)
    np.testing.assert_allclose(found.empirical, losses.groupby(groups).mean())
    np.testing.assert_allclose(ends(found), ends(expected), atol=1e-9)


@every_form
def test_an_infinity_is_seen_among_gaps_that_an_imputer_fills(form):
    gappy = np.where(X > 1, np.nan, X)
    pipeline = make_pipeline(SimpleImputer(), LogisticRegression()).fit(gappy, y)
    gappy[450, 3] = -np.inf
    with pytest.raises(ValueError, match="X column 3 has an infinity in row 450"):
        fp.certify(pipeline, form(gappy), y, groups)


@pytest.mark.parametrize("scaler", [None, StandardScaler(), StandardScaler(copy=False)])
def test_a_model_that_is_asked_in_blocks_gives_the_same_audit(scaler, monkeypatch):
    model = LogisticRegression() if scaler is None else make_pipeline(scaler, LogisticRegression())
    model, rows = model.fit(X.copy(), y), (X.astype(np.float32), y, groups)
    expected = fp.audit(model, train=rows)
    monkeypatch.setattr("fairpool.predictors.outputs.ENTRIES_PER_CALL", 1000)
    np.testing.assert_allclose(ends(fp.audit(model, train=rows)), ends(expected), atol=1e-12)
    np.testing.assert_array_equal(rows[0], X.astype(np.float32))


def test_a_scorecard_names_a_sparse_matrixs_columns_by_position():
    card = fp.Scorecard({2: 0.5, 9: -1.0})
    scores = card.decision_function(scipy.sparse.csr_array(X))
    np.testing.assert_allclose(scores, 0.5 * X[:, 2] - X[:, 9])


@pytest.mark.parametrize("vectoriser", [CountVectorizer, TfidfVectorizer])
def test_a_vocabulary_that_was_learned_from_the_rows_is_refused(vectoriser):
    texts = [" ".join(f"word{k}" for k in np.flatnonzero(row)) for row in X]
    pipeline = make_pipeline(vectoriser(), LogisticRegression()).fit(texts, y)
    with pytest.raises(ValueError, match=r"learns its columns .*audit\(model, test="):
        fp.certify(pipeline, texts, y, groups)
    assert fp.audit(pipeline, test=(texts, y, groups)).sizes.sum() == len(y)


def table_of_many_levels():
    towns = np.random.default_rng(1).integers(150, size=len(y))
    return pd.DataFrame(
        {"x": X[:, 0], "town": pd.Categorical(towns), "sign": np.where(X[:, 1], "+", "0")}
    )


def test_many_levels_get_a_sparse_design_and_the_fit_of_a_dense_one():
    table = table_of_many_levels()
    design, _ = one_hot(as_samples(table, y, groups, classify=True, n_threads=1), 1)
    assert is_sparse(design.features.values)
    found, expected = (
        fp.fit(each, y, groups, loss="logistic", ridge=1, tol=1e-10)
        for each in (table, pd.get_dummies(table, dtype=float))
    )
    np.testing.assert_allclose(found.parameters, expected.parameters, atol=1e-4)


def test_an_encoders_sparse_output_is_certified_as_its_dense_one():
    table = table_of_many_levels()[["town", "sign"]]
    found, expected = (
        fp.certify(
            make_pipeline(encoder, LogisticRegression(tol=1e-9)).fit(table, y), table, y, groups
        )
        for encoder in (OneHotEncoder(), OneHotEncoder(sparse_output=False))
    )
    np.testing.assert_allclose(ends(found), ends(expected), atol=1e-6)
