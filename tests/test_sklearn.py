import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from fairlearn.metrics import MetricFrame
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, zero_one_loss
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import make_rows, small_minimax

import fairpool as fp
from fairpool.sklearn import MalfareClassifier, MalfareRegressor, MalfareScorer

X, y, groups = make_rows(sizes=(150, 60, 30))
RESTRICTED = {"method": "restricted", "feature_bound": 1, "random_state": 0}


@pytest.fixture(params=[False, True], ids=["routing off", "routing on"])
def routing(request):
    with sklearn.config_context(enable_metadata_routing=request.param):
        yield request.param


@pytest.mark.filterwarnings("ignore::fairpool.FairpoolWarning")
@parametrize_with_checks(
    [MalfareClassifier(), MalfareRegressor(), MalfareClassifier(np.inf, radius=20)]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_an_estimator_is_thin_over_fit():
    frame = pd.DataFrame(X, columns=list("abcd"))
    estimator = clone(MalfareClassifier(p=2, weights={0: 1, 1: 2, 2: 3}, radius=2)).fit(
        frame, y, groups
    )
    estimator = pickle.loads(pickle.dumps(estimator))
    model = fp.fit(
        X, y, groups, loss="logistic", malfare=fp.PowerMean(2, {0: 1, 1: 2, 2: 3}), radius=2
    )
    np.testing.assert_array_equal(estimator.coef_[0], model.coef)
    assert estimator.feature_names_in_.tolist() == list("abcd")
    ours, theirs = (fp.certify(each, frame, y, groups, **RESTRICTED) for each in (model, estimator))
    assert ours.to_dict() == theirs.to_dict()


def test_without_groups_it_warns_and_pools():
    with pytest.warns(fp.FairpoolWarning, match="no sensitive_features"):
        estimator = MalfareClassifier().fit(X, y)
    assert estimator.model_.sizes.tolist() == [240]


@small_minimax
def test_a_search_over_a_pipeline_tunes_for_the_malfare(routing):
    frame, series = (
        pd.DataFrame(X, index=np.arange(240)[::-1]),
        pd.Series(groups, np.arange(240)[::-1]),
    )
    pipeline = Pipeline([("scale", StandardScaler()), ("model", MalfareClassifier(p=np.inf))])
    scorer = MalfareScorer(fp.PowerMean(np.inf), sensitive_features=None if routing else series)
    search = GridSearchCV(
        pipeline,
        {"model__radius": [0.01, 3]},
        scoring=scorer,
        cv=KFold(2),
        n_jobs=2,
        error_score="raise",
    )
    search.fit(frame, y, **{("" if routing else "model__") + "sensitive_features": series})
    half = clone(search.best_estimator_[-1]).fit(
        StandardScaler().fit_transform(X[120:]), y[120:], groups[120:]
    )
    chances = half.predict_proba(StandardScaler().fit(X[120:]).transform(X[:120]))
    worst = max(
        log_loss(y[:120][own], chances[own]) for own in (groups[:120] == k for k in range(3))
    )
    assert search.cv_results_["split0_test_score"][search.best_index_] == pytest.approx(-worst)
    assert fp.certify(search, frame, y, series).malfare_interval is not None
    for chosen, cause in [
        (search, "picked by a search"),
        (search.best_estimator_, "behind a fitted step"),
    ]:
        for method in ("uniform", "restricted"):
            with pytest.raises(ValueError, match=rf"{cause}. Use method='anchored'"):
                fp.certify(chosen, frame, y, series, method=method, feature_bound=1)


def test_a_foreign_model_is_pointed_to_anchored():
    with pytest.raises(ValueError, match=r"not fitted by fairpool\. Use method='anchored'"):
        fp.certify(LogisticRegression().fit(X, y), X, y, groups, **RESTRICTED)


@pytest.mark.parametrize("weights", ["equal", {0: 1, 1: 1, 2: 5}])
def test_a_fold_that_lacks_a_group(routing, weights):
    order = np.argsort(groups)
    results = cross_validate(
        MalfareRegressor(weights=weights), X[order], X[order, 0] + y[order], cv=KFold(4), n_jobs=2,
        params={"sensitive_features": groups[order]}, return_estimator=True, error_score="raise",
        scoring=MalfareScorer(fp.PowerMean(2, weights)) if routing else None,
    )  # fmt: skip
    assert [len(each.model_.groups) for each in results["estimator"]] == [3, 3, 3, 2]
    assert np.isfinite(results["test_score"]).all()


def test_calibration(routing):
    calibrated = CalibratedClassifierCV(MalfareClassifier(), cv=3).fit(
        X, y, sensitive_features=groups
    )
    assert all(
        len(each.estimator.model_.groups) == 3 for each in calibrated.calibrated_classifiers_
    )
    assert log_loss(y, calibrated.predict_proba(X)) < np.log(2)


@pytest.mark.parametrize("columns", [["race"], ["race", "sex"]])
def test_frames_line_up_with_fairlearn(columns):
    sensitive = pd.DataFrame({"race": np.array(["b", "a", "c"])[groups], "sex": X[:, 0] > 0})[
        columns
    ]
    estimator = MalfareClassifier().fit(X, y, sensitive)
    theirs = MetricFrame(
        metrics=zero_one_loss, y_true=y, y_pred=estimator.predict(X), sensitive_features=sensitive
    ).by_group
    ours = fp.certify(estimator, X, y, sensitive, metric="error").to_frame()
    pd.testing.assert_series_equal(
        ours["empirical"], theirs, check_names=False, check_index_type=False
    )
    assert ours.index.names == theirs.index.names


def test_the_scorer_on_other_models_and_metrics():
    classifier, regressor = LogisticRegression().fit(X, y), Ridge().fit(X, y)
    for model, metric, losses in [
        (classifier, "error", classifier.predict(X) != y),
        (classifier, "brier", (classifier.predict_proba(X)[:, 1] - y) ** 2),
        (regressor, None, (regressor.predict(X) - y) ** 2),
    ]:
        score = MalfareScorer(fp.PowerMean(1, "size"), metric)(
            model, X, y, sensitive_features=groups
        )
        assert score == pytest.approx(-losses.mean())
    with pytest.raises(ValueError, match="Turn on metadata routing"):
        MalfareScorer()(classifier, X, y)
