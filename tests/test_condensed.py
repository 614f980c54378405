"""Tall least squares from the groups' moments, against the same fits on the real rows."""

import numpy as np
import pytest
from scipy import sparse
from support import make_rows

import fairpool as fp
from fairpool._solving import choice, condensed

SIZES = (3000, 900, 3)


@pytest.fixture
def packings(monkeypatch):
    """Condense even a small table, and list each time that the real rows are packed."""
    calls, pack = [], choice.pack
    monkeypatch.setattr(condensed, "FEWEST_ENTRIES", 0)
    monkeypatch.setattr(choice, "pack", lambda *a: calls.append(a) or pack(*a))
    return calls


def exact_risks(model, X, y, groups):
    residuals = X.astype(np.longdouble) @ model.coef + model.intercept - y
    return np.array([np.mean(residuals[groups == each] ** 2) for each in model.groups], float)


@pytest.mark.parametrize("p", [1, 3, 16])
@pytest.mark.parametrize(
    "settings", [{}, {"radius": 1.5}, {"ridge": 30}, {"radius": 9, "fit_intercept": False}], ids=str
)
@pytest.mark.filterwarnings("ignore:This .* is decided by")
def test_the_gap_holds_on_the_real_rows(monkeypatch, packings, p, settings):
    rows = make_rows("squared", SIZES)
    options = {"loss": "squared", "malfare": fp.PowerMean(p), **settings}
    model = fp.fit(*rows, **options)
    assert not packings
    monkeypatch.setattr(condensed, "FEWEST_ENTRIES", np.inf)
    best = fp.fit(*rows, **options, tol=1e-11)
    assert model.status == fp.Status.CONVERGED
    assert -1e-10 <= model.objective - best.objective <= model.gap + 1e-10
    np.testing.assert_allclose(model.risks, exact_risks(model, *rows), rtol=1e-9)


def test_equal_and_empty_columns_on_a_ball(packings):
    X, y, groups = make_rows("squared", SIZES)
    X = np.c_[X, X[:, 0], np.zeros(len(X)), np.ones(len(X))]
    model = fp.fit(X, y, groups, loss="squared", radius=5)
    assert not packings
    assert (model.status, model.coef[-2]) == (fp.Status.CONVERGED, 0)
    np.testing.assert_allclose(model.risks, exact_risks(model, X, y, groups), rtol=1e-9)


@pytest.mark.parametrize("trouble", ["near twins", "exact fit", "huge ball", "far target"])
def test_the_real_rows_decide_where_rounding_could_show(packings, trouble):
    X, y, groups = make_rows("squared", (3000, 900))
    if trouble == "near twins":  # all the signal is in their difference
        X[:, 1] = X[:, 0] + 1e-5 * y + 1e-6 * X[:, 1]
    y = {"exact fit": X.sum(axis=1), "far target": y + 1e7}.get(trouble, y)
    radius = 1e6 if trouble == "huge ball" else None
    model = fp.fit(X, y, groups, loss="squared", malfare=fp.PowerMean(1, "size"), radius=radius)
    design = np.c_[X, np.ones(len(X))]
    least = np.mean((design @ np.linalg.lstsq(design, y - y.mean())[0] - (y - y.mean())) ** 2)
    assert len(packings) == 1
    assert model.objective == pytest.approx(least, abs=1e-6 * y.var())


def test_any_form_and_any_number_of_threads_give_the_same_bits(packings):
    X, y, groups = make_rows("squared", (30_000, 9000))
    X = np.where(X > 0, X, 0).astype(np.float32).astype(float)
    forms = [
        (X, 1),
        (X, 3),
        (np.asfortranarray(X), 2),
        (np.float32(X), 2),
        (sparse.csr_array(X), 2),
    ]
    first, *rest = (fp.fit(each, y, groups, loss="squared", n_threads=n) for each, n in forms)
    assert not packings
    for model in rest:
        np.testing.assert_array_equal(model.parameters, first.parameters)


def test_one_groups_wild_target_does_not_loosen_the_tolerance(packings):
    X, y, groups = make_rows("squared", (3000, 900))
    y[np.argmax(groups == 0)] = 1e10
    options = {"loss": "squared", "malfare": fp.PowerMean(1, {0: 1e-18, 1: 1}), "radius": 3}
    with pytest.warns(fp.ConvergenceWarning):
        assert fp.fit(X, y, groups, **options).status == fp.Status.STALLED
