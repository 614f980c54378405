"""The solver for wide tables, against CVXPY, scikit-learn and the packed solver."""

import math
import tracemalloc
from unittest import mock

import numpy as np
import pytest
from oracles.awkward import awkward_case, plain_search, streamed_faults, streaming_everything
from oracles.convex import conic_minimiser
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from support import LOSSES, make_case, make_rows, small_minimax

import fairpool as fp
from fairpool._core.rows import KERNEL_NAMES
from fairpool._inputs.samples import as_samples
from fairpool._solving import Penalty, choice, prepare, working_sets
from fairpool._solving import streamed as streams
from fairpool._solving.sampled_bound import Sample
from fairpool.losses import as_loss

pytestmark = small_minimax
POOLED = fp.PowerMean(1, "size")
FORMS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "backwards": lambda X: np.ascontiguousarray(X[::-1])[::-1],
    "float32": lambda X: X.astype(np.float32),
    "sparse": sparse.csr_array,
}


@pytest.fixture
def streamed():
    with streaming_everything():
        yield


def bags_of_words(loss, n, d, words=12):
    """Indicators of words whose frequencies fall off as 1/rank, with targets and three groups."""
    rng = np.random.default_rng([n, d])
    shares = 1 / np.arange(5, d + 5)
    columns = rng.choice(d, n * words, p=shares / shares.sum()).astype(np.int32)
    starts = words * np.arange(n + 1, dtype=np.int32)
    X = sparse.csr_array((np.ones(n * words), columns, starts), (n, d))
    X.sum_duplicates()
    X.data[:] = 1
    scores = X @ rng.normal(size=d) / 2
    y = rng.random(n) < expit(scores) if loss == "logistic" else scores + rng.normal(size=n)
    return X, y, rng.choice(3, n, p=[0.6, 0.3, 0.1])


def design_of(X, y, groups, loss, kept=None):
    samples = as_samples(X, y, groups, classify=loss == "logistic", n_threads=None)
    samples = samples if kept is None else samples.keep_groups(kept)
    design = prepare(samples, samples.summary(None), as_loss(loss), True, None)
    return design, samples.sizes / samples.sizes.sum()


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize("radius", [0.5, 6])
@pytest.mark.parametrize("p", [1, 2, 40, math.inf])
@pytest.mark.parametrize("loss", LOSSES)
def test_the_gap_on_a_ball_is_proved(loss, p, radius):
    case = make_case(loss, p, radius, sizes=(40, 20, 10), d=90)
    settings = {"malfare": case.malfare, "radius": radius, "fit_intercept": False}
    optimum = case.value(conic_minimiser(case))
    for tol in (1e-2, 1e-6):
        model = fp.fit(case.X, case.y, case.groups, loss=loss, tol=tol, **settings)
        assert model.status is fp.Status.CONVERGED
        assert np.abs(model.coef).sum() <= radius
        np.testing.assert_allclose(model.risks, case.risks(model.coef).astype(float), rtol=1e-11)
        assert model.objective - model.gap <= optimum <= model.objective + 1e-7


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(("radius", "ridge"), [(None, 0), (None, 20), (2, 0), (2, 20), (50, 1)])
@pytest.mark.parametrize("p", [1, 3, 100, math.inf])
@pytest.mark.parametrize("loss", LOSSES)
def test_every_setting_agrees_with_the_packed_solver(loss, p, radius, ridge, fit_intercept):
    X, y, groups = make_rows(loss, (300, 120, 80), d=21)
    X = X * np.geomspace(0.03, 30, 21) + np.arange(21) % 3
    settings = {"loss": loss, "malfare": fp.PowerMean(p), "radius": radius, "ridge": ridge}
    packed = fp.fit(X, y, groups, fit_intercept=fit_intercept, tol=1e-9, **settings)
    with streaming_everything():
        model = fp.fit(X, y, groups, fit_intercept=fit_intercept, **settings)
    assert model.status is fp.Status.CONVERGED
    assert -packed.gap - 1e-12 <= model.objective - packed.objective <= model.gap + 1e-12


@pytest.mark.parametrize("seed", [*range(24), 3847])
def test_awkward_problems(seed):
    assert streamed_faults(awkward_case(seed)[1]) == []


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize("kernels", KERNEL_NAMES)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_matrix_gives_the_same_fit(form, kernels, monkeypatch):
    X, y, groups = make_rows(sizes=(131, 33, 2), d=37)
    X = np.round(8 * X) / 8 * (X > -0.2)
    peer = LogisticRegression(tol=1e-12).fit(X / X.std(axis=0), y)
    monkeypatch.setenv("FAIRPOOL_KERNELS", kernels)
    model = fp.fit(FORMS[form](X), y, groups, loss="logistic", malfare=POOLED, ridge=1, tol=1e-11)
    np.testing.assert_allclose(model.coef * X.std(axis=0), peer.coef_[0], atol=1e-5)


@pytest.mark.parametrize(
    ("loss", "peer"),
    [("logistic", LogisticRegression(C=1 / 2, tol=1e-10)), ("squared", Ridge(2, tol=1e-12))],
)
def test_a_sparse_ridge_is_scikit_learns(loss, peer):
    X, y, groups = bags_of_words(loss, 1500, 3000)
    model = fp.fit(X, y, groups, loss=loss, malfare=POOLED, ridge=2, tol=1e-11)
    np.testing.assert_allclose(model.coef, np.ravel(peer.fit(X, y).coef_), atol=1e-4)


@pytest.mark.parametrize("d", [30, 2000])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_lasso_is_scikit_learns(loss, d):
    X, y, groups = bags_of_words(loss, 1000, d)
    with_ones, strength = sparse.hstack([X, np.ones((1000, 1))], format="csr"), 0.003
    if loss == "logistic":
        peer = LogisticRegression(C=1 / 3, l1_ratio=1, solver="liblinear", random_state=0)
    else:
        peer = Lasso(strength / 2)
    peer.set_params(fit_intercept=False, tol=1e-6, max_iter=10_000).fit(with_ones, y)

    def objective(coef):
        scores = with_ones @ coef
        losses = np.logaddexp(0, scores) - y * scores if loss == "logistic" else (scores - y) ** 2
        return losses.mean() + strength * np.abs(coef).sum()

    design, weights = design_of(X, y, groups, loss)
    found = design.minimise(weights, Penalty(lasso=np.full(d + 1, strength)), 1e-7, np.zeros(d + 1))
    assert found.value == pytest.approx(objective(found.coef), rel=1e-12)
    assert found.value == pytest.approx(objective(np.ravel(peer.coef_)), abs=1e-6)


@pytest.mark.parametrize("form", ["rows", "sparse"])
@pytest.mark.parametrize("p", [1, math.inf])
def test_working_sets_find_the_optimum_of_all_the_columns(form, p):
    X, y, groups = make_rows("squared", (60, 30), d=1700)
    settings = {"loss": "squared", "malfare": fp.PowerMean(p), "radius": 8}
    with mock.patch.object(working_sets, "LARGEST_SHARE", 0):
        whole = fp.fit(X, y, groups, **settings)
    model = fp.fit(FORMS[form](X), y, groups, **settings)
    assert model.objective != whole.objective  # since it took another way
    assert -whole.gap <= model.objective - whole.objective <= model.gap


def test_the_curvatures_are_the_hessians_diagonal():
    X, y, groups = bags_of_words("logistic", 500, 2000)
    at = np.random.default_rng(0).normal(size=2001) / 4
    with_ones = np.column_stack([X.toarray(), np.ones(500)])
    chances = expit(with_ones @ at)
    design, weights = design_of(X, y, groups, "logistic")
    expected = chances * (1 - chances) @ with_ones**2 / 500
    search = plain_search(design.stream, weights, ridge=1e-6)
    search.start_at(at)
    np.testing.assert_allclose(search.curvatures(), expected + 1e-6, rtol=1e-9)


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize("ridge", [1e-3, 1, 300])
@pytest.mark.parametrize("n_positives", [2, 30, 400])
def test_the_gap_of_a_ridge_covers_its_free_intercept(n_positives, ridge, monkeypatch):
    X, _, groups = make_rows(sizes=(600, 200), d=40)
    rows = X + np.linspace(0, 3, 40), X[:, 0] >= np.sort(X[:, 0])[-n_positives], groups
    model = fp.fit(*rows, loss="logistic", ridge=ridge)
    monkeypatch.setattr(choice, "FEWEST_WIDE_FEATURES", math.inf)
    monkeypatch.setattr(choice, "SPARE_NUMBERS", math.inf)
    exact = fp.fit(*rows, loss="logistic", ridge=ridge, tol=1e-11)
    assert model.status is fp.Status.CONVERGED
    assert model.objective - model.gap - 1e-13 <= exact.objective <= model.objective + 1e-12


def least_risk(X, y, groups, loss):
    """Under the default weights, by scikit-learn."""
    sizes = np.bincount(groups)
    weights = (1 / (sizes + 400))[groups] / np.sum(sizes / (sizes + 400))
    if loss == "squared":
        errors = LinearRegression().fit(X, y, weights).predict(X) - y
        return weights @ errors**2
    peer = LogisticRegression(C=math.inf, solver="newton-cholesky", tol=1e-12)
    scores = peer.fit(X, y, weights).decision_function(X)
    return weights @ (np.logaddexp(0, scores) - y * scores)


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize("kind", ["plain", "twins", "outside the sample"])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_sample_confirms_a_tall_fit_only_where_no_gain_is_left(loss, kind, monkeypatch):
    X, y, groups = make_rows(loss, (3000, 900, 100), d=30)
    optimum, found, bound = least_risk(X, y, groups, loss), [], Sample.lower_bound
    if kind == "twins":
        X[:, 0] = X[:, 1] + 1e-6 * X[:, 0]
    if kind == "outside the sample":  # the twins differ only in rows that it lacks
        rows = np.flatnonzero(groups == 0)[1::32]
        X[:, 0] = np.where(np.isin(np.arange(len(X)), rows), X[:, 0], 0)
        optimum = least_risk(X, y, groups, loss)
        X[:, 0] = X[:, 1] + 1e-6 * X[:, 0]
    monkeypatch.setattr(Sample, "lower_bound", lambda *a: found.append(bound(*a)) or found[-1])
    model = fp.fit(X, y, groups, loss=loss)

    assert (found[0] is not None) == (kind == "plain")
    assert model.status is fp.Status.CONVERGED
    assert model.objective - model.gap - 1e-9 <= optimum <= model.objective + 1e-9


def test_a_fit_on_some_groups_is_a_function_of_their_rows_alone():
    X, y, groups = bags_of_words("logistic", 2000, 3000)
    penalty, start, kept = Penalty(lasso=np.full(3001, 1e-3)), np.zeros(3001), groups != 1
    among, weights = design_of(X, y, groups, "logistic", np.array([True, False, True]))
    alone, _ = design_of(X[kept], y[kept], groups[kept], "logistic")
    first, second = (d.minimise(weights, penalty, 1e-5, start, rough=True) for d in (among, alone))
    np.testing.assert_array_equal(first.coef, second.coef)


@pytest.mark.parametrize("settings", [{"ridge": 1}, {"radius": 30, "malfare": fp.PowerMean(50)}])
def test_the_number_of_threads_changes_nothing(settings):
    rows = bags_of_words("logistic", 12_000, 2000)
    one, three = (fp.fit(*rows, loss="logistic", n_threads=n, **settings) for n in (1, 3))
    np.testing.assert_array_equal(one.parameters, three.parameters)
    assert one.gap == three.gap


@pytest.mark.parametrize("spare", [choice.SPARE_NUMBERS, 0], ids=["small", "large"])
def test_correlated_columns_are_handed_to_the_packed_solver(spare, monkeypatch):
    monkeypatch.setattr(choice, "SPARE_NUMBERS", spare)
    X, y, groups = make_rows("squared", (1500, 500), d=300)
    mixed = X * np.geomspace(1, 1e-4, 300) @ np.linalg.qr(X[:300])[0]
    plain, model = (fp.fit(each, y, groups, loss="squared") for each in (X, mixed))
    assert model.status is fp.Status.CONVERGED
    assert model.objective == pytest.approx(plain.objective, abs=1e-6)


@pytest.mark.parametrize("difference", [1e-5, 1e-7])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_signal_between_two_nearly_equal_columns_is_not_missed(loss, difference):
    X, y, groups = make_rows(loss, (1500, 500), d=300)
    twins = np.column_stack([X[:, 1:], X[:, 1] + difference * X[:, 0]])
    plain, model = (fp.fit(each, y, groups, loss=loss) for each in (X, twins))
    assert model.objective == pytest.approx(plain.objective, abs=1e-5)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_faint_ridge_does_not_hide_such_a_signal(loss, monkeypatch):
    X, y, groups = make_rows(loss, (1500, 500), d=300)
    twins = np.column_stack([X[:, 1:], X[:, 1] + 1e-6 * X[:, 0]])
    model = fp.fit(twins, y, groups, loss=loss, ridge=1e-9)
    monkeypatch.setattr(choice, "FEWEST_WIDE_FEATURES", math.inf)
    packed = fp.fit(twins, y, groups, loss=loss, ridge=1e-9)
    assert model.objective == pytest.approx(packed.objective, abs=1e-6)


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize("loss", LOSSES)
def test_rounding_beside_a_timestamp_does_not_count_as_a_stall(loss):
    X, y, groups = make_rows(loss, (1500, 500), d=20)
    raw = np.column_stack([1.7e9 + 20 * X[:, 0], X[:, 1:]])
    plain, model = (fp.fit(each, y, groups, loss=loss) for each in (X, sparse.csr_array(raw)))
    assert model.status is fp.Status.CONVERGED
    assert model.objective == pytest.approx(plain.objective, abs=1e-6)


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize("code", [999_999, 1e10])
def test_one_huge_entry_does_not_end_the_fit_early(code):
    X, y, groups = make_rows(sizes=(1000,))
    clean = fp.fit(X, y, groups, loss="logistic")
    column = np.abs(clean.coef).argmax()
    X[np.flatnonzero(y == (clean.coef[column] > 0))[0], column] = code
    np.testing.assert_allclose(fp.fit(X, y, groups, loss="logistic").coef, clean.coef, atol=0.02)


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize("loss", LOSSES)
def test_features_and_targets_need_no_scaling(loss):
    X, y, groups = make_rows(loss)
    clean = fp.fit(X, y, groups, loss=loss)
    raw = np.column_stack([X * [1e-6, 1, 1e6, 1e3] + [0, 2e3, 0, 1.7e9], np.full(len(y), 0.1)])
    model = fp.fit(raw, y + 1e6 * (loss == "squared"), groups, loss=loss)
    assert model.objective == pytest.approx(clean.objective, abs=1e-6)


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize("radius", [None, 10])
@pytest.mark.parametrize("level", [0, 0.1])
def test_a_constant_target_is_fitted_without_a_warning(level, radius):
    X, y, groups = make_rows("squared")
    model = fp.fit(X, 0 * y + level, groups, loss="squared", radius=radius)
    np.testing.assert_allclose(model.predict(X), level, atol=1e-4)


def test_a_minimax_fit_of_many_small_groups_converges():
    X, y, _ = bags_of_words("logistic", 2000, 3000)
    groups = np.sqrt(np.arange(2000) * 20).astype(int)
    model = fp.fit(X, y, groups, loss="logistic", malfare=fp.PowerMean(math.inf), ridge=1)
    assert model.status is fp.Status.CONVERGED


def test_a_separable_table_is_fitted_as_far_as_it_goes():
    X, y, groups = bags_of_words("logistic", 3000, 2000, words=30)
    with pytest.warns(fp.ConvergenceWarning, match="separation"):
        model = fp.fit(X, y, groups, loss="logistic")
    assert model.objective < 1e-5


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize(
    ("n", "d", "p"), [(3000, 1500, 1), (2000, 1000, 2), (3000, 5000, math.inf)]
)
def test_rare_words_do_not_throw_their_coefficients_far_away(n, d, p):
    X, y, groups = bags_of_words("logistic", n, d)
    assert LogisticRegression(C=1e9, tol=1e-10, max_iter=5000).fit(X, y).score(X, y) == 1
    with pytest.warns(fp.ConvergenceWarning, match="separation"):
        model = fp.fit(X, y, groups, loss="logistic", malfare=fp.PowerMean(p))
    assert model.objective < 1e-5
    assert np.abs(model.coef).max() < 1e4


def test_a_sparse_table_that_nearly_separates_waits_for_no_huge_hessian(monkeypatch):
    monkeypatch.setattr(choice, "pack", lambda *_: pytest.fail("The rows were packed."))
    with pytest.warns(fp.ConvergenceWarning, match="separation"):
        fp.fit(*bags_of_words("logistic", 13_000, 5000), loss="logistic")


@pytest.mark.parametrize("settings", [{}, {"radius": 5}])
def test_a_narrow_sparse_table_is_not_packed_at_many_times_its_size(settings, monkeypatch):
    rows = bags_of_words("logistic", 5000, 200, words=2)
    packed = fp.fit(*rows, loss="logistic", ridge=1, **settings)
    monkeypatch.setattr(choice, "SPARE_NUMBERS", 10_000)
    monkeypatch.setattr(choice, "pack", lambda *_: pytest.fail("The rows were packed."))
    model = fp.fit(*rows, loss="logistic", ridge=1, **settings)
    assert model.objective == pytest.approx(packed.objective, abs=1e-6)


@pytest.mark.parametrize("settings", [{"ridge": 1}, {"radius": 60}])
def test_empty_columns_change_nothing(settings):
    X, y, groups = bags_of_words("logistic", 1000, 2000)
    spread = sparse.csr_array((X.data, 2 * X.indices, X.indptr), (1000, 4000))
    plain, model = (fp.fit(each, y, groups, loss="logistic", **settings) for each in (X, spread))
    assert not model.coef[1::2].any()
    assert model.objective == pytest.approx(plain.objective, abs=1e-6)


def test_fewer_rows_than_features():
    X, y, groups = make_rows("squared", (40, 20), d=3000)
    np.testing.assert_allclose(fp.fit(X, y, groups, loss="squared").predict(X), y, atol=0.01)
    with pytest.warns(fp.ConvergenceWarning, match="separation"):
        assert fp.fit(X, y > 0, groups, loss="logistic").status is fp.Status.SEPARABLE


def test_a_dropped_level_that_separates_is_found_among_many():
    rng = np.random.default_rng(0)
    levels, y = np.arange(12_000) % 301, rng.random(12_000) < 0.5
    y[levels == 300] = True
    dummies = sparse.csr_array(sparse.eye(301, 300))[levels]
    with pytest.warns(fp.ConvergenceWarning, match="X column 0, .* and 295 more"):
        fp.fit(dummies, y, levels % 2, loss="logistic")


def test_a_sparse_table_is_never_made_dense():
    X, y, groups = bags_of_words("logistic", 20_000, 5000, words=30)
    tracemalloc.start()
    for settings in ({"ridge": 1}, {"radius": 20}):
        fp.fit(X, y, groups, loss="logistic", **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * (X.data.nbytes + X.indices.nbytes)


@pytest.mark.parametrize("is_correlated", [False, True])
def test_a_crawling_stream_gives_way_before_it_has_cost_a_packed_fit(monkeypatch, is_correlated):
    rng, runs, run = np.random.default_rng(0), [], streams._run_while_promising
    X = rng.normal(size=(4000, 600))
    X = X.cumsum(axis=1) if is_correlated else X
    y = X @ rng.normal(size=600) + rng.normal(size=4000)
    monkeypatch.setattr(streams, "_run_while_promising", lambda *a: runs.append(a) or run(*a))
    model = fp.fit(X, y, np.arange(4000) % 2, loss="squared")
    ((search, rival_passes, _),) = runs
    assert model.status == fp.Status.CONVERGED
    assert (search.status == fp.Status.CONVERGED) != is_correlated
    assert search.passes < rival_passes


@pytest.mark.parametrize("settings", [{}, {"ridge": 1}, {"radius": 3}], ids=str)
@pytest.mark.parametrize("loss", LOSSES)
def test_a_narrow_table_of_scattered_entries_is_not_packed(monkeypatch, loss, settings):
    rng = np.random.default_rng(0)
    X = sparse.random_array((4000, 150), density=0.08, rng=rng, format="csr")
    y = X @ rng.normal(size=150) + rng.logistic(size=4000)
    rows = y > 0 if loss == "logistic" else y, rng.integers(3, size=4000)
    dense = fp.fit(X.toarray(), *rows, loss=loss, **settings)
    monkeypatch.setattr(choice, "pack", None)
    model = fp.fit(X, *rows, loss=loss, **settings)
    assert model.status is fp.Status.CONVERGED
    assert model.objective == pytest.approx(dense.objective, rel=2 * model.tol)


def test_a_stream_that_runs_away_along_separating_levels_is_not_kept():
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, 61)
    levels = rng.choice(60, (3000, 4), p=shares / shares.sum())
    levels[:, 1] = np.where(rng.random(3000) < 0.99, levels[:, 0], levels[:, 1])
    X = np.eye(60)[levels].reshape(3000, -1)
    rows = X @ rng.normal(0, 1.5, 240) > rng.logistic(size=3000), rng.integers(4, size=3000)
    with pytest.warns(fp.ConvergenceWarning, match="separable"):
        dense, model = (fp.fit(each, *rows, loss="logistic") for each in (X, sparse.csr_array(X)))
    assert model.status is dense.status
    assert np.abs(model.coef).max() < 2 * np.abs(dense.coef).max()


def test_an_outlier_is_not_taken_for_a_stream_that_has_run_away():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 300)) * (rng.random((4000, 300)) < 0.03)
    X[:, 0] = rng.normal(size=4000)
    y = X[:, 0] > rng.logistic(size=4000)
    X[y.argmax(), 0] = 500
    samples = as_samples(sparse.csr_array(X), y, np.zeros(4000), classify=True, n_threads=1)
    design = prepare(samples, samples.summary(1), as_loss("logistic"), True, 1)
    newton = mock.Mock()
    found = design._replace(for_newton=newton).minimise(np.ones(1), Penalty(), 1e-6, np.zeros(301))
    newton.assert_not_called()
    assert found.coef[0] * 500 > choice.RUNAWAY_LOG_ODDS
