"""Frames with text and categorical columns, against the same table encoded by hand."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.special import expit

import fairpool as fp
from fairpool.sklearn import MalfareClassifier

rng = np.random.default_rng(0)
groups = rng.choice(["east", "north", "west"], 1500, p=[0.6, 0.25, 0.15])
TABLE = pd.DataFrame(
    {
        "job": rng.choice(np.array(["clerk", "nurse", None]), 1500),
        "age": rng.uniform(-1, 1, 1500),
        "band": pd.Categorical(rng.choice([10, 20, 30], 1500)),
        "region": groups,
    }
)
y = rng.random(1500) < expit(TABLE["age"] + 2 * (TABLE["band"] == 20) - TABLE["job"].isna() - 0.5)
BY_HAND = pd.get_dummies(TABLE.fillna({"job": "unknown"}), dtype=float)
SETTINGS = {"loss": "logistic", "radius": 8, "tol": 1e-9}
MODEL = fp.fit(TABLE, y, groups, **SETTINGS)
FRAMES = {
    "pandas": TABLE,
    "objects": TABLE.astype({"job": object, "region": object}),
    "nullable": TABLE.astype({"job": "string", "region": "category"}),
    "Polars": pl.from_pandas(TABLE.astype({"band": str, "region": "category"})),
    "pyarrow": pa.table(TABLE),
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_a_fit_is_that_of_the_indicators(frame):
    model, oracle = fp.fit(frame, y, groups, **SETTINGS), fp.fit(BY_HAND, y, groups, **SETTINGS)
    np.testing.assert_allclose(model.coef, oracle.coef, atol=1e-9)
    np.testing.assert_allclose(model.predict_proba(frame), oracle.predict_proba(BY_HAND))


def test_coefficients_are_named_by_column_and_level():
    stored = pickle.loads(pickle.dumps(MODEL))
    assert stored.feature_names == tuple(TABLE)
    assert stored.coef_names[:5] == (
        "age",
        ("job", "clerk"),
        ("job", "nurse"),
        ("job", None),
        ("band", 10),
    )


def test_an_unseen_level_scores_as_the_training_rows_do_on_average():
    scores = MODEL.decision_function(TABLE.assign(job="pilot"))
    assert scores.mean() == pytest.approx(MODEL.decision_function(TABLE).mean())


def test_levels_of_another_type_are_refused():
    with pytest.raises(TypeError, match=r"'band' has levels such as '30', .* such as 30"):
        MODEL.predict(TABLE.astype({"band": str}))


def test_certificates_are_as_narrow_as_by_hand():
    ours = fp.certify(MODEL, TABLE, y, groups)
    oracle = fp.certify(fp.fit(BY_HAND, y, groups, **SETTINGS), BY_HAND, y, groups)
    np.testing.assert_allclose(ours.empirical, oracle.empirical)
    assert np.all(ours.upper - ours.lower < 1.05 * (oracle.upper - oracle.lower))


def test_an_audit_whose_held_out_rows_have_a_new_level():
    table = TABLE.assign(job=TABLE["job"].mask(TABLE.index > 1480, "pilot"))
    train, test = (
        (table[part], y[part], groups[part]) for part in (slice(1400), slice(1400, None))
    )
    model = fp.fit(*train, **SETTINGS)
    brier = fp.audit(model, train=train, test=test, metrics="brier")["brier"]
    losses = pd.Series((model.predict_proba(table)[:, 1] - y) ** 2)
    assert set(brier.source) == {"all"}
    np.testing.assert_allclose(brier.empirical, losses.groupby(groups).mean())


def test_pooling_and_the_estimators():
    options = {"loss": "logistic", "radius": 8, "cv": 2, "random_state": 0}
    ours, oracle = (fp.compare_pooling(X, y, groups, **options) for X in (TABLE, BY_HAND))
    np.testing.assert_allclose(ours.pooled_risk, oracle.pooled_risk, atol=1e-5)
    estimator = MalfareClassifier(radius=8, tol=1e-9).fit(TABLE, y, groups)
    assert estimator.n_features_in_ == 4
    np.testing.assert_array_equal(estimator.predict_proba(TABLE), MODEL.predict_proba(TABLE))


def test_what_needs_fixed_features_refuses_levels_read_off_the_rows():
    with pytest.raises(TypeError, match="X column 'job' is a category"):
        fp.certify(MODEL, TABLE, y, groups, method="uniform", feature_bound=1)
    with pytest.raises(TypeError, match="X column 'job' is a category"):
        fp.RestrictedClass(
            TABLE, y, groups, loss="logistic", malfare=fp.PowerMean(), radius=1, threshold=1
        )


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([f"id{k}" for k in range(1500)], "'age' has 1,500 different values .* like an id"),
        (["?", *map(str, range(1499))], r"'age' holds text in row 0: '\?', and most .* numbers"),
        (TABLE["age"].mask(TABLE.index == 4), "'age' has a missing value .* row 4"),
    ],
)
def test_columns_that_a_fit_refuses(column, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fp.fit(TABLE.assign(age=column), y, groups, loss="logistic")


@pytest.mark.parametrize(
    "frame_of",
    [pd.DataFrame, lambda cells: pd.DataFrame(cells, dtype="boolean"), pl.DataFrame, pa.table],
)
def test_truth_values_with_gaps_are_a_category(frame_of):
    owns = [True, False, None] * 500
    words = pd.DataFrame({"owns": ["yes", "no", None] * 500})
    model, oracle = (fp.fit(X, y, groups, **SETTINGS) for X in (frame_of({"owns": owns}), words))
    assert model.levels == ((False, True, None),)
    np.testing.assert_allclose(model.coef, oracle.coef)
