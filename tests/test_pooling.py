import joblib
import numpy as np
import pytest
from oracles.verdicts import Scenario, outcomes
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


def test_any_backend_gives_the_same_report():
    options = {"loss": "logistic", "radius": 3, "random_state": 1}
    expected = fp.compare_pooling(*make_rows(), **options).to_dict()
    for backend in ("multiprocessing", "loky"):
        with joblib.parallel_config(backend):
            assert fp.compare_pooling(*make_rows(), **options, n_jobs=2).to_dict() == expected


def test_small_groups_with_rare_labels_are_undecided():
    scenario = Scenario((3000, *[30] * 10), 5, 0, intercept=-3.8)
    assert {each for seed in range(5) for each in outcomes(scenario, seed)[1:]} == {"undecided"}


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario((3000, 600, 200, 100, 50), 8, 0.6),
        Scenario((2000, *[60] * 19), 5, 0.35, "squared_error"),
    ],
)
def test_near_ties_seldom_get_a_wrong_verdict(scenario):
    found = np.array([outcomes(scenario, seed) for seed in range(200 // len(scenario.sizes))])
    assert np.mean(found == "wrong") <= 0.01


@pytest.mark.parametrize(
    ("scenario", "verdict"),
    [
        (Scenario((8000, 800), 60, 0), "pool"),
        (Scenario((5000, 1000), 5, 0, opposed=True), "separate"),
    ],
)
def test_clear_cases_are_decided(scenario, verdict):
    assert [outcomes(scenario, seed)[1] for seed in range(3)] == [verdict] * 3


def test_the_report_states_its_malfare_and_weights():
    report = fp.compare_pooling(*make_rows(), loss="logistic", malfare=fp.PowerMean(2), radius=3)
    tempered = report.sizes / (report.sizes + 400)

    assert "p = 2 and tempered weights" in " ".join(str(report).split())
    assert report.to_dict()["malfare"] == "PowerMean(p=2, weights='tempered')"
    np.testing.assert_allclose(report.to_frame()["weights"], tempered / tempered.sum())


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_a_fit_that_did_not_converge_is_not_dropped(n_jobs):
    X, y, groups = make_rows(sizes=(400, 200))
    X[:, 3] = 0
    X[np.flatnonzero((y == 1) & (groups == 1))[:4], 3] = 1
    with pytest.warns(fp.ConvergenceWarning, match="separable by X column 3") as caught:
        report = fp.compare_pooling(X, y, groups, loss="logistic", n_jobs=n_jobs)

    assert [each.filename for each in caught] == [__file__] * 2
    assert report.pooled_status == fp.Status.SEPARABLE
    assert report.separate_status.tolist() == [fp.Status.CONVERGED, fp.Status.SEPARABLE]
    assert "The shared fit found separable classes" in str(report)


def test_a_capped_risk_never_has_the_plain_name():
    X, y, groups = make_rows("squared", sizes=(300, 6))
    options = {"loss": "squared", "target_range": TARGET_RANGE, "random_state": 0}
    assert fp.compare_pooling(X, y, groups, **options, radius=3).metric == "squared_error"
    X[np.flatnonzero(groups == 1)[0]] *= 1000
    assert fp.compare_pooling(X, y, groups, **options).metric == "capped_squared_error"


def test_a_bar_appears_when_asked(capsys):
    fp.compare_pooling(*make_rows(), loss="logistic", radius=3, progress=True)
    assert "compare_pooling: 100%" in capsys.readouterr().err


def test_a_group_that_only_lacks_the_rare_coded_rows_is_not_told_to_separate():
    """The groups have one law, under which the small group's own model is the worse."""
    rng, groups = np.random.default_rng(0), np.repeat([0, 1], [3000, 300])
    X = rng.normal(size=(3300, 2))
    y = np.clip(X @ [0.6, 1] + rng.normal(size=3300), -8, 8)
    X[:10, 0] = 80
    report = fp.compare_pooling(X, y, groups, loss="squared", target_range=(-8, 8), random_state=0)
    assert report.pooled_risk[1] - report.separate_risk[1] > 3 * report.difference_error[1]
    assert report.verdict[1] == "undecided"
