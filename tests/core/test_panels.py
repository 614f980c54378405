"""The passes that pack a panel at a time, against plain NumPy."""

import numpy as np
import pytest
from scipy import sparse

from fairpool._core.panels import SquaredRisks, project
from fairpool._solving import Quadratic

FORMS = [np.asarray, np.asfortranarray, np.float32, sparse.csr_array]


def table(n, d):
    """Exact in float32, with an empty column and many zeros."""
    rng = np.random.default_rng([n, d])
    X = (rng.normal(size=(n, d)) * (rng.random((n, d)) < 0.6)).astype(np.float32).astype(float)
    X[:, d // 2] = 0
    return rng, X, rng.normal(size=d) * (np.arange(d) % 2)


@pytest.mark.parametrize(("n", "d"), [(1, 1), (32, 3), (257, 8), (5000, 21)])
@pytest.mark.parametrize("has_leading_zeros", [False, True])
def test_projections(kernels, n, d, has_leading_zeros):
    rng, X, centre = table(n, d)
    rows, counts, forms = rng.integers(n, size=n), np.array([1, 5, 3]), rng.normal(size=(11, d + 1))
    if has_leading_zeros:
        forms *= np.arange(d + 1) >= rng.integers(d + 2, size=(11, 1))
    values = forms @ np.c_[X[rows] - centre, np.ones(n)].T
    squares = np.add.reduceat(values[:9] ** 2, [0, 1, 6])

    found = project(X, rows, centre, forms, counts, 1)
    np.testing.assert_allclose(found, np.vstack([squares, values[9:]]), rtol=1e-12, atol=1e-13)
    for form in FORMS:
        np.testing.assert_array_equal(project(form(X), rows, centre, forms, counts, 3), found)


@pytest.mark.parametrize("sizes", [(1, 1), (33, 256, 5), (40, 7000, 300)])
def test_squared_risks(kernels, sizes):
    n, weights = sum(sizes), np.linspace(1, 0, len(sizes))
    rng, X, offsets = table(n, 6)
    y, order = rng.normal(size=n), rng.permutation(n)
    Z, per_row = np.c_[X - offsets, np.ones(n)][order], np.repeat(weights / sizes, sizes)
    X[order[-1]] = np.nan  # in the group of weight 0

    threes = np.full(len(sizes), 3.0)
    risks = SquaredRisks(X, y + 3, order, np.array(sizes), offsets, threes, 1)
    hessian, slope, value = risks.weighted(weights)
    assert value == pytest.approx(per_row @ y[order] ** 2, abs=1e-13)
    np.testing.assert_allclose(hessian, 2 * (Z.T * per_row) @ Z, atol=1e-13)
    np.testing.assert_allclose(slope, -2 * (per_row * y[order]) @ Z, atol=1e-13)
    for form in FORMS:
        risks = SquaredRisks(form(X), y + 3, order, np.array(sizes), offsets, threes, 3)
        np.testing.assert_equal(risks.weighted(weights), (hessian, slope, value))


@pytest.mark.parametrize("ridge", [1.0, 1e-30])
def test_a_quadratics_minimum_with_equal_and_empty_columns_in_any_units(ridge):
    rng, X, _ = table(200, 5)
    X[:, 1], y, units = X[:, 0], rng.normal(size=200), np.array([1, 1, 1e-9, 1e12, 1e-6])
    stacked = np.vstack([X, np.sqrt(ridge) * np.eye(5)])
    expected = X @ np.linalg.lstsq(stacked, np.r_[y, np.zeros(5)], rcond=1e-12)[0]
    X *= units
    coef = Quadratic(X.T @ X, -y @ X).minimum(ridge * units**2)
    np.testing.assert_allclose(X @ coef, expected, atol=1e-10)
