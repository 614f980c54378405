"""A few codes for "missing" must not hold an unpenalised classifier's coefficients near 0."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

import fairpool as fp

N_ROWS, EFFECTS = 1500, np.array([1.0, -0.8, 0.7, 0.5])
GROUPS = np.arange(N_ROWS) % 2
# The classes of the rows with a code in each column. The third column's opposes its effect.
CODED = [True, False, False]
COLUMNS = {
    "plain": lambda rng, X: (X, 0),
    "mostly zeros": lambda rng, X: (X * (rng.random(X.shape) < 0.05), 0),
    "years": lambda rng, X: (X, 2000),
}


def coded_table(kind, code):
    """With the least mean loss: the coded rows only fix the signs of their coefficients."""
    rng = np.random.default_rng(0)
    X, offset = COLUMNS[kind](rng, rng.normal(size=(N_ROWS, 4)))
    y = rng.logistic(size=N_ROWS) < X @ EFFECTS
    signed = (np.c_[X, np.ones(N_ROWS)] * np.where(y, 1, -1)[:, None])[len(CODED) :]

    def loss(point):
        margins = signed @ point
        return np.logaddexp(0, -margins).sum() / N_ROWS, -expit(-margins) @ signed / N_ROWS

    bounds = [(0, None) if each else (None, 0) for each in CODED] + [(None, None)] * 2
    least = minimize(loss, np.zeros(5), jac=True, bounds=bounds, tol=1e-14).fun
    X = X + offset
    for k, label in enumerate(CODED):
        X[k, k], y[k] = code, label
    return X, y, least


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("code", [999_999_999, 999_999_999_999, 1e20, 9.97e36])
@pytest.mark.parametrize("kind", COLUMNS)
def test_the_fit_reaches_the_optimum(kind, code, form):
    X, y, least = coded_table(kind, code)
    model = fp.fit(form(X), y, GROUPS, loss="logistic")
    losses = np.logaddexp(0, np.where(y, -1, 1) * model.decision_function(X))

    assert model.status is fp.Status.CONVERGED
    assert losses.mean() == pytest.approx(least, abs=model.tol)
    assert model.objective == pytest.approx(losses.mean(), abs=1e-9)
    np.testing.assert_allclose(model.risks, [losses[::2].mean(), losses[1::2].mean()])


@pytest.mark.parametrize("options", [{"malfare": fp.PowerMean(np.inf)}, {"fit_intercept": False}])
def test_the_size_of_a_code_changes_no_other_coefficient(options):
    models = [
        fp.fit(*coded_table("plain", code)[:2], GROUPS, loss="logistic", **options)
        for code in (99_999, 1e20)
    ]
    np.testing.assert_allclose(*(model.parameters for model in models), atol=0.005)
    assert models[1].coef[0] > 0.5


def test_a_code_in_rows_of_both_classes_does_hold_its_column():
    X, y, _ = coded_table("plain", 1e20)
    X[5, 0], y[5] = 1e20, False
    model = fp.fit(X, y, GROUPS, loss="logistic")
    assert abs(model.coef[0]) < 1e-19
    assert model.coef[1] < -0.4
