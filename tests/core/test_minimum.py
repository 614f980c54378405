"""The fit and its gap, against CVXPY."""

import numpy as np
import pytest
from oracles.convex import conic_minimiser
from support import LOSSES, make_case, small_minimax

import fairpool as fp
from fairpool._core.minimum import DEFAULT_MAX_PASSES, minimise
from fairpool._core.objective import Objective
from fairpool._core.rows import Rows
from fairpool._core.status import Status


def fit(case, **options):
    radius = case.radius if case.radius < np.inf else None
    return fp.fit(
        case.X, case.y, case.groups, loss=case.loss, malfare=case.malfare, radius=radius,
        fit_intercept=False, **options,
    )  # fmt: skip


def minimum_of(case, tolerance, **options):
    order, zeros = np.argsort(case.groups), np.zeros(case.X.shape[1])
    rows = Rows(case.X, case.y, order, np.bincount(case.groups), case.loss, zeros, False, 1)
    objective = Objective(rows, case.p, case.weights, np.zeros(rows.n_groups), case.radius)
    return minimise(objective, zeros, tolerance, 1, **options)


@pytest.mark.parametrize("radius", [0.7, 50, np.inf])
@pytest.mark.parametrize("p", [1, 1.5, 2, 10, np.inf])
@pytest.mark.parametrize("loss", LOSSES)
@small_minimax
def test_reaches_the_oracles_optimum(loss, p, radius):
    case = make_case(loss, p, radius, sizes=(60, 40, 20))
    model, best = fit(case), case.value(conic_minimiser(case))
    allowed = 1e-6 * case.value(np.zeros(4))
    assert model.objective == pytest.approx(case.value(model.coef), abs=1e-13)
    np.testing.assert_allclose(model.risks, case.risks(model.coef).astype(float), atol=1e-13)
    assert model.objective <= best + allowed
    assert 0 <= model.gap <= allowed
    assert np.abs(model.coef).sum() <= radius
    assert model.gap_certified == (radius < np.inf)
    if model.gap_certified:
        assert model.objective - model.gap <= best


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize("d", [4, 5, 7, 8, 9, 17, 32, 39, 64, 75])
def test_one_newton_step_solves_least_squares_at_any_width(d):
    """The widths lie around the edges of the matrix kernels' vectors, blocks and panels."""
    case = make_case("squared", 1, np.inf, sizes=(200,), d=d)
    minimum = minimum_of(case, 1e-12, max_passes=2)
    np.testing.assert_allclose(minimum.coef, np.linalg.lstsq(case.X, case.y)[0], atol=1e-9)


@pytest.mark.parametrize("tol", [0.3, 1e-2, 1e-4, 1e-11])
@small_minimax
def test_the_gap_is_valid_at_any_tolerance(tol):
    case = make_case("logistic", np.inf, 4)
    model = fit(case, tol=tol)
    assert model.objective - model.gap <= case.value(conic_minimiser(case))
    assert model.gap <= tol * np.log(2)


@pytest.mark.parametrize("p", [30, np.inf])
@pytest.mark.parametrize("loss", LOSSES)
def test_many_groups_tie_at_the_top(loss, p):
    case = make_case(loss, p, 3, sizes=(6,) * 40, d=12)
    model = fit(case)
    assert model.objective == pytest.approx(case.value(conic_minimiser(case)), abs=5e-6)
    if p == np.inf:
        assert np.sum(model.risks > model.objective - 1e-6) >= 5


@pytest.mark.parametrize("loss", LOSSES)
def test_a_feature_that_the_hessians_sample_misses(loss):
    case = make_case(loss, 1, np.inf, sizes=(30_000,), d=70 if loss == "logistic" else 90)
    case.X[:, 0] = 0
    case.X[1000:1020, 0] = 1
    model = fit(case)
    residuals = case.X @ model.coef - case.y
    if loss == "logistic":
        residuals = -case.y / (1 + np.exp(case.y * (case.X @ model.coef)))
    assert abs(residuals[1000:1020].mean()) < 0.01
    assert np.abs(residuals @ case.X).max() / 30_000 < 1e-4


@pytest.mark.parametrize(("count", "p"), [(1, 1), (3, 1), (1, 2)])
@pytest.mark.parametrize("sizes", [(3000,), (30_000,), (20_000, 5000), (300_000, 50)])
def test_a_rare_feature_of_one_class_keeps_a_modest_coefficient(sizes, count, p):
    case = make_case("logistic", p, np.inf, sizes=sizes)
    case.X[:, 0] = 0
    case.X[np.flatnonzero((case.y > 0) & (case.groups == 0))[400 : 400 + count], 0] = 1
    with pytest.warns(fp.ConvergenceWarning, match="separable by X column 0\\."):
        assert 2 < fit(case).coef[0] < 30


def test_a_thousand_groups_tied_at_the_start():
    model = fit(make_case("logistic", np.inf, 5, sizes=(10,) * 1000, d=50))
    assert model.gap <= 1e-6 * np.log(2)


def test_results_do_not_depend_on_threads():
    case = make_case("logistic", 2, 3, sizes=(9000, 3000, 500), d=20)
    coefs = [fit(case, n_threads=threads).coef for threads in (1, 2, 5)]
    np.testing.assert_array_equal(coefs[1:], [coefs[0]] * 2)


@pytest.mark.parametrize("radius", [3, np.inf])
@pytest.mark.parametrize("loss", LOSSES)
def test_the_status_is_converged_once_the_gap_is_within_the_tolerance(loss, radius):
    case = make_case(loss, 2, radius)
    minimum = minimum_of(case, 1e-8)
    assert minimum.status is Status.CONVERGED
    assert minimum.value - minimum.lower_bound <= 1e-8
    assert minimum_of(case, 1e-8, max_passes=minimum.passes).status is Status.CONVERGED


@pytest.mark.parametrize("max_passes", [1, 2])
@pytest.mark.parametrize("loss", LOSSES)
def test_a_fit_that_runs_out_of_passes_says_so_and_keeps_a_valid_gap(loss, max_passes):
    case = make_case(loss, 2, 3)
    best = case.value(conic_minimiser(case))
    minimum = minimum_of(case, 1e-8, max_passes=max_passes)
    assert (minimum.status, minimum.passes) == (Status.OUT_OF_PASSES, max_passes)
    assert minimum.lower_bound <= best < minimum.value


@pytest.mark.parametrize("loss", LOSSES)
def test_a_tolerance_finer_than_rounding_stalls(loss):
    minimum = minimum_of(make_case(loss, 2, 3), 1e-30)
    assert minimum.status is Status.STALLED
    assert minimum.passes < DEFAULT_MAX_PASSES
    assert minimum.value - minimum.lower_bound < 1e-12


@pytest.mark.parametrize("slack", [-0.01, 0.01])
def test_deciding_on_which_side_a_threshold_lies_is_convergence(slack):
    case = make_case("logistic", 2, 3, slack=slack)
    minimum = minimum_of(case, 0, threshold=case.threshold)
    assert minimum.status is Status.CONVERGED
    assert (minimum.lower_bound > case.threshold) == (slack < 0)
