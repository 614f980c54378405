"""The smooth metrics' sums over rows, and the search that picks their candidates."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import logsumexp
from support import LOSSES, declared, make_rows

import fairpool as fp
from fairpool._core.team import Team
from fairpool._core.terms import RATES_PER_PICK, one_row
from fairpool._inputs.samples import as_samples
from fairpool.bounds.anchored import (
    AnchoredBound,
    Claim,
    Members,
    bound,
    candidates,
    placing,
    smooth,
)
from fairpool.metrics import probabilities, regression

METRICS = {"logistic": probabilities.BRIER, "squared": regression.SQUARED_ERROR}
ALPHA = 0.01


def fullest_fold(loss, sizes, has_null_rows=False):
    """The fold with the most groups, of a table with a null axis that its rows may lie along."""
    X, y, groups = make_rows(loss, sizes)
    folds = bound.assign_folds(np.array(sizes), 8)
    X[:, 3] *= has_null_rows & (folds[groups] == np.argmax(np.bincount(folds)))
    samples = as_samples(X, y, groups, classify=loss == "logistic", n_threads=1)
    claim = Claim(Members.of(samples), fp.fit(X, y, groups, loss=loss)._score, {})
    folds = AnchoredBound(samples, declared(loss)["target_range"], 1).placed([claim])
    return max((placed for *_, placed in folds), key=lambda each: len(each.sizes))


def upper_ends(plan, placed):
    return smooth.smooth_at_most([plan], placed, np.full((1, len(placed.sizes)), ALPHA), Team(1))[0]


def scout_that_picks(picks, n_groups):
    """Each is a majorant, a shape and the first of its rates."""

    class Scout:
        def __init__(self, listed, *_):
            self.listed = listed

        def shortlist(self, sample, team):
            table, counts = np.array([[picks]] * n_groups), np.full((n_groups, 1), len(picks))
            sums = np.zeros((n_groups, 1, len(picks), RATES_PER_PICK))
            self.listed.add_terms(sample, table, counts, sums, team)
            return table, counts, sums

    return Scout


@pytest.mark.parametrize("complement", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
def test_the_bound_against_a_row_by_row_reckoning(monkeypatch, kernels, loss, complement):
    placed = fullest_fold(loss, (1200,) * 7 + (1101, 40, 3), has_null_rows=True)
    plan = METRICS[loss].plan(complement)
    assert placed.sizes.tolist() == [1101, 40, 3]
    placed.spread = np.inf  # the finest grid
    picks = [(0, 84, 4), (1, 204, 7), (0, 545, 0)]
    monkeypatch.setattr(smooth, "Scout", scout_that_picks([*picks, (0, 84, 5)], 3))  # and a repeat
    monkeypatch.setattr(placing, "BLOCK_ROWS", 300)
    shapes, rows = smooth.Shapes(placed), placed.sample(2000)
    shares = np.exp(-shapes.grid.costs((plan,)))
    variances = shapes.grid.variances.reshape(shares.shape[1], -1)
    (rate_costs,) = candidates.rate_costs((plan.usual_rate,), shapes.rates)

    for group, (size, found) in enumerate(zip(placed.sizes, upper_ends(plan, placed), strict=True)):
        slopes, totals, own = [], [], rows.groups == group
        for kind, shape, first in picks:
            majorant, window = plan.majorants[kind][0], slice(first, first + RATES_PER_PICK)
            rates = shapes.rates[group, window]
            slopes.append((1 - np.exp(-rates)) / majorant.ceiling)
            noises = variances[shape] @ np.vstack([rows.squares, rows.spare_squares])[:, own]
            each_row = zip(rows.scores[own], rows.targets[own], noises, strict=True)
            terms = np.sum([one_row(majorant, *row, rates, slopes[-1])[1] for row in each_row], 0)
            cost = shapes.divergences.flat[shape] - np.log(ALPHA * shares[kind, shape])
            totals.append(terms + cost + rate_costs[group, window])

        def log_evidence(mean, size=size, slopes=slopes, totals=totals):
            return logsumexp(-size * np.log1p(-np.multiply(slopes, mean)) - totals)

        root = brentq(log_evidence, 0, 1, xtol=1e-15) if log_evidence(1) > 0 else 1
        assert root <= min(found, 1) <= root + 1e-8


@pytest.mark.parametrize("complement", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("sizes", [(250, 2000), (100,) * 40])
@pytest.mark.parametrize("has_null_rows", [False, True])
def test_the_search_is_about_as_good_as_summing_every_shape_of_the_finest_grid(
    monkeypatch, loss, complement, sizes, has_null_rows
):
    placed, plan = fullest_fold(loss, sizes, has_null_rows), METRICS[loss].plan(complement)
    rows = placed.sample(250)
    values = METRICS[loss].of_scores(rows.scores, rows.targets)
    empirical = np.bincount(rows.groups, 1 - values if complement else values) / placed.sizes
    found, best = upper_ends(plan, placed), 1
    placed.spread = np.inf  # the finest grid
    whole_grid = smooth.Shapes(placed)
    monkeypatch.setattr(smooth, "Shapes", lambda *_: whole_grid)
    for first in range(11):
        every_shape = [(kind, shape, first) for kind in range(2) for shape in range(600)]
        monkeypatch.setattr(smooth, "Scout", scout_that_picks(every_shape, len(placed.sizes)))
        best = np.minimum(best, upper_ends(plan, placed))
    assert np.all(found - empirical <= 1.05 * (best - empirical))


def test_rows_off_the_null_axes_shorten_the_list_and_change_no_candidate():
    placed, plans = fullest_fold("logistic", (100,) * 40), (probabilities.BRIER.plan(False),)
    short, whole = smooth.Shapes(placed, has_null_rows=False), smooth.Shapes(placed)
    count = len(short.divergences)
    assert 4 * count == len(whole.divergences)
    np.testing.assert_array_equal(short.grid.variances, whole.grid.variances[:, :1])
    np.testing.assert_array_equal(short.grid.costs(plans), whole.grid.costs(plans)[:, :count])


def test_a_rare_flag_that_the_sample_misses_costs_little():
    X, y, groups = make_rows("squared", (20_000,) * 3)
    widths = []
    for flagged in (slice(0), np.r_[1:17, 20:36]):  # the sample takes about every 19th row
        flag = np.zeros(len(y))
        flag[np.flatnonzero(groups == 0)[flagged]] = 1
        rows = np.c_[X, flag], y, groups
        found = fp.certify(fp.fit(*rows, loss="squared"), *rows, target_range=(-40, 40))
        widths.append((found.upper - found.lower)[0])
    assert widths[1] < 1.4 * widths[0]


@pytest.mark.parametrize("sizes", [(9000, 3000, 50), (300, 70) * 40])
@pytest.mark.parametrize("loss", LOSSES)
def test_any_number_of_threads_gives_the_same_ends(loss, sizes):
    rows, target_range = make_rows(loss, sizes), declared(loss)["target_range"]
    model = fp.fit(*rows, loss=loss)
    one, three = (fp.certify(model, *rows, target_range=target_range, n_threads=n) for n in (1, 3))
    np.testing.assert_array_equal([one.lower, one.upper], [three.lower, three.upper])


def test_ends_found_together_are_those_found_alone():
    placed = fullest_fold("squared", (700,) * 7 + (601, 40, 3))
    plans = [each.plan(side) for each in regression.METRICS for side in (False, True)]
    alphas = np.random.default_rng(0).uniform(0, 0.1, (len(plans), 3))
    together = smooth.smooth_at_most(plans, placed, alphas, Team(1))
    for plan, own, found in zip(plans, alphas, together, strict=True):
        np.testing.assert_array_equal(
            found, *smooth.smooth_at_most([plan], placed, own[None], Team(1))
        )


def test_a_fold_taken_in_batches_gives_the_same_ends(monkeypatch):
    rows = make_rows(sizes=(30, 31, 32) * 32)
    model = fp.fit(*rows, loss="logistic")
    whole = fp.certify(model, *rows)
    monkeypatch.setattr(bound, "GROUPS_AT_ONCE", 6)
    halved = fp.certify(model, *rows)
    np.testing.assert_allclose([halved.lower, halved.upper], [whole.lower, whole.upper], atol=1e-12)


@pytest.fixture
def fold_counts(monkeypatch):
    counts, assign = [], bound.assign_folds
    monkeypatch.setattr(bound, "assign_folds", lambda *a: counts.append(a[1]) or assign(*a))
    return counts


def test_many_small_groups_share_few_folds_at_little_cost(monkeypatch, fold_counts):
    rows = make_rows("squared", (100,) * 200)
    model, settings = fp.fit(*rows, loss="squared"), {"target_range": (-8, 8)}
    shared = fp.certify(model, *rows, **settings)
    monkeypatch.setattr(bound, "fold_loads", lambda sizes, _: sizes)
    apart = fp.certify(model, *rows, **settings)
    assert fold_counts[0] < fold_counts[1] == 8
    assert np.all(shared.upper - shared.lower <= 1.02 * (apart.upper - apart.lower))


def test_a_rate_keeps_every_fold(fold_counts):
    rows = make_rows(sizes=(100,) * 200)
    for metrics in (["brier"], ["brier", "error"]):
        fp.audit(fp.fit(*rows, loss="logistic"), train=rows, metrics=metrics)
    assert fold_counts[0] < fold_counts[1] == 8
