"""RestrictedClass.sup, against CVXPY."""

import functools
import pickle

import numpy as np
import pytest
from oracles import awkward
from oracles.convex import ConicSupremum, conic_minimiser
from support import LOSSES, make_case

import fairpool as fp

POWERS = [1, 1.5, 2, 10, np.inf]
SITUATIONS = {
    "ball": {"radius": 0.5, "slack": 5},
    "malfare": {"radius": 100, "slack": 0.05},
    "both": {"radius": 1.5, "slack": 0.04},
    "clamp": {"radius": 8, "slack": 0.15, "shifts": (0, -0.3, -5)},
    "rank-deficient": {"radius": 5, "slack": 0.05},
}
DIRECTIONS = np.kron(np.random.default_rng(0).normal(size=(2, 4)), [[1], [-1]])


@functools.cache
def solved_by_oracle(loss, p, situation):
    """A case, and for each direction the value of a feasible point next to the oracle's."""
    case = make_case(loss, p, sizes=(30, 20, 10), seed=POWERS.index(p), **SITUATIONS[situation])
    if situation == "rank-deficient":
        case.X[:, 2], case.X[:, 3] = case.X[:, 0] - case.X[:, 1], 0
        case.threshold = case.value(conic_minimiser(case)) + 0.05
    oracle, centre = ConicSupremum(case, 1e-9), conic_minimiser(case)
    return case, np.array([c @ case.pull_inside(oracle(c), centre) for c in DIRECTIONS])


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize("situation", SITUATIONS)
@pytest.mark.parametrize("p", POWERS)
@pytest.mark.parametrize("loss", LOSSES)
def test_brackets_the_oracle(loss, p, situation):
    case, truth = solved_by_oracle(loss, p, situation)
    members = case.restricted_class()
    upper, lower, argmax, status = members.sup(DIRECTIONS)
    widths = np.repeat(truth[::2] + truth[1::2], 2)
    assert np.all(status == fp.Status.CONVERGED)
    assert np.all(upper >= truth)
    assert np.all(upper - truth <= 1e-4 * widths)
    assert np.all(upper - lower <= 1e-4 * widths)
    np.testing.assert_allclose(lower, (DIRECTIONS * argmax).sum(axis=1), atol=1e-13)
    assert all(map(case.holds, argmax))
    assert members.contains(argmax).all()

    on_ball = np.abs(argmax).sum(axis=1) > 0.999 * case.radius
    on_malfare = np.array([case.value(point) > case.threshold - 1e-4 for point in argmax])
    assert {
        "ball": on_ball.all() and not on_malfare.any(),
        "malfare": on_malfare.all() and not on_ball.any(),
        "both": (on_ball & on_malfare).any(),
        "clamp": any((case.risks(point) + case.shifts < 0).any() for point in argmax),
        "rank-deficient": np.linalg.matrix_rank(case.X) == 2,
    }[situation]


@pytest.mark.parametrize("max_passes", [0, 1, 2, 3])
@pytest.mark.parametrize("situation", ["malfare", "clamp"])
@pytest.mark.parametrize("p", [1, 2, np.inf])
def test_a_solve_cut_short_stays_valid(p, situation, max_passes):
    case, truth = solved_by_oracle("logistic", p, situation)
    result = case.restricted_class().sup(DIRECTIONS, rtol=1e-10, max_passes=max_passes)
    assert np.any(result.status == fp.Status.OUT_OF_PASSES)
    assert np.all(result.upper >= truth)
    assert all(map(case.holds, result.argmax))


def test_an_impossible_tolerance_is_reported():
    case, truth = solved_by_oracle("logistic", 2, "malfare")
    result = case.restricted_class().sup(DIRECTIONS, rtol=1e-30)
    assert np.all(result.status == fp.Status.STALLED)
    assert np.all(result.upper >= truth)
    assert np.all(result.upper - result.lower < 1e-9)


@pytest.mark.parametrize(("distance", "converges"), [(1, True), (1e4, True), (1e7, False)])
def test_an_ellipsoid_far_from_the_origin_matches_its_closed_form(distance, converges):
    case = make_case("squared", 1, 10 * distance, sizes=(500,))
    case.y = case.y + case.X @ [distance, -distance, 0, 0]
    best = np.linalg.lstsq(case.X, case.y, rcond=None)[0]
    case.threshold = case.value(best) + 0.1
    spread = np.linalg.inv(case.X.T @ case.X / 500)
    half_width = np.sqrt(0.1 * np.einsum("ij,jk,ik->i", DIRECTIONS, spread, DIRECTIONS))
    result = case.restricted_class().sup(DIRECTIONS)
    excess = result.upper - DIRECTIONS @ best - half_width
    assert np.all(excess >= 0)
    # At 1e7, one ulp of a coefficient times the radius is already more than the tolerance.
    assert result.converged.all() == np.all(excess <= 2e-4 * half_width) == converges


@pytest.mark.parametrize("loss", LOSSES)
def test_a_threshold_of_zero_means_every_group_at_most_zero(loss):
    case = make_case(loss, 2, 5, shifts=(-1.2, -1.1, -1.3))
    case.threshold = 0
    result = case.restricted_class().sup(DIRECTIONS)
    case.p, case.shifts, case.threshold = np.inf, case.shifts + 2, 2
    truth = [c @ ConicSupremum(case, 1e-9)(c) for c in DIRECTIONS]
    assert result.converged.all()
    np.testing.assert_allclose(result.upper, truth, atol=1e-3)


@pytest.mark.parametrize("loss", LOSSES)
def test_results_do_not_depend_on_threads_or_company(loss):
    members = make_case(loss, 2, 3, slack=0.1, sizes=(150, 60, 30), d=6).restricted_class()
    directions = np.random.default_rng(1).normal(size=(150, 6))
    together = members.sup(directions, n_threads=1)
    for threads in (2, 5):
        np.testing.assert_equal(members.sup(directions, n_threads=threads), together)
    for k in (0, 77):
        np.testing.assert_equal(
            members.sup(directions[k]), [field[k : k + 1] for field in together]
        )


@pytest.mark.usefixtures("kernels")
@pytest.mark.parametrize("features", ["dense", "one-hot"])
@pytest.mark.parametrize("loss", LOSSES)
def test_many_features_with_a_sparse_answer(loss, features):
    """The solver jumps from a dense centre to a small face, and one-hot rows are sorted."""
    case = make_case(loss, 2, 6, sizes=(70, 40), d=43)
    rng = np.random.default_rng(3)
    if features == "one-hot":
        case.X[:] = np.eye(43)[rng.integers(43, size=(2, 110))].sum(axis=0)
    centre = conic_minimiser(case)
    case.threshold = case.value(centre) + 0.3
    directions, oracle = rng.normal(size=(3, 43)), ConicSupremum(case, 1e-9)
    truth = np.array([c @ case.pull_inside(oracle(c), centre) for c in directions])

    result = case.restricted_class().sup(directions)

    assert result.converged.all()
    assert np.all(result.upper >= truth)
    assert np.all(result.upper - truth <= 2e-4 * (truth - directions @ centre))
    assert all(map(case.holds, result.argmax))


@pytest.mark.parametrize("rtol", [0.3, 2e-2])
@pytest.mark.parametrize("situation", ["malfare", "both", "clamp"])
def test_a_loose_tolerance_is_kept(situation, rtol):
    case, truth = solved_by_oracle("logistic", 2, situation)
    result = case.restricted_class().sup(DIRECTIONS, rtol=rtol)
    widths, true_widths = (values[::2] + values[1::2] for values in (result.upper, truth))
    assert result.converged.all()
    assert np.all(result.upper >= truth)
    assert np.all(widths <= (1 + rtol) * true_widths)


def test_scaled_zero_and_no_directions():
    case, _ = solved_by_oracle("logistic", 2, "both")
    members = case.restricted_class()
    plain = members.sup(DIRECTIONS).upper
    for scale in (2.0**-500, 2.0**150):
        np.testing.assert_array_equal(members.sup(scale * DIRECTIONS).upper, scale * plain)
    nothing = members.sup(np.zeros(4))
    assert nothing.upper == nothing.lower == 0
    assert members.contains(nothing.argmax).all()
    assert members.sup(np.zeros((0, 4))).argmax.shape == (0, 4)


def test_contains_agrees_with_numpy():
    case, _ = solved_by_oracle("logistic", 2, "clamp")
    members = case.restricted_class()
    points = members.centre + np.random.default_rng(2).normal(size=(100, 4))
    inside = members.contains(points)
    assert 0 < inside.sum() < 100
    assert inside.tolist() == [case.holds(point) for point in points]
    assert members.contains(members.centre) is True


def test_a_class_is_immutable_and_pickles():
    members = solved_by_oracle("squared", 2, "rank-deficient")[0].restricted_class()
    np.testing.assert_equal(
        pickle.loads(pickle.dumps(members)).sup(DIRECTIONS), members.sup(DIRECTIONS)
    )
    with pytest.raises(AttributeError, match="Make another with that threshold"):
        members.threshold = 9
    with pytest.raises(ValueError, match="read-only"):
        members.shifts[0] = 1


@pytest.mark.parametrize("slack", [-1e-6, -0.1, -10])
def test_an_empty_class_is_an_error(slack):
    with pytest.raises(ValueError, match=r"class is empty: .* Raise the threshold"):
        make_case("logistic", 2, 3, slack=slack).restricted_class()


# Seeds of bench/stress.py that once failed: tied pieces in the dual bound, noise from single
# precision, and crawls along the boundary of a clamped group.
@pytest.mark.parametrize(
    "seed", [56, 344, 458, 464, 45, 309, 627, 600, 1974, 4461, 886, 2518, 1666, 7108, 821_427]
)
def test_awkward_problems(seed):
    _, faults = awkward.check(seed)
    assert set(faults) <= {"oracle failed"}


# Seeds on which some solves stall: with scores up to 1e5, the logistic loss is all but a hinge.
@pytest.mark.parametrize("seed", [49_245, 101_259])
def test_problems_too_awkward_to_converge_keep_valid_bounds(seed):
    _, faults = awkward.check(seed)
    assert set(faults) <= {"oracle failed", "supremum not converged"}
