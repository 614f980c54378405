"""statsmodels, glum, threshold wrappers and scorecards, against models that decide alike."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from glum import GeneralizedLinearRegressor
from oracles.loans import make_loans
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

import fairpool as fp

TABLE, y, share, groups = make_loans()
TABLE = TABLE.drop(columns="income").fillna({"job": "none"}).assign(debt=TABLE["debt"] / 1e4)
X, DATA = TABLE[["age", "debt"]], TABLE.assign(y=y, share=share)
BASE = LogisticRegression().fit(X, y)


def ends(model, rows=X, labels=y, **options):
    certificate = fp.certify(model, rows, labels, groups, **options)
    return np.array([certificate.empirical, certificate.lower, certificate.upper])


def test_statsmodels_from_arrays_or_a_formula_is_its_coefficients():
    logit = sm.Logit(y, sm.add_constant(X)).fit(disp=0)
    card = fp.Scorecard(logit.params.drop("const"), logit.params["const"])
    np.testing.assert_allclose(ends(logit, sm.add_constant(X)), ends(card), atol=1e-9)
    formula = smf.logit("y ~ age + debt", DATA).fit(disp=0)
    np.testing.assert_allclose(ends(formula, DATA), ends(card), atol=1e-7)


@pytest.mark.parametrize(
    "terms",
    [
        "0 + job + np.log(debt) + I(age**2 / 100) + age:debt",
        "C(branch, Sum) * region + I(age > 40) + Q('debt')",
        "C(branch):region + C(job, Treatment('nurse'))",
    ],
)
def test_formulas(terms):
    results = smf.logit(f"y ~ {terms}", DATA).fit(disp=0)
    losses = (results.predict(TABLE) - y) ** 2
    empirical, lower, upper = ends(results, TABLE)
    np.testing.assert_allclose(empirical, losses.groupby(groups).mean())
    assert np.all(upper - lower < 0.25)


@pytest.mark.parametrize("labels", [y == 1, np.array(["bad", "good"])[y]])
def test_a_formula_whose_outcome_is_not_a_number_models_its_first_level(labels):
    coded, plain = (
        smf.glm("y ~ age + debt", DATA.assign(y=each), family=sm.families.Binomial()).fit()
        for each in (labels, y)
    )
    for metric in ("brier", "selection_rate"):
        np.testing.assert_allclose(
            ends(coded, labels=labels, metric=metric), ends(plain, metric=metric), atol=1e-7
        )


mean_age = DATA["age"].mean()


@pytest.mark.parametrize(
    ("terms", "reason"),
    [
        ("bs(age, df=4)", "was fitted to the rows"),
        ("I(age > age.median())", r"uses age.median\(\), which is not known to be a fixed"),
        ("I(age > mean_age)", "uses mean_age"),
        ("age:job", "a slope for each level"),
    ],
)
def test_terms_that_were_learned_from_the_rows(terms, reason):
    with pytest.raises(ValueError, match=f"{reason}.* Audit it on rows that played no part"):
        ends(smf.logit(f"y ~ {terms}", DATA).fit(disp=0), TABLE)


def test_an_offset_is_refused_on_any_rows():
    results = sm.GLM(y, X, family=sm.families.Binomial(), offset=X["debt"]).fit()
    for table in ("train", "test"):
        with pytest.raises(ValueError, match="fitted with an offset"):
            fp.audit(results, **{table: (X, y, groups)})


@pytest.mark.parametrize(
    "model",
    [
        sm.GLM(y, X, family=sm.families.Binomial(sm.families.links.CLogLog())).fit(),
        GeneralizedLinearRegressor(family="binomial", link="cloglog").fit(X, y),
    ],
)
def test_another_link_needs_held_out_rows_and_gives_probabilities_there(model):
    with pytest.raises(ValueError, match=r"(?i)through a cloglog"):
        ends(model)
    losses = pd.Series((np.asarray(model.predict(X)) - y) ** 2).groupby(groups).mean()
    np.testing.assert_allclose(fp.audit(model, test=(X, y, groups))["brier"].empirical, losses)


@pytest.mark.parametrize("missing", ["zero", "convert"])
@pytest.mark.parametrize("drop_first", [False, True])
def test_glum_with_categories(drop_first, missing):
    table = TABLE.assign(job=TABLE["job"].mask(TABLE["job"] == "none"))
    table = table.astype(dict.fromkeys(["job", "branch", "region"], "category"))
    options = {"drop_first": drop_first, "cat_missing_method": missing}
    model = GeneralizedLinearRegressor(family="binomial", alpha=1e-3, **options).fit(table, y)
    losses = pd.Series((model.predict(table) - y) ** 2)
    np.testing.assert_allclose(ends(model, table)[0], losses.groupby(groups).mean())


@pytest.mark.filterwarnings("ignore:Columns .* were ignored")
def test_glum_ignores_text_and_so_does_its_certificate():
    model, table = GeneralizedLinearRegressor(family="binomial"), TABLE[["age", "job", "debt"]]
    np.testing.assert_allclose(ends(model.fit(table, y), table), ends(model.fit(X, y)))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (sm.Logit(y, X), "Pass the results that its fit returns"),
        (TunedThresholdClassifierCV(BASE), "is not fitted yet"),
        (np.ones(2), "use fairpool.Scorecard"),
    ],
)
def test_what_is_no_model_yet(model, message):
    with pytest.raises(TypeError, match=message):
        ends(model)


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize(
    "options",
    [
        {"threshold": 0.3},
        {"threshold": 0.7, "pos_label": 0},
        {"threshold": np.log(3 / 7), "response_method": "decision_function"},
        {"threshold": np.log(7 / 3), "response_method": "decision_function", "pos_label": 0},
    ],
)
def test_a_wrappers_threshold_moves_the_decisions_and_not_the_probabilities(options, positive):
    wrapper = FixedThresholdClassifier(LogisticRegression(), **options).fit(X, y)
    for metric in ("false_positive_rate", "brier"):
        asked = {"metric": metric, "positive": positive}
        expected = ends(BASE, threshold=0.3 if positive else 0.7, **asked)
        np.testing.assert_allclose(ends(wrapper, **asked), expected, atol=1e-9)


def test_a_threshold_on_other_probabilities_is_refused():
    base = SGDClassifier(loss="modified_huber", random_state=0)
    with pytest.raises(ValueError, match="are not the logistic"):
        ends(FixedThresholdClassifier(base, threshold=0.5).fit(X, y))


def test_statsmodels_needs_its_columns_in_order_on_held_out_rows_too():
    logit = sm.Logit(y, X).fit(disp=0)
    with pytest.raises(ValueError, match="another order"):
        fp.audit(logit, test=(X[["debt", "age"]], y, groups))


def test_statsmodels_without_its_data_keeps_its_intercept():
    rows = sm.add_constant(X)
    logit = sm.Logit(y, rows).fit(disp=0)
    losses = (logit.predict(rows) - y) ** 2
    logit.remove_data()
    np.testing.assert_allclose(ends(logit, rows)[0], losses.groupby(groups).mean())


def test_a_scorecard_whose_levels_never_occur_is_refused():
    card = fp.Scorecard({"job": {"Nurse": 1, None: 2}})
    with pytest.raises(ValueError, match="none of the scorecard's levels, such as 'Nurse'"):
        ends(card, TABLE)
    with pytest.raises(ValueError, match="none of the scorecard's levels"):
        fp.audit(card, test=(TABLE, y, groups))


def test_a_scorecard_adds_up_its_points():
    card = fp.Scorecard({"job": {"nurse": 20, "cook": -5}, "age": 0.5}, -30, ("bad", "good"))
    points = TABLE["job"].map({"nurse": 20, "cook": -5}).fillna(0) + TABLE["age"] / 2
    card = pickle.loads(pickle.dumps(card))
    np.testing.assert_array_equal(card.predict(TABLE), np.where(points > 30, "good", "bad"))
    with pytest.raises(ValueError, match="X has no column 'job'"):
        card.predict(X)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[]], "coef is empty"),
        ([[1, np.nan]], "coef has a missing value"),
        ([{"job": {"cook": "high"}}], "the entry of coef for 'job' must be a number"),
        ([[1], np.inf], "intercept must be finite"),
        ([[1], 0, "ab"], "classes must be two labels"),
    ],
)
def test_bad_scorecards(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fp.Scorecard(*arguments)
