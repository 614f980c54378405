"""The columns' scales, against NumPy and scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from fairpool._core import scales

FORMS = [np.asarray, np.asfortranarray, np.float32, sparse.csr_array]
RARE, INDICATOR, SHARE, CONSTANT = range(4)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 11)).astype(np.float32).astype(float)
    X[:, RARE] *= rng.random(300) < 0.1
    X[:, INDICATOR], X[:, SHARE], X[:, CONSTANT] = X[:, 4] > 1, np.arange(300) % 3 / 2, 7
    rows = rng.permutation(300)[:250]
    return X, rows, (X[rows].min(axis=0), X[rows].max(axis=0), X[rows].mean(axis=0))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("skips_indicators", [False, True])
def test_standard_scaling(kernels, table, form, skips_indicators):
    X, rows, summary = table
    scaler = StandardScaler().fit(X[rows])
    expected = np.array([scaler.mean_, scaler.scale_])
    if skips_indicators:
        expected[:, INDICATOR] = 0, 1
    found = scales.standard_scaling(form(X), rows, summary, len(rows), skips_indicators)
    np.testing.assert_allclose(found, expected)
    found = scales.standard_scaling(
        form(X), rows[:20], summary, len(rows), skips_indicators, scaler.var_
    )
    np.testing.assert_allclose(found, expected)
    np.testing.assert_allclose(scales.column_variances(form(X), rows, summary), scaler.var_)


@pytest.mark.parametrize("form", FORMS)
def test_usual_scaling(kernels, table, form):
    X, rows, summary = table
    centre, scale = scales.usual_scaling(form(X), rows, summary)
    np.testing.assert_array_equal(centre, summary[2])
    np.testing.assert_allclose(scale[4:], 2 * X[rows, 4:].std(axis=0), rtol=2e-3)
    assert scale[INDICATOR] == pytest.approx(1 - centre[INDICATOR])
    assert scale[CONSTANT] == 1


@pytest.mark.parametrize("n_rows", [1, 2, 3, 40, 300])
def test_middles_and_distances(table, n_rows):
    X = table[0][:n_rows]
    found = scales.middles_and_distances(np.sort(X, axis=0), 0.9)
    for column, (middle, distance) in zip(X.T, found.T, strict=True):
        assert middle == np.quantile(column, 0.5, method="higher")
        off = np.abs(column - middle)[column != middle]
        assert distance == (np.quantile(off, 0.9, method="lower") if len(off) > 1 else np.inf)


@pytest.mark.parametrize("n_rows", [3, 12, 40, 300])
def test_every_column_with_a_wild_entry_is_doubtful(n_rows):
    rng = np.random.default_rng(n_rows)
    X = np.round(rng.normal(size=(n_rows, 3000)) * 3) * (
        rng.random((n_rows, 3000)) < rng.random(3000)
    )
    X[0] *= np.geomspace(1, 300, 3000)
    low, high = X.min(axis=0), X.max(axis=0)
    middle, usual = scales.middles_and_distances(np.sort(X, axis=0), 0.9)
    wild = np.flatnonzero(np.maximum(high - middle, middle - low) > 20 * usual)
    doubtful = scales.find_doubtful(X, (low, high, X.mean(axis=0)), 0.1, 20)
    assert len(wild) > 0
    assert set(wild) <= set(doubtful)
    assert len(doubtful) < 3000 or n_rows == 3
