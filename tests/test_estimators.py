"""Certifying other people's linear models, and refusing those that only look linear."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso, LogisticRegression, PoissonRegressor, Ridge, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from support import TARGET_RANGE, make_rows

import fairpool as fp
from fairpool.sklearn import MalfareClassifier

X, y, groups = make_rows(sizes=(400, 200))
RAW = X * [1, 50, 1e-2, 3] + [5, -100, 0, 2000]


def by_group(losses, groups=groups):
    return [losses[groups == k].mean() for k in (0, 1)]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        GridSearchCV(LogisticRegression(), {"C": [0.01, 1]}),
        make_pipeline(LogisticRegression(fit_intercept=False)),
        SGDClassifier(loss="log_loss", random_state=0),
    ],
)
def test_classifiers(estimator, dtype):
    rows, labels = X.astype(dtype), np.array(["no", "yes"])[y]
    certificate = fp.certify(estimator.fit(rows, labels), rows, labels, groups)
    assert certificate.metric == "brier"
    assert certificate.malfare_interval is None
    np.testing.assert_allclose(
        certificate.empirical, by_group((estimator.predict_proba(rows)[:, 1] - y) ** 2), atol=1e-6
    )


@pytest.mark.parametrize(
    "estimator", [Ridge(), Lasso(0.01), PLSRegression(1), make_pipeline(StandardScaler(), Ridge())]
)
def test_regressors(estimator):
    X, y, groups = make_rows("squared", sizes=(400, 200))
    certificate = fp.certify(estimator.fit(X, y), X, y, groups, target_range=TARGET_RANGE)
    np.testing.assert_allclose(
        certificate.empirical, by_group((estimator.predict(X) - y) ** 2, groups)
    )


@pytest.mark.parametrize(
    "estimator", [LinearSVC(), SGDClassifier(loss="modified_huber", random_state=0)]
)
@pytest.mark.parametrize("first_entry", [0, 999_999])
def test_without_logistic_probabilities_only_the_error_rate_is_certified(estimator, first_entry):
    estimator.fit(X, y)
    rows = X.copy()
    rows[0, 0] = first_entry
    certificate = fp.certify(estimator, rows, y, groups)
    assert certificate.metric == "error"
    np.testing.assert_allclose(certificate.empirical, by_group(estimator.predict(rows) != y))
    with pytest.raises(ValueError, match="Use metric='error'"):
        fp.certify(estimator, rows, y, groups, metric="brier")


@pytest.mark.parametrize(
    "scalers",
    [
        [StandardScaler()],
        [StandardScaler(with_mean=False), StandardScaler(with_std=False)],
        [RobustScaler(), "passthrough", MaxAbsScaler()],
        [make_pipeline(MinMaxScaler((-1, 2)), StandardScaler())],
    ],
)
def test_scalers_are_folded_into_the_coefficients(scalers, monkeypatch):
    # A scaler also names a recipe, and so other anchors. Here both models get the same ones.
    monkeypatch.setattr("fairpool.auditing.gathering.read_recipe", lambda *_: None)
    frame = pd.DataFrame(RAW, columns=list("abcd"))
    pipeline = make_pipeline(*scalers, LogisticRegression()).fit(frame, y)
    scores = pipeline.decision_function(frame)
    *coef, intercept = np.linalg.lstsq(np.c_[RAW, np.ones(600)], scores, rcond=None)[0]
    plain = LogisticRegression().fit(X, y)
    plain.coef_, plain.intercept_ = np.array([coef]), np.array([intercept])
    np.testing.assert_allclose(
        fp.certify(pipeline, frame, y, groups).upper,
        fp.certify(plain, RAW, y, groups).upper,
        atol=1e-7,
    )


@pytest.mark.parametrize("step", [PCA(), MinMaxScaler(clip=True)])
def test_other_steps_are_refused_with_a_way_out_that_keeps_the_guarantee(step):
    pipeline = make_pipeline(step, LogisticRegression()).fit(X[:400], y[:400])
    with pytest.raises(ValueError, match=r"cannot be folded.*audit\(model, test=") as refusal:
        fp.certify(pipeline, X[:400], y[:400], groups[:400])
    assert "transform" not in str(refusal.value)
    assert not fp.audit(pipeline, test=(X[400:], y[400:], groups[400:]))["error"].vacuous.any()


@pytest.mark.parametrize(
    "estimator", [DecisionTreeClassifier().fit(X, y), LogisticRegression(), None]
)
def test_what_is_not_a_fitted_linear_model(estimator):
    with pytest.raises(TypeError, match="a fitted linear model"):
        fp.certify(estimator, X, y, groups)


def test_several_scores():
    with pytest.raises(ValueError, match="must have one score"):
        fp.certify(LogisticRegression().fit(X, y + groups), X, y, groups)


class Bent(Ridge):
    def predict(self, X):
        return super().predict(X) + 0.01 * X[:, 0] ** 2


@pytest.mark.parametrize(("estimator", "lift"), [(PoissonRegressor(), 0), (Bent(), 1e6)])
def test_regressors_that_do_not_predict_by_their_score(estimator, lift):
    rows = np.abs(X)
    targets = lift + 0.6 * rows[:, 0] + 0.2 * y
    with pytest.raises(ValueError, match="not those of its linear score"):
        fp.certify(
            estimator.fit(rows, targets), rows, targets, groups, target_range=(lift, lift + 1)
        )


@pytest.mark.parametrize("first_entry", [0, 999_999])
@pytest.mark.parametrize(
    "base", [LogisticRegression().fit(X, y), MalfareClassifier().fit(X, y, groups)]
)
def test_a_moved_threshold_is_refused(base, first_entry, monkeypatch):
    monkeypatch.setattr(base, "predict", lambda rows: (base.predict_proba(rows)[:, 1] > 0.7) * 1)
    rows = X.copy()
    rows[0, 0] = first_entry
    with pytest.raises(ValueError, match="not those of its linear score"):
        fp.certify(base, rows, y, groups, metric="error")
