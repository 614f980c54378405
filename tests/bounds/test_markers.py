"""A group's own indicator as a feature: what the rates pay for it, and what they may not assume."""

import numpy as np
import pandas as pd
import pytest
from oracles.coordinates import coordinates
from sklearn.linear_model import LogisticRegression
from support import make_rows

import fairpool as fp
from fairpool._inputs.samples import as_samples
from fairpool._score import LinearScore
from fairpool.bounds.anchored import AnchoredBound, Claim, Members, bound, menu
from fairpool.bounds.anchored.boundary import Boundary
from fairpool.bounds.anchored.markers import Markers
from fairpool.metrics.rates import ERROR

SIZES = (8000, 1500, 400)


def marked_rows(first_level):
    """The indicators, from `first_level` on, and then a column that no row uses."""
    X, y, groups = make_rows(sizes=SIZES)
    return np.c_[X, np.eye(3)[groups][:, first_level:], np.zeros(len(X))], y, groups


def random_score(width, seed=0):
    return LinearScore(np.random.default_rng(seed).normal(size=width), 0.3)


def placed_for(rows, group, score):
    samples = as_samples(*rows, classify=True, n_threads=1)
    claim = Claim(Members.of(samples).take([group]), score, {})
    ((*_, placed),) = AnchoredBound(samples, None, 1).placed([claim])
    return placed


def markers_of(placed):
    return Markers.of(placed._fold[0], [])


@pytest.mark.parametrize("group", range(3))
@pytest.mark.parametrize("first_level", [0, 1])
def test_a_templates_coordinates_give_every_rows_score(first_level, group):
    X, _, groups = rows = marked_rows(first_level)
    own, score = np.flatnonzero(groups == group), random_score(X.shape[1])
    X[own[1], 4:] = np.arange(X.shape[1] - 4) - 0.5  # one row fits no template
    (placed,) = placed_for(rows, group, score).by_template()
    template = placed.template

    np.testing.assert_array_equal(template.columns, np.arange(4, X.shape[1]))
    np.testing.assert_array_equal(template.values, X[own[0], 4:])
    at_means = np.c_[X[own, :4], np.tile(template.means, (len(own), 1))]
    Z, spare = coordinates(placed.basis, at_means), X[own, 4:] - template.values
    np.testing.assert_allclose(
        Z @ placed.model + spare @ score.coef[4:], score.of(X[own]), atol=1e-9
    )
    seen = placed.sample(len(own))
    np.testing.assert_allclose(seen.squares.T, placed.bands.squares(Z))
    np.testing.assert_allclose(seen.spare_squares, np.sum(spare**2, axis=1))
    np.testing.assert_allclose(seen.anchor_scores, placed.centres @ Z.T, atol=1e-9)
    assert placed.spare_distance == pytest.approx(np.sum(score.coef[4:] ** 2))


def test_templates_depend_on_neither_the_groups_rows_nor_the_model():
    X, y, groups = rows = marked_rows(0)

    def candidates(seed):
        placed = placed_for(rows, 2, random_score(X.shape[1], seed))
        (pinned,) = placed.by_template()
        listed = markers_of(placed).templates(), pinned.centres, pinned.anchors_own_rows()
        return pinned.template.values, listed

    own_column, before = candidates(0)
    X[groups == 2], y[groups == 2] = np.eye(X.shape[1])[-1], 1
    other_column, after = candidates(1)
    np.testing.assert_equal(after, before)
    assert not np.array_equal(own_column, other_column)


def test_the_templates_and_the_ordinary_anchors_spend_alpha(monkeypatch):
    X, _, groups = rows = marked_rows(0)
    spent = []

    def rates_at_most(ends, boundary, alphas):
        spent.append(alphas[0, 0])
        return np.ones(alphas.shape)

    monkeypatch.setattr(bound, "rates_at_most", rates_at_most)
    for entries in [(0, 0), (1, 0), (0, 1), (1, 1)]:  # the last is no template
        X[groups == 2, -2:] = entries
        placed = placed_for(rows, 2, random_score(X.shape[1]))
        bound._rate_means(placed, {ERROR: np.array([0.01])}, [False], 0.0)
    assert len(markers_of(placed).templates()[1]) == 3
    assert sum(spent) == pytest.approx(0.01, rel=1e-12)


def test_the_shares_of_the_shifts():
    cuts, shares = menu.shifted_cuts(np.array([[1e-9], [0.01], [5.0]]))
    assert np.all(np.diff(cuts) > 0)
    assert np.all((shares.sum(axis=1) > 0.95) & (shares.sum(axis=1) <= 1))


def test_a_row_that_fits_no_template_counts_at_both_ends():
    X, y, groups = rows = marked_rows(0)
    model = LogisticRegression().fit(X, y)
    X[np.flatnonzero(groups == 2)[:3], 4] = 1
    (placed,) = placed_for(rows, 2, LinearScore(model.coef_[0], model.intercept_[0])).by_template()
    assert Boundary(placed, 0.0).within(np.array([1e-2]))[0, 0].sum() == 3


@pytest.mark.parametrize("as_text", [False, True])
def test_a_template_narrows_a_small_groups_interval(monkeypatch, as_text):
    X, y, groups = marked_rows(0)
    if as_text:
        X = pd.DataFrame(X[:, :4]).assign(group=groups.astype(str)).rename(columns=str)
        groups = groups.astype(str)
        model = fp.fit(X, y, groups, loss="logistic", malfare=fp.PowerMean(1, "size"))
    else:
        model = LogisticRegression().fit(X, y)
    with_templates = fp.certify(model, X, y, groups, metric="error")
    monkeypatch.setattr(Markers, "of", lambda *_: None)
    without = fp.certify(model, X, y, groups, metric="error")
    assert (with_templates.upper - with_templates.lower)[2] < (without.upper - without.lower)[2]
