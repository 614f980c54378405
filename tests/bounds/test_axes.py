"""Either kind of axes keeps every score, and leaves the anchors' rows uncorrelated."""

import numpy as np
import pytest
from support import make_rows

import fairpool as fp
from fairpool._inputs.samples import as_samples
from fairpool.bounds.anchored import bound
from fairpool.bounds.anchored.axes import Axes
from fairpool.bounds.anchored.scalers import Scaling
from fairpool.bounds.anchored.twins import twins_magnified

COLUMNS = {
    "independent": lambda Z: Z,
    "one factor": lambda Z: Z + Z[:, :1] / 2,
    "a walk": lambda Z: Z.cumsum(axis=1),
    "a chain": lambda Z: Z + 1.2 * np.c_[Z[:, 1:], 0 * Z[:, 0]],
    "a twin": lambda Z: np.c_[Z[:, 1:], Z[:, 2]],
    "an empty one": lambda Z: Z * (np.arange(Z.shape[1]) != 3),
}


@pytest.mark.parametrize("d", [5, 40, 101])
@pytest.mark.parametrize("kind", COLUMNS)
def test_scores_and_curvatures(kind, d):
    rng = np.random.default_rng(d)
    X = 2 * COLUMNS[kind](rng.normal(size=(2000, d))) + 1
    X[:, 0] += rng.normal(size=2000) * 20  # or the factor would leave it nothing of its own
    raw, Z = np.c_[X, np.ones(2000)], np.c_[(X - 1) / 2, np.ones(2000)]
    axes = Axes.of(raw.T @ raw / 2000, Scaling(np.ones(d), np.full(d, 2.0)), np.zeros(d), [])

    rows = Z @ axes.of_rows
    np.testing.assert_allclose(axes.of_rows @ axes.of_models.T, np.eye(d + 1), atol=1e-13)
    np.testing.assert_allclose(rows.T @ rows / 2000, np.diag(axes.curvatures), atol=1e-10)
    assert np.all(np.diff(axes.curvatures) >= 0)
    is_triangular = axes.of_rows is not axes.of_models
    assert is_triangular == (d > 5 and kind in ("independent", "one factor"))


def test_magnifying_twins_keeps_every_score_and_spares_a_rare_level():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 4))
    X[:, 1], X[:, 3] = X[:, 0] + 1e-5 * X[:, 1], np.arange(2000) == 7
    Z, weights = np.c_[X, np.ones(2000)], np.where(X[:, 3], 1e-4, 1) / 2000  # as if saturated
    scaling = Scaling(np.zeros(4), np.ones(4))
    samples = as_samples(X, X[:, 0], np.zeros(2000), classify=False, n_threads=1)
    plain = Axes.of(Z.T * weights @ Z, scaling, np.zeros(4), [])
    axes = twins_magnified(plain, samples, scaling)

    assert [np.sum(each.curvatures < 1e-6) for each in (plain, axes)] == [2, 1]
    assert np.argmax(np.abs(axes.of_rows[:, 0])) == 3
    np.testing.assert_allclose(axes.of_rows @ axes.of_models.T, np.eye(5), atol=1e-13)
    np.testing.assert_allclose(weights @ (Z @ axes.of_rows) ** 2, axes.curvatures, rtol=1e-4)


@pytest.mark.parametrize(
    ("difference", "code", "n_choices"), [(1, 0, 1), (1e-5, 0, 2), (1, 1e5, 2), (1e-5, 1e5, 4)]
)
def test_twins_and_wild_rows_divide_a_groups_share(monkeypatch, difference, code, n_choices):
    X, y, groups = make_rows(sizes=(900, 500))
    X[:, 1], X[:20, 2], spent = X[:, 0] + difference * X[:, 1], code, []

    def smooth_at_most(plans, placed, alphas, team):
        spent.append(alphas[0, 0])
        return np.ones(alphas.shape)

    monkeypatch.setattr(bound, "smooth_at_most", smooth_at_most)
    fp.certify(fp.fit(X, y, groups, loss="logistic"), X, y, groups, delta=0.04)
    assert spent == pytest.approx([0.01 / n_choices] * 2 * n_choices)
