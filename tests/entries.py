"""Every public entry point behind one signature: rows in, labels and numbers out."""

import numpy as np
import pytest
from support import declared, make_rows

import fairpool as fp
from fairpool.sklearn import MalfareClassifier, MalfareRegressor

NAMES = list("abcd")


def clean(loss="logistic"):
    """Whole numbers, so that every type below holds them exactly."""
    X, y, groups = make_rows(loss, sizes=(60, 40, 20))
    return (X > 0).astype(float), y, groups


def via_fit(X, y, groups, loss, malfare=None, radius=3):
    model = fp.fit(X, y, groups, loss=loss, malfare=malfare or fp.PowerMean(), radius=radius)
    return model.groups, np.r_[model.parameters, model.risks, model.decision_function(X)]


def via_estimator(X, y, groups, loss, malfare=None, radius=3):
    kind, malfare = (
        MalfareClassifier if loss == "logistic" else MalfareRegressor,
        malfare or fp.PowerMean(),
    )
    estimator = kind(malfare.p, malfare.weights, radius).fit(X, y, sensitive_features=groups)
    scores = getattr(estimator, "decision_function", estimator.predict)(X)
    return estimator.model_.groups, np.r_[estimator.coef_.ravel(), scores]


def via_certify(X, y, groups, loss, malfare=None, radius=3, model=None, method="anchored"):
    model = model or fp.fit(
        X, y, groups, loss=loss, malfare=malfare or fp.PowerMean(), radius=radius
    )
    result = fp.certify(
        model, X, y, groups, method=method, n_draws=60, random_state=0, **declared(loss)
    )
    assert np.all(result.upper > result.lower)
    return result.groups, np.r_[result.lower, result.upper]


def via_restricted(*arguments, **options):
    return via_certify(*arguments, **options, method="restricted")


def via_audit(X, y, groups, loss, malfare=None, radius=3, model=None, table="train"):
    model = model or fp.fit(
        X, y, groups, loss=loss, malfare=malfare or fp.PowerMean(), radius=radius
    )
    metrics = ["false_positive_rate", "bias"] if loss == "logistic" else ["bias"]
    options = {table: (X, y, groups), "target_range": declared(loss)["target_range"]}
    audit = fp.audit(model, metrics=metrics, **options)
    return audit.groups, audit.to_frame()[["lower", "upper"]].to_numpy().ravel()


def via_held_out(*arguments, **options):
    return via_audit(*arguments, **options, table="test")


def via_class(X, y, groups, loss, malfare=None, radius=3):
    malfare = malfare or fp.PowerMean()
    members = fp.RestrictedClass(
        X, y, groups, loss=loss, malfare=malfare, radius=radius, threshold=5
    )
    return members.groups, members.sup(np.ones(len(members.centre))).upper


def via_pooling(X, y, groups, loss, malfare=None, radius=3):
    report = fp.compare_pooling(
        X, y, groups, loss=loss, malfare=malfare or fp.PowerMean(), radius=radius,
        target_range=declared(loss)["target_range"], cv=2, random_state=0,
    )  # fmt: skip
    table = report.to_frame().drop(columns="verdict")
    return report.groups, table.to_numpy(float).ravel()


TAKE_A_MODEL = [via_certify, via_audit, via_held_out]
ENTRIES = [via_fit, via_estimator, *TAKE_A_MODEL, via_restricted, via_class, via_pooling]
every_entry = pytest.mark.parametrize("entry", ENTRIES)
