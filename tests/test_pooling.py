import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression
from support import TARGET_RANGE, make_rows

import fairpool as fp

POOLED = fp.PowerMean(1, "size")


def test_each_verdict():
    # Groups 0 and 1 follow one rule, and 1 is too small to learn it; group 2 follows the opposite.
    rng = np.random.default_rng(0)
    groups = np.repeat([0, 1, 2, 3], [6000, 80, 400, 8])
    X = rng.uniform(-1, 1, (len(groups), 20))
    y = rng.random(len(X)) < expit(np.where(groups == 2, -0.4, 0.4) * X.sum(axis=1))
    report = fp.compare_pooling(
        X, y, groups, loss="logistic", malfare=POOLED, radius=30, random_state=0
    )
    assert report.verdict.tolist()[1:] == ["pool", "separate", "undecided"]
    assert report.separate_upper[2] < report.pooled_upper[2]


def test_a_difference_within_its_noise_is_undecided():
    verdicts = []
    for seed in range(10):
        X, y, _ = make_rows(sizes=(1200,), d=2, seed=seed)
        report = fp.compare_pooling(X, y, np.arange(1200) % 2, loss="logistic", random_state=seed)
        decided = report.verdict != "undecided"
        assert np.all(
            np.abs(report.pooled_risk - report.separate_risk)[decided]
            > 2 * report.difference_error[decided]
        )
        verdicts += report.verdict.tolist()
    assert verdicts.count("undecided") >= 16


def test_leave_one_out_against_scikit_learn():
    X, y, groups = make_rows("squared", sizes=(25, 15), d=2)
    report = fp.compare_pooling(
        X, y, groups, loss="squared", malfare=POOLED, target_range=TARGET_RANGE, cv=40
    )

    def loss(row, training):
        training = training & (np.arange(40) != row)
        return (LinearRegression().fit(X[training], y[training]).predict(X[[row]])[0] - y[row]) ** 2

    for k in (0, 1):
        own = groups == k
        pooled, separate = (
            np.array([loss(row, rows) for row in np.flatnonzero(own)])
            for rows in (groups >= 0, own)
        )
        error = np.std(pooled - separate, ddof=1) / np.sqrt(own.sum())
        found = report.pooled_risk[k], report.separate_risk[k], report.difference_error[k]
        assert found == pytest.approx((pooled.mean(), separate.mean(), error))


def test_the_guarantees_are_upper_ends_with_all_of_delta():
    # A certificate spends half of its delta on the lower ends, and one event covers both models.
    X, y, groups = make_rows(sizes=(500, 200))
    report = fp.compare_pooling(X, y, groups, loss="logistic", radius=4, delta=0.1)
    pooled, own = (
        fp.fit(X[rows], y[rows], groups[rows], loss="logistic", radius=4)
        for rows in (groups >= 0, groups == 1)
    )
    pooled_upper, own_upper = (fp.certify(m, X, y, groups, delta=0.2).upper for m in (pooled, own))
    np.testing.assert_allclose(report.pooled_upper, pooled_upper)
    assert report.separate_upper[1] == pytest.approx(own_upper[1])


def test_tiny_and_one_class_groups_get_an_honest_row():
    X, y, groups = make_rows(sizes=(300, 1, 2, 5))
    y[groups > 0] = 1
    report = fp.compare_pooling(
        X, y, groups, loss="logistic", malfare=fp.PowerMean(2, {0: 5, 1: 1, 2: 1, 3: 1})
    )
    assert report.verdict[1:].tolist() == ["undecided"] * 3
    assert np.all(report.separate_upper[1:] > 0.7)
    assert report.difference_error[1] == 1


def test_jobs_do_not_change_the_report():
    reports = [
        fp.compare_pooling(*make_rows(), loss="logistic", random_state=1, n_jobs=n).to_dict()
        for n in (None, 2)
    ]
    assert reports[0] == reports[1]
