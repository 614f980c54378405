"""Audits of held-out rows, against fairlearn, SciPy and the theory page."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from fairlearn import metrics as fairlearn
from oracles import tables
from scipy.optimize import brentq
from scipy.stats import binomtest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import brier_score_loss, precision_score, zero_one_loss
from sklearn.svm import SVC
from support import TARGET_RANGE, make_rows, needs_tables

import fairpool as fp
from fairpool.bounds.intervals import Intervals

RATES = {
    "selection_rate": fairlearn.selection_rate,
    "false_positive_rate": fairlearn.false_positive_rate,
    "false_negative_rate": fairlearn.false_negative_rate,
    "error": zero_one_loss,
    "precision": precision_score,
}
X, y, groups = make_rows(sizes=(900, 400, 60))
chances = np.clip(0.5 + 0.3 * (y - 0.5) + 0.4 * X[:, 0], 0, 1)
decisions = (chances >= 0.5).astype(int)


def by_group(metrics, y_true, y_pred, groups=groups):
    options = {"y_true": y_true, "y_pred": y_pred, "sensitive_features": groups}
    return fairlearn.MetricFrame(metrics=metrics, **options).by_group


def numbers(audit):
    return audit.to_frame()[["size", "empirical", "lower", "upper"]].to_numpy()


@needs_tables
def test_compas_has_a_proved_gap_in_false_positives():
    table = pd.read_csv(tables.path_of("compas"))
    audit = fp.audit(test=(table.decile_score, table.two_year_recid, table.race), threshold=5)
    gaps = audit.gaps("false_positive_rate", reference="Caucasian").to_frame()

    assert gaps.verdict["African-American"] == "higher"
    assert gaps.lower["African-American"] > 0.1
    theirs = by_group(RATES, table.two_year_recid, (table.decile_score >= 5) * 1, table.race)
    np.testing.assert_allclose(audit.to_frame().empirical.unstack(0)[list(RATES)], theirs)


def test_rates_have_fairlearns_values_and_scipys_exact_intervals():
    audit = fp.audit(test=(chances, y, groups), delta=0.1)

    assert audit.metrics == tuple(RATES)
    for name, values in by_group(RATES, y, decisions).items():
        found = audit[name]
        np.testing.assert_allclose(found.empirical, values)
        for size, rate, lower, upper in zip(
            found.sizes, values, found.lower, found.upper, strict=True
        ):
            exact = binomtest(round(rate * size), size).proportion_ci(1 - 0.1 / 15, "exact")
            assert (lower, upper) == pytest.approx(exact, abs=1e-10)
        assert (found.delta, set(found.source)) == (0.1, {"held out"})
    assert audit["false_negative_rate"].sizes.tolist() == np.bincount(groups, y).tolist()


def betting_upper_end(values, alpha):
    slopes = 1 - np.exp(-np.minimum(6 * 2.0 ** np.arange(7) / np.sqrt(len(values)), 10))
    logs = np.log(1 - np.outer(slopes, values)).sum(axis=1)

    def log_wealth(mean):
        return np.logaddexp.reduce(logs - len(values) * np.log(1 - slopes * mean)) - np.log(7)

    return brentq(lambda mean: log_wealth(mean) + np.log(alpha), 0, 1, xtol=1e-14)


@pytest.mark.parametrize(
    ("metric", "values", "low"), [("brier", (chances - y) ** 2, 0), ("bias", chances - y, -1)]
)
def test_other_metrics_get_the_betting_bound_of_the_theory_page(metric, values, low):
    found = fp.audit(test=(chances, y, groups), metrics=["brier", "bias"])[metric]

    for k in range(3):
        scaled, alpha = (values[groups == k] - low) / (1 - low), 0.05 / 12
        ends = 1 - betting_upper_end(1 - scaled, alpha), betting_upper_end(scaled, alpha)
        expected = low + (1 - low) * np.array([scaled.mean(), *ends])
        assert (found.empirical[k], found.lower[k], found.upper[k]) == pytest.approx(expected)


def test_a_boosted_model_on_a_frame_with_text_and_gaps():
    frame = pd.DataFrame(X, columns=list("abcd")).assign(e=pd.Categorical(groups.astype(str)))
    frame.loc[::7, "b"] = np.nan
    labels = np.array(["no", "yes"])[y]
    model = HistGradientBoostingClassifier(max_iter=10).fit(frame[:700], labels[:700])
    test = frame[700:], labels[700:], groups[700:]
    chances = model.predict_proba(frame[700:])[:, 1]

    for threshold in (None, 0.3):
        audit = fp.audit(model, test=test, threshold=threshold)
        theirs = by_group(RATES, y[700:], (chances >= (threshold or 0.5)) * 1, groups[700:])
        theirs["brier"] = by_group(brier_score_loss, y[700:], chances, groups[700:])
        assert audit.metrics == (*RATES, "brier", "bias")
        for name, values in theirs.items():
            np.testing.assert_allclose(audit[name].empirical, values)


def test_a_threshold_falls_on_the_score_of_a_model_without_probabilities():
    model = SVC().fit(X[:300], y[:300])
    scores, rest = model.decision_function(X[300:]), (y[300:], groups[300:])
    for positive, sign in [(1, 1), (0, -1)]:
        options = {"threshold": 0.4, "positive": positive}
        np.testing.assert_equal(
            numbers(fp.audit(model, test=(X[300:], *rest), **options)),
            numbers(fp.audit(test=(sign * scores, *rest), **options)),
        )


def test_a_model_with_nothing_but_predict():
    class Scorecard:
        def predict(self, rows):
            return rows[:, :1]

    np.testing.assert_equal(
        numbers(fp.audit(Scorecard(), test=(X, y, groups), threshold=0.1)),
        numbers(fp.audit(test=(X[:, 0], y, groups), threshold=0.1)),
    )
    with pytest.raises(ValueError, match="names no classes"):
        fp.audit(Scorecard(), test=(X, y, groups), threshold=0.1, positive=0)


def test_a_regression():
    X, y, groups = make_rows("squared", sizes=(900, 400))
    model = HistGradientBoostingRegressor(max_iter=10).fit(X[:600], y[:600])
    residuals = pd.Series(model.predict(X[600:]) - y[600:])
    audit = fp.audit(model, test=(X[600:], y[600:], groups[600:]), target_range=TARGET_RANGE)

    expected = {"squared_error": residuals**2, "absolute_error": residuals.abs(), "bias": residuals}
    assert audit.metrics == tuple(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(audit[name].empirical, values.groupby(groups[600:]).mean())
    assert [audit[name].metric_range for name in expected] == [(0, 64), (0, 8), (-8, 8)]


def test_a_capped_value_never_has_the_plain_name():
    predictions = np.where(np.arange(len(y)) == 5, 30.0, X[:, 1])
    audit = fp.audit(test=(predictions, X[:, 0], groups), target_range=(-1, 1))

    assert audit.metrics == ("capped_squared_error", "capped_absolute_error", "capped_bias")
    assert "count only up to the cap" in " ".join(str(audit).split())
    with pytest.raises(KeyError, match="capped_squared_error"):
        audit["squared_error"]


WORDS = np.array(["denied", "granted"])
FORMS = {
    "probabilities": (chances, y, {}),
    "single precision": (chances.astype(np.float32), y, {}),
    "a list": (chances.tolist(), y.tolist(), {}),
    "a column vector": (chances[:, None], y[:, None], {}),
    "nullable": (pd.Series(chances, dtype="Float64"), pd.Series(y, dtype="boolean"), {}),
    "Polars": (pl.Series(chances), pl.Series(y), {}),
    "pyarrow": (pa.array(decisions), pa.array(y), {}),
    "scores": (100 * chances - 20, y, {"threshold": 30}),
    "scores at the threshold": (7 * decisions - 2, y, {"threshold": 5}),
    "categorical scores": (pd.Categorical(7 * decisions - 2), y, {"threshold": 5}),
    "decisions": (decisions, y, {}),
    "booleans": (decisions == 1, y, {}),
    "booleans beside words": (decisions == 1, WORDS[y], {"positive": "granted"}),
    "signs": (2 * decisions - 1, 2.0 * y - 1, {}),
    "words": (WORDS[decisions], WORDS[y], {}),
    "categorical words": (pd.Categorical(WORDS[decisions]), pl.Series(WORDS[y]), {}),
    "the first label positive": (1 - decisions, 1 - y, {"positive": 0}),
    "probabilities of the first label": (chances, WORDS[1 - y], {"positive": "denied"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_predictions_in_any_form(form):
    predictions, outcomes, options = FORMS[form]
    found = fp.audit(test=(predictions, outcomes, groups), **options)
    np.testing.assert_equal(numbers(found), numbers(fp.audit(test=(decisions, y, groups))))


@pytest.mark.parametrize(
    ("predictions", "options", "positive"),
    [
        (chances, {}, 1),
        (WORDS[decisions], {}, "granted"),
        (2 * decisions - 1, {}, 1),
        (10 * chances, {"threshold": 5, "positive": "hired", "desired": "hired"}, "hired"),
    ],
)
def test_without_outcomes_the_selection_rate_is_left(predictions, options, positive):
    audit = fp.audit(test=(predictions, None, groups), **options)
    assert (audit.metrics, audit.positive) == (("selection_rate",), positive)
    expected = by_group(fairlearn.selection_rate, y, decisions)
    np.testing.assert_allclose(audit["selection_rate"].empirical, expected)


def test_a_cell_with_no_rows_says_nothing():
    audit = fp.audit(test=(decisions, np.where(groups == 2, 0, y), groups))
    found = audit["false_negative_rate"]

    assert (found.sizes[2], found.lower[2], found.upper[2], found.source[2]) == (0, 0, 1, "none")
    assert np.isnan(found.empirical[2])
    assert found.to_dict()["empirical"][2] is None
    assert fp.audit(test=(decisions, 0 * y, groups))["false_negative_rate"].vacuous.all()


def test_a_tall_table_takes_under_twice_its_memory():
    rng = np.random.default_rng(0)
    n = 2_000_000
    columns = rng.random(n) < 0.3, rng.random(n) < 0.4, rng.integers(1000, size=n, dtype=np.int16)
    fp.audit(test=(decisions, y, groups))  # so that no import is counted
    tracemalloc.start()
    audit = fp.audit(test=columns)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 2 * sum(column.nbytes for column in columns)
    wrong = np.bincount(columns[2], columns[0] != columns[1])
    np.testing.assert_allclose(audit["error"].empirical, wrong / np.bincount(columns[2]))


@pytest.mark.parametrize("delta", [1e-200, 1e-290])
def test_a_minute_delta_leaves_nearly_the_whole_range(delta):
    sizes = np.arange(8, 40)
    groups = np.repeat(sizes, sizes)
    selected = np.concatenate([np.arange(size) >= 3 for size in sizes])
    found = fp.audit(test=(selected, selected, groups), metrics="selection_rate", delta=delta)
    assert np.all(found.certificates[0].upper == 1)
    assert np.all(found.certificates[0].lower < 1e-3)


def test_an_end_that_is_no_number_proves_nothing():
    ends = Intervals(np.array([0.3, 0.3]), np.array([np.nan, 0.2]), np.array([0.4, np.nan]), (0, 1))
    np.testing.assert_equal(ends.cut(), ([0, 0.2], [0.4, 1]))
