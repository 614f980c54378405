"""Models and tables in which floating-point rounding could decide a certificate."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from support import LOSSES, declared, make_rows

import fairpool as fp


def test_a_threshold_on_probabilities_that_rounding_decides_needs_held_out_rows():
    X, y, groups = make_rows(sizes=(4200, 1050, 300))
    rows = X.astype(np.float32), y, groups
    flat = LogisticRegression(fit_intercept=False).fit(*rows[:2])
    assert fp.certify(flat, *rows, threshold=0.5).proved
    flat.coef_ *= np.float32(1e-7)
    with pytest.raises(ValueError, match="as float32 can round them"):
        fp.certify(flat, *rows, threshold=0.5)


@pytest.mark.parametrize("large_margins", ["one wild row", "another group's", "half of its own"])
def test_large_margins_do_not_excuse_the_rounding_of_small_ones(large_margins):
    rng, groups = np.random.default_rng(0), np.arange(3000) % 3
    extra = {"another group's": groups == 2, "half of its own": rng.random(3000) < 0.5}
    X = np.c_[rng.normal(size=3000), extra.get(large_margins, 0 * groups)].astype(np.float32)
    y = X[:, 0] + rng.normal(size=3000) > 0
    faint = LogisticRegression().fit(X, y)
    faint.coef_, faint.intercept_ = np.float32([[1e-8, 1]]), np.float32([0])
    X[2, 0] = 999_999
    with pytest.raises(ValueError, match="as float32 can round them"):
        fp.certify(faint, X, y, groups, metric="error", threshold=0.5)


def with_a_total(loss):
    """The last column is a total of percentages, which only rounding moves off 100."""
    X, y, groups = make_rows(loss, (3000, 1500, 500))
    parts = np.random.default_rng(0).random((len(X), 4))
    total = (100 * parts / parts.sum(axis=1, keepdims=True)).sum(axis=1)
    assert 0 < np.ptp(total) < 1e-12
    return np.c_[X, total], y, groups


def test_a_scaler_that_magnifies_rounding_needs_held_out_rows():
    rows = with_a_total("logistic")
    model = make_pipeline(MinMaxScaler(), LogisticRegression()).fit(*rows[:2])
    with pytest.raises(ValueError, match="X column 4 is constant but for rounding"):
        fp.audit(model, train=rows, metrics="selection_rate")
    seen, unseen = ([part[half::2] for part in rows] for half in (0, 1))
    assert fp.audit(model.fit(*seen[:2]), train=seen, test=unseen).method == "held out"


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("ridge", [0, 1])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_column_that_only_rounding_moves_counts_as_constant(loss, ridge, form):
    X, y, groups = with_a_total(loss)
    found = []
    for table in map(form, (X, np.c_[X[:, :-1], np.full(len(X), 100)])):
        model = fp.fit(table, y, groups, loss=loss, ridge=ridge)
        certificate = fp.certify(
            model, table, y, groups, target_range=declared(loss)["target_range"]
        )
        assert model.coef[-1] == 0
        found.append([*model.parameters, *certificate.lower, *certificate.upper])
    np.testing.assert_allclose(*found, atol=1e-4)


def test_points_that_sum_to_the_cut_are_ties():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(2, size=(600, 3)), columns=list("abc"))
    card = fp.Scorecard({"a": -0.1, "b": -0.2, "c": 0.3}, 0.0, classes=[0, 1])
    rows = X, rng.integers(2, size=600), np.arange(600) % 3
    assert fp.certify(card, *rows, metric="selection_rate", threshold=0.5).proved


@pytest.mark.parametrize("top_level", [1, 1e15])  # a huge one must not make the others look tied
def test_rounding_that_decides_a_whole_level_is_no_tie(top_level):
    """A third of the rows lie a sixtieth as far from the boundary as all the others."""
    rng = np.random.default_rng(0)
    levels = rng.integers(-1, 2, 3000)
    X, y = np.float32(np.c_[levels, np.ones(3000)]), rng.random(3000) < 0.5 + 0.4 * levels
    flat = LogisticRegression(fit_intercept=False).fit(X, y)
    flat.coef_ = np.float32([[1.2e-6, -2e-8]])
    X[levels == 1, 0] = top_level
    asked = {"groups": np.arange(3000) % 2, "metric": "selection_rate", "threshold": 0.5}
    with pytest.raises(ValueError, match="pass it as float64"):
        fp.certify(flat, X, y, **asked)
    rows = X, y, asked["groups"]
    with pytest.raises(ValueError, match="pass it as float64"):
        fp.audit(flat, train=rows, metrics=["brier", "error"], threshold=0.5)
    assert fp.audit(flat, train=rows, metrics="brier", threshold=0.5).proved  # counts no decision
    new = X[::-1] * np.float32([1, 1.5]), y[::-1], asked["groups"]
    for rate, is_counted_in_training in [("error", True), ("precision", False)]:
        both = fp.audit(flat, train=rows, test=new, metrics=["brier", rate], threshold=0.5)
        assert bool(both.training_unused) == is_counted_in_training
    found = fp.certify(flat, X.astype(float), y, **asked)
    assert np.all((found.lower < 1 / 3) & (found.upper > 1 / 3))
    if top_level == 1:
        assert np.all(found.upper < 1 / 2)
    np.testing.assert_allclose(
        found.empirical, pd.Series(levels == 1).groupby(asked["groups"]).mean()
    )


def test_large_whole_numbers_are_fitted_and_their_cancelling_terms_are_refused():
    X, y, groups = make_rows(sizes=(3000, 1500, 500))
    X[:, 0] = np.round(100 * X[:, 0])
    plain = fp.fit(X, y, groups, loss="logistic")
    X[:, 0] += 4e15
    model = fp.fit(X, y, groups, loss="logistic")
    np.testing.assert_allclose(model.coef, plain.coef, rtol=1e-3)
    with pytest.raises(ValueError, match=r"cancel.*X column 0"):
        fp.certify(model, X, y, groups)


@pytest.mark.parametrize("first_date", [202400, 20240100])
def test_a_level_at_the_threshold_is_a_tie_beside_dates_as_numbers(first_date):
    rng, groups = np.random.default_rng(0), np.arange(3000) % 3
    X = np.c_[rng.integers(2, size=(3000, 2)), rng.integers(1, 13, 3000)].astype(float)
    y = rng.logistic(size=3000) < X @ [1, -0.7, 0.15] - 1
    X[:, 2] += first_date
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    chances = model.predict_proba(X)[:, 1]
    for threshold in np.unique(chances)[5::6]:
        found = fp.certify(model, X, y, groups, metric="selection_rate", threshold=threshold)
        assert np.all(found.lower <= np.mean(chances > threshold))
        assert np.all(found.upper >= np.mean(chances >= threshold))


def test_a_models_own_probability_near_a_half_is_a_tie():
    rng, groups = np.random.default_rng(0), np.arange(600) % 3
    X = rng.integers(2, size=(600, 2)).astype(float)
    y = rng.logistic(size=600) < X @ [1, 0.5]
    model = LogisticRegression().fit(X, y)
    for intercept in rng.normal(0, 1e-3, 10):
        model.intercept_[0] = intercept
        threshold = model.predict_proba([[0, 0]])[0, 1]
        assert fp.certify(model, X, y, groups, metric="selection_rate", threshold=threshold).proved


@pytest.mark.parametrize("spread", [5, 60, 3600])
def test_start_and_end_times_cost_at_most_twice_the_width_of_durations(spread):
    X, y, groups = make_rows(sizes=(6000, 3000, 1000))
    starts = np.round(1.7e9 + 3e7 * np.random.default_rng(1).random(len(X)))
    durations, widths = np.round(spread * (5 + 1.7 * X[:, 0])), []
    for last in (durations, starts + durations):
        rows = np.c_[X[:, 1:], starts, last], y, groups
        found = fp.certify(fp.fit(*rows, loss="logistic"), *rows, metric="error")
        widths.append(found.upper - found.lower)
    assert np.all(widths[1] < 2 * widths[0])


def test_raw_powers_of_a_year_cost_at_most_twice_the_width_of_centred_ones():
    X, _, groups = make_rows(sizes=(6000, 3000, 1000))
    rng, widths = np.random.default_rng(1), []
    years = rng.integers(-5, 5, len(X)).astype(float)
    y = rng.logistic(size=len(X)) < X[:, 0] + (years / 4) ** 2 - 0.5
    for first in (0, 2020):
        rows = np.c_[X, (years[:, None] + first) ** [1, 2, 3]], y, groups
        found = fp.certify(fp.fit(*rows, loss="logistic"), *rows)
        widths.append(found.upper - found.lower)
    assert np.all(widths[1] < 2 * widths[0])


@pytest.mark.parametrize("stored", [np.float32, lambda X: X.round(6), lambda X: X.round(4)])
@pytest.mark.parametrize("metric", ["brier", "error"])
def test_the_rounding_of_stored_numbers_does_not_pass_for_a_twin(metric, stored):
    """Outside the first group, the slopes of the other two sum to the first column."""
    X, y, groups = make_rows(sizes=(3000, 3000, 3000))
    X = StandardScaler().fit_transform(np.c_[X, X[:, :1] * (groups[:, None] == [1, 2])])
    model = LogisticRegression().fit(X, y)
    found = [fp.certify(model, each, y, groups, metric=metric) for each in (stored(X), X)]
    np.testing.assert_allclose(*(each.upper - each.lower for each in found), rtol=0.1)


@pytest.mark.parametrize("n_codes", [3, 9])
@pytest.mark.parametrize("first_code", [0, 2e13, 4e14, 4e15])
def test_a_rate_does_not_magnify_rounding_that_is_small_only_in_log_odds(first_code, n_codes):
    codes, groups = first_code + np.arange(n_codes)[:, None], np.repeat([0, 1], [3000, 1000])
    card = fp.Scorecard([1e-6], intercept=-1e-6 * (first_code + n_codes // 2))
    truth = np.mean(card.predict(codes))
    for seed in range(8):
        rng = np.random.default_rng(seed)
        places = rng.integers(n_codes, size=4000)
        y = rng.logistic(size=4000) < 4 * (places + 0.5) / n_codes - 2
        found = fp.certify(card, codes[places], y, groups, metric="selection_rate", delta=1e-3)
        assert np.all((found.lower <= truth) & (truth <= found.upper))
        assert first_code or np.all(found.upper - found.lower < 0.2 + 1 / n_codes)


@pytest.mark.parametrize("code", [1e9, 1e30])
def test_a_wild_row_does_not_count_as_rounding(code):
    X, y, groups = make_rows(sizes=(3000, 1000, 400))
    model, wild = LogisticRegression().fit(X, y), X.copy()
    wild[np.argmax(groups == 2), 0] = code
    found = [fp.certify(model, each, y, groups, metric="error") for each in (X, wild)]
    np.testing.assert_allclose(*((each.upper - each.lower)[2] for each in found), rtol=0.1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_row_of_zeros_behind_a_scaler_has_the_rounding_of_any_other(dtype):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = rng.poisson(1, (900, 4)).astype(dtype)
        y = X @ [3, 5, 2, 7] + (dtype is np.float32) * rng.uniform(-1, 1, 900)
        model = make_pipeline(StandardScaler(), LinearRegression()).fit(X, y)
        assert fp.certify(model, X, y, np.arange(900) % 3, target_range=(-1, 150)).proved
