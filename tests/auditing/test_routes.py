"""Training rows, both kinds of rows, and the split that suits them."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC
from support import TARGET_RANGE, make_rows

import fairpool as fp
from fairpool.bounds.anchored import bound

X, y, groups = rows = make_rows(sizes=(6000, 1500, 300))
held = fp.hold_out(groups, random_state=0)
train, test = (tuple(part[mask] for part in rows) for mask in (~held, held))
model = LogisticRegression().fit(*train[:2])
TRAINING_METRICS = ("selection_rate", "false_positive_rate", "false_negative_rate", "error")


def ends(found):
    return np.array([found.empirical, found.lower, found.upper])


def test_hold_out_takes_rows_from_the_large_groups_only():
    assert np.bincount(groups, held).tolist() == [1800, 450, 0]
    np.testing.assert_array_equal(fp.hold_out(pd.Series(groups).astype(str), 0), held)
    assert not np.array_equal(fp.hold_out(groups, 1), held)
    assert 0.4 < np.flatnonzero(held).mean() / len(held) < 0.6


@pytest.mark.parametrize("options", [{}, {"threshold": 0.3}, {"threshold": 0.3, "positive": 0}])
def test_training_rows_give_the_values_that_the_model_has_on_them(options):
    audit = fp.audit(model, train=train, **options)
    as_if_held_out = fp.audit(model, test=train, **options)

    assert audit.metrics == (*TRAINING_METRICS, "brier", "bias")
    for name in audit.metrics:
        np.testing.assert_allclose(audit[name].empirical, as_if_held_out[name].empirical)
        np.testing.assert_array_equal(audit[name].sizes, as_if_held_out[name].sizes)
        assert set(audit[name].source) == {"training"}
        assert not audit[name].vacuous.any()


@pytest.mark.parametrize("metric", [*TRAINING_METRICS, "brier", "bias"])
def test_certify_is_an_audit_of_one_metric(metric):
    options = {"threshold": 0.4, "positive": 0}
    several = fp.audit(model, train=train, delta=0.06, **options)[metric]
    one = fp.certify(model, *train, metric=metric, delta=0.01, **options)
    np.testing.assert_allclose(ends(one), ends(several))


def test_the_other_positive_label_mirrors_the_audit():
    ones, zeros = (
        fp.audit(model, train=train, threshold=threshold, positive=positive)
        for threshold, positive in [(0.3, 1), (0.7, 0)]
    )
    mirrored = ends(zeros["false_negative_rate"]), ends(zeros["brier"])
    np.testing.assert_allclose(ends(ones["false_positive_rate"]), mirrored[0], atol=1e-4)
    np.testing.assert_allclose(ends(ones["brier"]), mirrored[1], atol=1e-4)


def test_anchors_are_fitted_once_for_all_metrics(monkeypatch):
    calls, fit_anchors = [], bound.fit_anchors
    monkeypatch.setattr(bound, "fit_anchors", lambda *a: calls.append(a) or fit_anchors(*a))
    fp.audit(model, train=train, test=test)
    assert len(calls) == 3
    assert sum(others.n_rows for others, *_ in calls) == 2 * len(train[1])


def test_both_kinds_of_rows_give_the_narrower_interval_cell_by_cell():
    audit, alone = fp.audit(model, train=train, test=test), fp.audit(model, test=test)

    assert audit.proved
    assert audit["error"].source[[0, 2]].tolist() == ["held out", "training"]
    assert audit["error"].sizes[[0, 2]].tolist() == [1800, 300]
    assert (audit["brier"].source[1], audit["brier"].sizes[1]) == ("all", 1500)
    assert audit["precision"].source.tolist() == ["held out", "held out", "none"]
    for name in audit.metrics:
        widths = [(each[name].upper - each[name].lower)[:2] for each in (audit, alone)]
        assert np.all(widths[0] < 1.1 * widths[1])
    squared_misses = (model.predict_proba(X)[:, 1] - y) ** 2
    assert audit["brier"].empirical[1] == pytest.approx(squared_misses[groups == 1].mean())


def test_a_group_that_only_the_held_out_rows_have():
    renamed = np.where(test[2] == 1, -1, test[2])
    found = fp.audit(model, train=train, test=(*test[:2], renamed), metrics="error")["error"]

    assert found.groups.tolist() == [-1, 0, 1, 2]
    assert found.source.tolist() == ["held out", "held out", "training", "training"]
    # What two held-out bounds cede goes to these two groups, and a quarter as much to group 0.
    ceded = 0.05 * (1 - (0.05 / 4) ** 0.095)
    trained = fp.certify(model, *train, metric="error", delta=3 * ceded / 2.25)
    np.testing.assert_allclose(ends(found)[:, 2:], ends(trained)[:, 1:])


def test_routes_that_contradict_each_other_leave_the_held_out_one_unproved():
    drifted = test[0], np.where(test[2] == 0, 1 - test[1], test[1]), test[2]
    audit = fp.audit(model, train=train, test=drifted, desired=1)

    assert not audit.proved
    assert set(audit.to_frame()["source"]) == {"held out", "none"}
    for result in (audit, audit["brier"], audit.gaps("error"), audit.four_fifths()):
        assert not result.proved
        assert str(result).startswith("NOT PROVED")
        assert "drift" in str(result)


def test_a_model_that_is_not_linear_uses_the_held_out_rows_alone():
    forest = RandomForestClassifier(5, random_state=0).fit(*train[:2])
    audit = fp.audit(forest, train=train, test=test)

    assert audit.method == "held out"
    assert audit["error"].sizes.tolist() == [1800, 450, 0]
    assert "Only the held-out rows are used" in str(audit)
    with pytest.raises(TypeError, match=r"RandomForestClassifier.*audit\(model, test="):
        fp.audit(forest, train=train)


def test_oversampled_training_rows_do_not_stop_an_audit_that_leaves_them_out():
    table = pd.DataFrame(X).assign(y=y, group=groups)
    seen = table[~held].sample(9000, replace=True, random_state=0)
    parts = [(part[[0, 1, 2, 3]], part.y, part.group) for part in (seen, table[held])]
    forest = RandomForestClassifier(2, random_state=0).fit(*parts[0][:2])
    assert fp.audit(forest, train=parts[0], test=parts[1]).proved


def test_held_out_rows_without_outcomes_serve_the_selection_rate():
    audit = fp.audit(model, train=train, test=(test[0], None, test[2]))
    assert audit["selection_rate"].source[0] == "held out"
    assert set(audit["error"].source) == {"training"}
    assert "precision" not in audit


def test_small_groups_leave_no_held_out_rows():
    small = tuple(part[:600] for part in rows)
    mask = fp.hold_out(small[2])
    audit = fp.audit(model, train=small, test=tuple(part[mask] for part in small))
    assert (audit.method, list(audit)) == ("anchored", [*TRAINING_METRICS, "brier", "bias"])
    forest = RandomForestClassifier(2).fit(*small[:2])
    with pytest.raises(ValueError, match=r"test has none.*split at random"):
        fp.audit(forest, train=small, test=tuple(part[mask] for part in small))


def test_one_group_needs_held_out_rows():
    one_train, one_test = ((*part[:2], 0 * part[2]) for part in (train, test))
    for refused in (
        lambda: fp.audit(model, train=one_train),
        lambda: fp.certify(model, *one_train),
    ):
        with pytest.raises(ValueError, match=r"only one group.*audit\(model, test=") as refusal:
            refused()
        assert "uniform" not in str(refusal.value)
    assert not fp.audit(model, train=one_train, test=one_test)["error"].vacuous.any()


@pytest.mark.parametrize("scorer", [LinearSVC(), Ridge()])
def test_a_threshold_on_a_linear_score(scorer):
    scorer.fit(*train[:2])
    scores = getattr(scorer, "decision_function", scorer.predict)(train[0])
    found = fp.certify(scorer, *train, metric="selection_rate", threshold=0.4)

    np.testing.assert_allclose(found.empirical, pd.Series(scores >= 0.4).groupby(train[2]).mean())
    assert found.upper[0] - found.lower[0] < 0.25
    assert fp.audit(scorer, train=train, threshold=0.4).metrics == TRAINING_METRICS


def test_a_threshold_on_a_rescaled_score_needs_held_out_rows():
    class Distance(LinearSVC):
        def decision_function(self, X):
            return super().decision_function(X) / np.linalg.norm(self.coef_)

    scorer = Distance().fit(*train[:2])
    assert fp.certify(scorer, *train).metric == "error"
    with pytest.raises(ValueError, match="decisions of this Distance are not those of its linear"):
        fp.certify(scorer, *train, threshold=0.5)
    assert fp.audit(scorer, train=train, test=test, threshold=0.5).method == "held out"


@pytest.mark.parametrize("by_search", [True, False])
def test_the_held_out_part_of_delta_does_not_depend_on_the_kind_of_model(by_search):
    def held_out_alpha(candidate):
        pipeline = Pipeline([("model", candidate)])
        chosen = GridSearchCV(pipeline, {"model": [candidate]}, cv=2) if by_search else candidate
        found = fp.audit(chosen.fit(*train[:2]), train=train, test=test, metrics="error")["error"]
        count = round(found.sizes[0] * found.empirical[0])
        assert found.source[0] == "held out"
        return binom.cdf(count, found.sizes[0], found.upper[0])

    forest = RandomForestClassifier(2, random_state=0)
    assert held_out_alpha(forest) == pytest.approx(held_out_alpha(LogisticRegression()))


def test_probabilities_that_are_not_logistic_come_from_held_out_rows():
    huber = SGDClassifier(loss="modified_huber", random_state=0).fit(*train[:2])
    audit = fp.audit(huber, train=train, test=test)
    assert (audit["error"].source[2], audit["brier"].source[2]) == ("training", "none")
    with pytest.raises(ValueError, match="not the logistic function of its score"):
        fp.audit(huber, train=train, threshold=0.3)


def test_a_regression_from_both_kinds_of_rows():
    rows = make_rows("squared", sizes=(6000, 1500, 300))
    train, test = (tuple(part[mask] for part in rows) for mask in (~held, held))
    model = fp.fit(*train, loss="squared")
    audit = fp.audit(model, train=train, test=test, target_range=TARGET_RANGE)

    residuals = (model.predict(rows[0]) - rows[1])[groups == 2]
    expected = [np.mean(residuals**2), np.abs(residuals).mean(), residuals.mean()]
    np.testing.assert_allclose([audit[name].empirical[2] for name in audit.metrics], expected)
    assert audit["bias"].upper[0] - audit["bias"].lower[0] < 0.15
