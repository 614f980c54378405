"""Pipelines folded into a score, against their own predictions on rows that they never saw."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from oracles.loans import make_loans
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
    TargetEncoder,
)

import fairpool as fp
from fairpool._inputs.tables import read_table
from fairpool.predictors.linear import read_linear
from fairpool.sklearn import MalfareClassifier

pytestmark = pytest.mark.filterwarnings("ignore:Found unknown categories")

TABLE, y, _, groups = make_loans()
NUMBERS, CATEGORIES = ["age", "debt", "income"], ["job", "branch", "region"]


def strange_rows():
    """Fresh ones, with unknown levels, both kinds of missing text, and gaps in every number."""
    table = make_loans(200, seed=1)[0].astype({"job": object, "age": float})
    table.loc[:9, "job"], table.loc[10:19, "job"], table.loc[5:14, "branch"] = "judge", None, 99
    table.loc[8:30, "region"], table.loc[::7, NUMBERS] = "west", np.nan
    return table


def pipeline_of(for_numbers=None, for_categories=None, after=(), **options):
    columns = make_column_transformer(
        (make_pipeline(*for_numbers or [SimpleImputer(), StandardScaler()]), NUMBERS),
        (make_pipeline(*for_categories or [OneHotEncoder(handle_unknown="ignore")]), CATEGORIES),
        **options,
    )
    return clone(make_pipeline(columns, *after, LogisticRegression(max_iter=1000)))


def assert_same_scores(pipeline, rows):
    linear = read_linear(pipeline)
    scores = linear.score.of_table(read_table(rows, linear.layout, 1))
    np.testing.assert_allclose(scores, pipeline.decision_function(rows), atol=1e-11)


FOR_NUMBERS = [
    [SimpleImputer(strategy="median", add_indicator=True), RobustScaler()],
    [MinMaxScaler(), SimpleImputer(strategy="constant", fill_value=-1, add_indicator=True)],
    [SimpleImputer(), SimpleImputer(add_indicator=True), StandardScaler(), SelectKBest(k=1)],
]
RARE = {"handle_unknown": "infrequent_if_exist"}
FOR_CATEGORIES = [
    [OneHotEncoder(handle_unknown="ignore", drop="first")],
    [
        OneHotEncoder(handle_unknown="ignore", drop="if_binary", sparse_output=False),
        StandardScaler(),
    ],
    [OneHotEncoder(min_frequency=60, **RARE)],
    [OneHotEncoder(max_categories=2, drop="first", **RARE)],
    [SimpleImputer(strategy="most_frequent", add_indicator=True), OneHotEncoder(**RARE)],
    [
        SimpleImputer(strategy="constant", fill_value="pilot"),
        SimpleImputer(missing_values="pilot", strategy="constant", fill_value="cook"),
        TargetEncoder(),
    ],
    [
        OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2
        )
    ],
    [
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, min_frequency=60),
        SimpleImputer(strategy="most_frequent", add_indicator=True),
        OneHotEncoder(handle_unknown="ignore"),
    ],
    [SimpleImputer(missing_values=pd.NA, strategy="most_frequent"), OneHotEncoder(**RARE)],
    [TargetEncoder(), StandardScaler()],
]


@pytest.mark.parametrize(
    "pipeline",
    [
        *(pipeline_of(for_numbers=steps) for steps in FOR_NUMBERS),
        *(pipeline_of(for_categories=steps) for steps in FOR_CATEGORIES),
        pipeline_of(sparse_threshold=1, after=[StandardScaler(with_mean=False), SelectKBest(k=4)]),
        pipeline_of().set_params(columntransformer__transformer_weights={"pipeline-1": 3}),
        pipeline_of(
            for_categories=[OneHotEncoder(handle_unknown="ignore", sparse_output=False)]
        ).set_output(transform="pandas"),
    ],
)
def test_the_folded_score_is_the_pipelines_on_any_row(pipeline):
    assert_same_scores(pipeline.fit(TABLE, y), strange_rows())
    losses = pd.Series((pipeline.predict_proba(TABLE)[:, 1] - y) ** 2)
    certificate = fp.certify(pipeline, TABLE, y, groups)
    np.testing.assert_allclose(certificate.empirical, losses.groupby(groups).mean())
    assert np.all(certificate.upper - certificate.lower < 0.25)


@pytest.mark.parametrize("convert", [lambda table: table, pl.from_pandas, pd.DataFrame.to_numpy])
def test_columns_dropped_passed_through_and_used_twice(convert):
    rows = convert(TABLE.assign(opened=pd.Timestamp(0)))
    columns = make_column_transformer(
        (OneHotEncoder(), slice(3, 6)),
        (StandardScaler(), [1, 4]),
        ("drop", [2, 6]),
        remainder="passthrough",
    )
    pipeline = make_pipeline(columns, LogisticRegression(max_iter=1000)).fit(rows, y)
    assert_same_scores(pipeline, rows)
    assert read_linear(pipeline).layout[2:4] == ((0, 1, 4), (3, 4, 5))


@pytest.mark.parametrize("marker", [np.nan, None, pd.NA])
def test_none_is_filled_only_where_scikit_learn_fills_it(marker):
    rows = TABLE[["job"]].astype(object).where(TABLE[["job"]].notna(), None)
    imputer = SimpleImputer(missing_values=marker, strategy="constant", fill_value="cook")
    assert_same_scores(
        make_pipeline(imputer, OneHotEncoder(), LogisticRegression()).fit(rows, y), rows
    )


def test_categories_that_pass_through_to_a_fairpool_estimator():
    columns = make_column_transformer(
        (SimpleImputer(), make_column_selector(dtype_include="number")), remainder="passthrough"
    ).set_output(transform="pandas")
    pipeline = make_pipeline(columns, MalfareClassifier())
    pipeline.fit(TABLE, y, malfareclassifier__sensitive_features=groups)
    assert_same_scores(pipeline, strange_rows())


def test_the_layout_does_not_follow_what_the_rows_selected():
    pipeline = pipeline_of(after=[SelectKBest(k=1)]).fit(TABLE, y)
    assert read_linear(pipeline).layout[2:4] == ((0, 1, 2), (3, 4, 5))


def test_a_search_over_layouts_pays_for_each():
    grid = {
        "columntransformer__pipeline-2": [TargetEncoder(), "drop"],
        "logisticregression__C": [1, 2],
    }
    search = GridSearchCV(pipeline_of(), grid, cv=2).fit(TABLE, y)
    np.testing.assert_allclose(
        fp.certify(search, TABLE, y, groups, delta=0.1).upper,
        fp.certify(search.best_estimator_, TABLE, y, groups, delta=0.05).upper,
    )


def test_layouts_are_counted_through_a_wrapper():
    grid = {
        "estimator__columntransformer__pipeline-2": ["drop", pipeline_of()[0].transformers[1][1]]
    }
    search = GridSearchCV(FixedThresholdClassifier(pipeline_of()), grid, cv=2).fit(TABLE, y)
    assert read_linear(search).n_layouts == 2


def test_an_imputer_of_a_code_is_blamed_itself():
    X = TABLE[["age", "debt"]]
    pipeline = make_pipeline(SimpleImputer(missing_values=-1), LogisticRegression()).fit(X, y)
    with pytest.raises(ValueError, match="SimpleImputer has replaced -1"):
        fp.certify(pipeline, X, y, groups)


def test_a_gap_that_no_imputer_fills_is_named():
    pipeline = pipeline_of([StandardScaler()]).fit(TABLE.fillna({"income": 0}), y)
    with pytest.raises(ValueError, match="X column 'income' has a missing value"):
        fp.certify(pipeline, TABLE, y, groups)


def memorising_targets(ids, labels):
    """Without cross-fitting, a target encoder turns each id into its own row's label."""
    encoder = TargetEncoder(smooth=0).fit(ids, labels)
    return make_pipeline(encoder, LogisticRegression().fit(encoder.transform(ids), labels))


def memorising_one_hot(ids, labels):
    steps = OneHotEncoder(handle_unknown="ignore"), LogisticRegression(C=1e4)
    return make_pipeline(*steps).fit(ids, labels)


@pytest.mark.parametrize("memorise", [memorising_one_hot, memorising_targets])
@pytest.mark.parametrize("sizes", [(60, 40), (9000, 3000)])
def test_a_pipeline_that_memorises_ids_is_not_believed(memorise, sizes):
    # The labels are fair coins and a new row has a new id, so the true error rate is one half.
    groups = np.repeat([0, 1], sizes)
    coins = np.random.default_rng(0).integers(2, size=len(groups))
    ids = pd.DataFrame({"id": [f"c{k}" for k in range(len(groups))]})
    pipeline = memorise(ids, coins)
    chance = pipeline.predict_proba(pd.DataFrame({"id": ["new"]}))[0, 1]
    audit = fp.audit(pipeline, train=(ids, coins, groups), metrics=["error", "brier"], delta=0.5)
    assert np.all(audit["error"].empirical == 0)
    for metric, truth in [("error", 0.5), ("brier", (chance**2 + (1 - chance) ** 2) / 2)]:
        assert np.all((audit[metric].lower <= truth) & (truth <= audit[metric].upper))


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([KNNImputer()], "fills each gap from the row's other columns"),
        ([SimpleImputer(), KBinsDiscretizer(strategy="uniform")], "learned from the rows"),
        ([SimpleImputer(), PCA(whiten=True)], "mixes several columns"),
        ([SimpleImputer(), MinMaxScaler(clip=True)], "clips at limits"),
        ([SimpleImputer(), FunctionTransformer(np.log)], "runs a function of its own"),
        ([SimpleImputer(), SimpleImputer(missing_values=18), MinMaxScaler()], "replaced 18"),
        ([StandardScaler(), TargetEncoder()], "an earlier step has treated as a number"),
        ([SimpleImputer(), type("StandardScaler", (StandardScaler,), {})()], "not known to be"),
    ],
)
def test_what_cannot_be_folded_is_refused_with_its_reason_and_a_way_out(steps, reason):
    train, test = ((TABLE[part], y[part], groups[part]) for part in (slice(600), slice(600, None)))
    pipeline = pipeline_of(steps).fit(*train[:2])
    with pytest.raises(ValueError, match=rf"{reason}.* cannot be folded.*audit\(model, test="):
        fp.certify(pipeline, *train)
    assert reason in fp.audit(pipeline, train=train, test=test, metrics="error").training_unused


def test_columns_that_a_function_picked_are_refused():
    columns = make_column_transformer((OneHotEncoder(), lambda table: table.nunique() < 5))
    with pytest.raises(ValueError, match="picks its columns by a function"):
        fp.certify(make_pipeline(columns, LogisticRegression()).fit(TABLE, y), TABLE, y, groups)


def test_coverage_where_each_group_has_rare_levels_of_its_own():
    # Each level has its own chance, so the true risks are finite sums.
    rng, groups = np.random.default_rng(0), np.repeat([0, 1], [500, 150])
    chances, odds = rng.uniform(0.1, 0.9, 80), 1 / np.arange(1, 61) ** 0.5
    shares = np.array([np.r_[odds, np.zeros(20)], np.r_[np.zeros(20), odds[::-1]]]) / odds.sum()
    steps = OneHotEncoder(handle_unknown="ignore"), LogisticRegression(C=100, max_iter=1000)
    misses, optimism = [], []
    for _ in range(20):
        levels = np.r_[rng.choice(80, 500, p=shares[0]), rng.choice(80, 150, p=shares[1])]
        labels = rng.random(len(levels)) < chances[levels]
        pipeline = make_pipeline(*steps).fit(levels[:, None], labels)
        predicted = pipeline.predict_proba(np.arange(80)[:, None])[:, 1]
        truth = shares @ (chances * (1 - predicted) ** 2 + (1 - chances) * predicted**2)
        certificate = fp.certify(pipeline, levels[:, None], labels, groups, delta=0.2)
        misses.append(np.any((truth < certificate.lower) | (truth > certificate.upper)))
        optimism.append(truth[1] - certificate.empirical[1])
    assert np.mean(misses) <= 0.2
    assert np.mean(optimism) > 0.05
