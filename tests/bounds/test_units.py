"""Columns that only one group uses, in units that no other row can tell."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from oracles.coordinates import coordinates
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import make_rows

import fairpool as fp
from fairpool._inputs.samples import as_samples
from fairpool._score import LinearScore
from fairpool.bounds.anchored import AnchoredBound, Claim, Members, bound
from fairpool.bounds.anchored.units import LEAST_POWER, PLAIN_SHARE, Units

POOLED = fp.PowerMean(1, "size")


def interacting_rows(unit, sizes=(4000, 1000, 400)):
    """The last group has an indicator, and that times the first column in the given unit."""
    X, y, groups = make_rows(sizes=sizes)
    return np.c_[X, groups == 2, (groups == 2) * X[:, 0] * unit], y, groups


def placed_for(rows, score):
    samples = as_samples(*rows, classify=True, n_threads=1)
    claim = Claim(Members.of(samples).take([2]), score, {})
    ((*_, placed),) = AnchoredBound(samples, None, 1).placed([claim])
    ((_, in_units, share),) = placed.by_units()
    return in_units, share


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["brier", "error"])
def test_the_unit_hardly_matters(metric, form):
    def width(unit):
        X, y, groups = interacting_rows(unit)
        model = fp.fit(X, y, groups, loss="logistic", malfare=POOLED)
        found = fp.certify(model, form(X), y, groups, metric=metric)
        return (found.upper - found.lower)[2]

    assert max(map(width, [1e-9, 1e-3, 50, 5e4, 1e12])) < 1.5 * width(1)


def test_the_coordinates_give_every_rows_score():
    X, _, groups = rows = interacting_rows(5e4)
    score = LinearScore(np.array([0.3, -1, 2, 0.1, 0.5, 2e-5]), 0.3)
    placed, share = placed_for(rows, score)
    Z = coordinates(placed.basis, X[groups == 2])

    assert share < 1 - PLAIN_SHARE
    assert np.abs(Z).max() < 10
    np.testing.assert_allclose(Z @ placed.model, score.of(X[groups == 2]), atol=1e-9)
    seen = placed.sample(len(Z))
    np.testing.assert_allclose(seen.squares.T, placed.bands.squares(Z))
    np.testing.assert_allclose(seen.anchor_scores, placed.centres @ Z.T, atol=1e-9)


def test_given_the_units_nothing_depends_on_the_groups_rows_or_the_model(monkeypatch):
    X, y, groups = rows = interacting_rows(5e4)
    suiting = Units.suiting

    def fixed(*arguments):
        return suiting(*arguments)._replace(powers=np.array([0, 7]))

    def candidates(seed):
        score = LinearScore(np.random.default_rng(seed).normal(size=6), seed)
        placed, share = placed_for(rows, score)
        return pickle.dumps(placed.basis), placed.anchors, share

    monkeypatch.setattr(Units, "suiting", fixed)
    before = candidates(0)
    X[groups == 2], y[groups == 2] = np.arange(6), 1
    np.testing.assert_equal(candidates(1), before)


@pytest.mark.parametrize("n_columns", [1, 2])
def test_the_shares_of_all_units(n_columns):
    powers = [0, *(sign * size for size in range(LEAST_POWER, 100) for sign in (-1, 1))]
    choices = itertools.product(powers, repeat=n_columns)
    total = sum(Units(np.arange(n_columns), np.array(each, int)).share for each in choices)
    assert 0.97 < total <= 1


@pytest.mark.parametrize("unit", [1, 5e4])
def test_the_bound_spends_only_the_units_share(monkeypatch, unit):
    rows, spent = interacting_rows(unit), {}
    model = fp.fit(*rows, loss="logistic", malfare=POOLED)

    def smooth_at_most(plans, placed, alphas, team):
        spent[placed.sizes.item()] = alphas[0, 0]
        return np.ones(alphas.shape)

    monkeypatch.setattr(bound, "smooth_at_most", smooth_at_most)
    fp.certify(model, *rows, delta=0.06)
    share = PLAIN_SHARE if unit == 1 else 0.05 / (2 * 2) * 3 / (2 * 8 * 9)
    assert spent == pytest.approx({4000: 0.01, 1000: 0.01, 400: 0.01 * share})


@pytest.mark.parametrize("metric", ["brier", "error"])
def test_a_group_does_not_pay_for_the_units_of_another_in_its_fold(metric):
    X, y, groups = make_rows(sizes=(400,) * 16)
    own, widths = (groups == 0)[:, None] * np.random.default_rng(0).random((len(y), 10)), []
    for unit in (1, 5e4):
        rows = np.c_[X, unit * own], y, groups
        found = fp.certify(fp.fit(*rows, loss="logistic"), *rows, metric=metric)
        widths.append((found.upper - found.lower)[1:])
    assert np.all(widths[1] < 1.05 * widths[0])


@pytest.mark.parametrize("metric", ["brier", "error"])
def test_nor_much_for_the_huge_coefficient_of_anothers_tiny_column(metric):
    X, y, groups = make_rows(sizes=(600,) * 12)
    own, widths = (groups[:, None] == np.arange(12)) * X[:, :1], []
    for unit in (1, 1e-4):
        rows = np.c_[X[:, 1:], unit * own], y, groups
        found = fp.certify(fp.fit(*rows, loss="logistic"), *rows, metric=metric)
        widths.append(found.upper - found.lower)
    assert np.all(widths[1] < 1.7 * widths[0])


def test_a_categorys_columns_keep_their_scales():
    X, y, groups = make_rows(sizes=(2000, 1000, 300))
    levels = np.where(groups == 2, "unseen", [f"level {k % 200}" for k in range(len(y))])
    frame = pd.DataFrame({"number": X[:, 0], "level": levels, "group": groups.astype(str)})
    score = fp.fit(frame, y, groups, loss="logistic")._score
    assert placed_for((frame, y, groups.astype(str)), score)[1] == 1


def test_a_model_that_memorises_noise_through_such_columns_is_not_believed():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1], [1000, 60])
    X, y = rng.normal(size=(1060, 41)), rng.integers(2, size=1060)
    X[:1000, 1:] = 0
    model = LogisticRegression(C=1e4).fit(X[1000:], y[1000:])
    X[:, 1:], model.coef_[:, 1:] = X[:, 1:] * 1e5, model.coef_[:, 1:] / 1e5
    found = fp.certify(model, X, y, groups, metric="error")
    assert found.empirical[1] == 0
    assert found.upper[1] >= 0.5  # the labels are fair coins


def test_a_share_that_would_underflow_is_not_chosen():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2], [500, 500, 60])
    X = 1e15 * rng.normal(size=(1060, 200)) * (groups == 2)[:, None]
    rows = X, rng.integers(2, size=1060), groups
    assert placed_for(rows, LinearScore(np.zeros(200), 0.0))[1] == PLAIN_SHARE


def test_the_minute_share_of_many_units_gives_a_wide_interval():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2], [2000, 1000, 60])
    for _ in range(6):
        uses = (groups == 2) & (rng.random(3060) < 0.9)
        X = np.c_[rng.normal(size=(3060, 3)), rng.uniform(200, 400, (3060, 140)) * uses[:, None]]
        y = X[:, 0] > rng.logistic(size=3060) / 2
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
        found = fp.certify(model, X, y, groups, metric="error")
        assert found.empirical[2] < 0.1
        assert found.upper[2] >= 0.2  # no model errs less
