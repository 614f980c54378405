"""The two conditions of the anchored bound: fixed candidates, and shares that sum to at most 1."""

import copy
import itertools
import pickle

import numpy as np
import pytest
from scipy import sparse
from support import LOSSES, declared, make_rows, make_wide_rows

from fairpool._inputs.samples import as_samples
from fairpool._recipe import Recipe
from fairpool._score import LinearScore
from fairpool.bounds import budget, held_out
from fairpool.bounds.anchored import (
    AnchoredBound,
    Claim,
    Members,
    boundary,
    candidates,
    excess,
    following,
    menu,
    priors,
    rates,
    smooth,
)
from fairpool.bounds.anchored.bands import Bands
from fairpool.bounds.anchored.encoding import Encoding
from fairpool.metrics import METRICS
from fairpool.metrics.base import Smooth
from fairpool.metrics.rates import ERROR

PLANS = [m.plan(side) for m in METRICS if isinstance(m, Smooth) for side in (False, True)]
RECIPES = {
    "squared": [
        Recipe("size", "ridge", 0.01, "all", "free"),
        Recipe("size", "lasso", 0.02, "range", "free"),
        Recipe("tempered", "ball", 1.5, "none", "absent"),
    ],
    "logistic": [
        Recipe("balanced", "ridge", 1.0, "none", "free"),
        Recipe(3.0, "lasso", 0.5, "all", "penalised"),
        Recipe("equal", "ball", 2.0, "none", "free"),
    ],
}


def placed_for(X, y, groups, loss, group, recipes, seed=0, is_smooth=False):
    """Of a random model with the first recipe, while models with the others are certified too."""
    samples = as_samples(X, y, groups, classify=loss == "logistic", n_threads=None)
    score = LinearScore(np.random.default_rng(seed).normal(size=X.shape[1]), seed)
    members = Members.of(samples).take([group])
    claims = [Claim(members, score, {}, each, is_smooth=is_smooth) for each in recipes[::-1]]
    bound = AnchoredBound(samples, declared(loss)["target_range"], None)
    return list(bound.placed(claims))[-1][-1]


def everything_in_the_candidates(placed):
    """All else in them is a constant, or a function of these and the cell's size."""
    own = smooth.Shapes(placed)
    shapes = (
        own.grid,
        own.grid.costs(tuple(PLANS)),
        own.rates,
        smooth.mixture(placed),
        boundary.shapes_for(placed),
    )
    # The band that sets the rates' shares, for a model that is the anchor itself.
    at_anchor = copy.copy(placed)
    at_anchor.model, at_anchor.spare_distance = placed.centres[0], 0.0
    band = boundary.Boundary(at_anchor, 0.0).usual_bands
    choices = [(pickle.dumps(each.basis), each.anchors) for each in placed.and_alternatives()]
    return [choices, placed.anchors_own_rows(), placed.sizes, *shapes, band]


@pytest.mark.parametrize("n_wild", [0, 1, 6])
@pytest.mark.parametrize("sizes", [(300, 80, 40), (25,) * 20])
@pytest.mark.parametrize(("loss", "first"), list(itertools.product(LOSSES, range(3))))
def test_candidates_depend_on_neither_the_groups_rows_nor_the_model(loss, first, sizes, n_wild):
    X, y, groups = make_rows(loss, sizes)
    X[:, 3], own, recipes = groups == 1, groups == 1, RECIPES[loss][first:] + RECIPES[loss][:first]
    X[np.flatnonzero(groups == 2)[:n_wild], 0] = 1e5
    X[:, 1] += 50
    before = [placed_for(X, y, groups, loss, k, recipes[:1]) for k in (1, 0)]
    X[own] = 1e4 * np.random.default_rng(1).normal(size=X[own].shape) + 1e6
    y[own] = 1 if loss == "logistic" else -y[own]
    after = [placed_for(X, y, groups, loss, k, recipes, seed=1) for k in (1, 0)]

    np.testing.assert_equal(*map(everything_in_the_candidates, (after[0], before[0])))
    assert not np.array_equal(after[1].centres, before[1].centres)  # it does reach other groups


@pytest.mark.parametrize("is_smooth", [False, True])
def test_nor_do_those_of_folds_that_share_their_first_hessian(is_smooth):
    X, y, groups = make_rows(sizes=(300, 200, 100, 80), d=110)
    before = placed_for(X, y, groups, "logistic", 1, [None], is_smooth=is_smooth)
    X[groups == 1], y[groups == 1] = 1e40 * X[groups == 1], 1
    after = placed_for(X, y, groups, "logistic", 1, [None], seed=1, is_smooth=is_smooth)
    np.testing.assert_equal(*([pickle.dumps(each.basis), each.anchors] for each in (after, before)))


@pytest.mark.parametrize("sizes", [(300, 200, 150, 100, 80), (40,) * 10 + (300, 21, 22, 23)])
@pytest.mark.parametrize("group", range(5))
def test_nor_do_those_that_start_from_half_of_the_table(monkeypatch, group, sizes):
    monkeypatch.setattr(following, "GUESSING_ENTRIES", 0)
    X, y, groups = make_rows(sizes=sizes)

    def candidates_of(seed):
        """Every fold has its turn, so that some find their half's fit made already."""
        samples = as_samples(X, y, groups, classify=True, n_threads=None)
        bound = AnchoredBound(samples, None, None)
        table, found = bound.folded(), {}
        for fold in np.random.default_rng(seed).permutation(len(table.fold_sizes)):
            (anchors,) = bound.anchors_of(Encoding(table, fold), [RECIPES["logistic"]])
            found[fold] = [pickle.dumps(anchors.basis), anchors.fitted]
        assert 1 - table.halves[table.folds[group]] in table.scores_of_halves
        return found[table.folds[group]]

    before = candidates_of(0)
    X[groups == group], y[groups == group] = 1e4 * X[groups == group] + 1e6, 1
    np.testing.assert_equal(candidates_of(1), before)


def test_nor_do_those_of_a_regression_with_a_matrix_for_each_fold():
    X, y, groups = make_rows("squared", tuple(range(2, 14)), d=20)
    before = placed_for(X, y, groups, "squared", 1, [None])
    X[groups == 1], y[groups == 1] = 1e40 * X[groups == 1], 1
    after = placed_for(X, y, groups, "squared", 1, [None], seed=1)
    np.testing.assert_equal(*map(everything_in_the_candidates, (after, before)))


@pytest.mark.parametrize("loss", LOSSES)
def test_nor_do_those_of_groups_that_share_a_fold_for_a_smooth_metric(loss):
    X, y, groups = make_rows(loss, (3000,) + (30,) * 7)
    samples = as_samples(X, y, groups, classify=loss == "logistic", n_threads=None)
    folds = AnchoredBound(samples, declared(loss)["target_range"], None).folded(True).folds
    own = np.isin(groups, np.flatnonzero(folds == folds[1]))
    assert own.sum() > 30

    def candidates_of(seed):
        placed = placed_for(X, y, groups, loss, 1, RECIPES[loss], seed, is_smooth=True)
        grid, basis = smooth.Shapes(placed).grid, pickle.dumps(placed.basis)
        return [basis, grid, grid.costs(tuple(PLANS)), smooth.mixture(placed), placed.anchors]

    before = candidates_of(0)
    X[own], y[own] = 1e4 * X[own] + 1e6, 1
    np.testing.assert_equal(candidates_of(1), before)


@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
@pytest.mark.parametrize("entry", [0.0, 1e6])
@pytest.mark.parametrize(("loss", "first"), list(itertools.product(LOSSES, range(3))))
def test_nor_do_those_of_a_wide_table(loss, first, entry, form):
    X, y, groups = make_wide_rows(loss, sizes=(150, 200, 40), d=1000)
    own, recipes = groups == 1, RECIPES[loss][first:] + RECIPES[loss][:first]
    lasso = RECIPES[loss][1:2]  # another group's ridge would take seconds on the huge entries
    before = [
        placed_for(form(X), y, groups, loss, *each) for each in ((1, recipes[:1]), (0, lasso))
    ]
    # Either way, most of the table's entries that are not 0 come or go.
    X[own] = entry * np.random.default_rng(1).normal(size=X[own].shape)
    y[own] = 1 if loss == "logistic" else -y[own]
    after = placed_for(form(X), y, groups, loss, 1, recipes, seed=1)

    assert len(after.basis.kinds) == 2
    np.testing.assert_equal(*map(everything_in_the_candidates, (after, before[0])))
    other = placed_for(form(X), y, groups, loss, 0, lasso)
    assert not np.array_equal(other.centres, before[1].centres)


@pytest.mark.parametrize("usual_norm", [None, 0, 0.3, 40, 1e9])
@pytest.mark.parametrize("shares", [menu.FOR_RATES, menu.FOR_SMOOTH])
def test_the_shares_of_all_recipes(shares, usual_norm):
    listed = {
        Recipe(weighting, penalty, *details)
        for weighting, penalties in shares.kinds.items()
        for penalty in penalties
        for details in itertools.product(*menu.OPTIONS[penalty])
    }
    assert sum(shares.share_of(recipe, usual_norm) for recipe in listed) == pytest.approx(
        1, abs=1e-12
    )
    assert listed >= set(shares.favourites)
    for stated in itertools.product(
        ["size", "tempered", "equal", "balanced", 0.0, 1.1, 2.7, np.inf],
        menu.OPTIONS,
        [0, 0.37, np.inf, np.nan],
        ["none", "numbers", "all", "range"],
        ["free", "penalised", "absent"],
    ):
        assert listed >= set(menu.worth_fitting(Recipe(*stated)))


def test_a_wide_tables_priors_divide_one_recipes_share():
    X, y, groups = make_wide_rows()
    lasso = Recipe("size", "lasso", 0.5, "none", "free")
    placed = placed_for(X, y, groups, "logistic", 1, [lasso, None])
    assert [anchor.recipe for anchor in placed.anchors] == [lasso]
    assert smooth.mixture(placed).shares.sum() == pytest.approx(menu.FOR_SMOOTH.share_of(lasso, 1))


def test_fits_with_and_without_wild_rows_divide_a_recipes_share():
    X, y, groups = make_rows(sizes=(300, 80, 40))
    X[np.argmax(groups == 2), 0] = 1e5
    placed = placed_for(X, y, groups, "logistic", 1, [None])
    halves = tuple(each.share_of(menu.USUAL, 1) / 2 for each in (menu.FOR_RATES, menu.FOR_SMOOTH))
    assert [(each.rate_share, each.smooth_share) for each in placed.anchors] == [halves] * 2
    assert smooth.mixture(placed).shares.sum() == pytest.approx(2 * halves[1])


@pytest.mark.parametrize("plan", PLANS)
def test_the_shares_of_a_smooth_metric(plan):
    totals = [priors.SPREAD_SHARES.sum(), priors.NULL_SHARES.sum()]
    totals.append(sum(share for _, share in plan.majorants))
    rates = candidates.rates_for(np.array([1, 30, 10**7]))
    totals += list(np.exp(-candidates.rate_costs((plan.usual_rate,), rates)[0]).sum(axis=1))
    for curvatures in (np.array([0.1, 2.0]), np.array([0.0, 0.3]), np.zeros(3), np.ones(5000)):
        for spread, expects_null_rows in itertools.product((0, 0.01, np.inf), (False, True)):
            null_shares = candidates.null_shares(expects_null_rows)
            grid = candidates.Grid.of(Bands.of(curvatures), spread, 1, null_shares)
            shares = np.exp(-grid.costs((plan,)))
            assert shares.shape == (len(plan.majorants), grid.variances[..., 0].size)
            totals.append(shares.sum())
    np.testing.assert_allclose(totals, 1, rtol=0, atol=1e-12)


@pytest.mark.parametrize("has_null_axis", [False, True])
@pytest.mark.parametrize("sizes", [(3000, 20), (100, 3000)])
def test_a_rate_spends_what_its_anchor_and_threshold_have(monkeypatch, sizes, has_null_axis):
    X, y, groups = make_rows(sizes=sizes)
    X[:, 3] *= not has_null_axis
    placed, spent, alpha = placed_for(X, y, groups, "logistic", 1, [None]), [], 0.01
    placed.shares_of_spare_rows[:] = 0.1  # so that every shape is tried

    def binomial(counts, sizes, alphas):
        spent.append(np.sum(alphas))
        return np.full(1, 1 / len(spent))  # the envelope loses to the anchor, so the bet is tried

    def bets(cells, usual_rate):
        spent.append(np.exp(-cells.costs).sum() * excess.bet_shares(usual_rate).sum())
        return np.ones(1)

    # With no divergence, a bet's cost is its `ln(1/απ)` alone.
    monkeypatch.setattr(boundary, "divergences", lambda variances, *_: np.zeros(len(variances)))
    monkeypatch.setattr(rates, "binomial_at_most", binomial)
    monkeypatch.setattr(rates, "bet_at_most", bets)
    monkeypatch.setattr(rates, "radius_shares", lambda _, multiple, step: np.ones(len(step)))
    near = boundary.Boundary(placed, 0.0)
    rates.rates_at_most([(ERROR, False)], near, np.array([[alpha]]))

    assert len(spent) == 3
    assert sum(spent) == pytest.approx(alpha * near.pairing.share, rel=1e-9)
    assert near.pairing.share in placed.anchors[0].rate_share * menu.CUT_SHARES
    assert menu.CUT_SHARES.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("step", [1 / 64, 0.3, 4])
def test_the_shares_of_the_radii(step):
    shares = rates.radius_shares(rates.PLAN, np.arange(1, 10**5), step)
    assert shares.min() > 0
    assert 1 - 1e-6 < shares.sum() <= 1 + 1e-12


@pytest.mark.parametrize("total", [0.499, 0.025, 1e-12])
def test_the_two_routes_spend_the_total(total):
    for flags in itertools.product([False, True], repeat=6):
        is_held, is_trained = np.reshape(flags, (2, 3))
        held, anchored = budget.split_between_routes(total, is_held, is_trained)
        assert held.sum() + anchored.sum() == pytest.approx(total * any(flags), rel=1e-12)
        np.testing.assert_array_equal([held > 0, anchored > 0], [is_held, is_trained])


@pytest.mark.parametrize("delta", [0.99, 0.5, 0.05, 1e-9])
@pytest.mark.parametrize(("n_held", "n_groups"), [(1, 2), (2, 2), (2, 50), (50, 50)])
def test_training_rows_cost_a_held_out_interval_under_a_tenth(delta, n_held, n_groups):
    is_held, total = np.arange(n_groups) < n_held, delta / 2
    shared = budget.split_between_routes(total, is_held, np.ones(n_groups, bool))[0][0]
    for size in (1, 7, 100, 10**6):
        counts = np.unique(np.r_[0, 1, np.linspace(0, size, 9)].round())
        ends = [
            held_out.binomial_at_most(np.array([counts, size - counts]), size, alpha)
            for alpha in (shared, total / n_held)
        ]
        both, alone = np.sum(ends, axis=1) - 1
        assert np.all(both <= 1.1 * alone)
