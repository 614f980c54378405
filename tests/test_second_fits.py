"""Huge codes and nearly equal columns must not hold an unpenalised fit back."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression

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


def least_loss(loss, X, y):
    """By scikit-learn, on well-behaved columns."""
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    if loss == "squared":
        return np.mean((LinearRegression().fit(X, y).predict(X) - y) ** 2)
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(X, y)
    return np.logaddexp(0, np.where(y, -1, 1) * model.decision_function(X)).mean()


def overlapping_codes(X, y):
    X[0, :2], X[1, 1:3], y[:2] = 999_999_999, 999_999_999, (True, False)


def two_codes_in_a_binary_column(X, y):
    X[:, 0] = X[:, 0] > 0
    X[:2, 0], y[:2] = (999_999_999_999, 999_999_999_998), True


def zeros_for_missing_times(X, y):
    X[:, 0] = np.round(1e10 + 300 * X[:, 0])
    X[:2, 0], y[:2] = 0, False


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "spoil", [overlapping_codes, two_codes_in_a_binary_column, zeros_for_missing_times]
)
def test_coded_rows_that_agree_with_the_rest_cost_nothing(spoil, form):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N_ROWS, 3))
    y = rng.logistic(size=N_ROWS) < X @ [1.2, -0.8, 0.4]
    spoil(X, y)
    model = fp.fit(form(X), y, GROUPS, loss="logistic")
    least = least_loss("logistic", X[2:], y[2:]) * (1 - 2 / N_ROWS)
    assert model.objective == pytest.approx(least, abs=model.tol)


def start_and_end(rng):
    starts, signal = np.round(1.7e12 + 1e11 * rng.random(N_ROWS)), rng.normal(size=N_ROWS)
    lengths = np.round(1000 + 200 * signal)
    return np.c_[starts, starts + lengths], np.c_[starts, lengths], signal


def powers_of_a_year(rng):
    years, powers = rng.integers(2020, 2025, (N_ROWS, 1)), np.arange(1, 4)
    return 1.0 * years**powers, (years - 2022) ** powers, (years[:, 0] - 2022) ** 3 / 4


def rows_of_codes(rng):
    """Their effects are weak, which is no reason to drop them."""
    X = 1.0 * rng.integers(5, size=(N_ROWS, 4))
    signal = (X[:, 0] - X[:, 1]) / 20
    X[:30] = 2**31 - 1
    return X, np.c_[X[:, 0], X[:, 1:] - X[:, :1]], signal


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("loss", ["logistic", "squared"])
@pytest.mark.parametrize("make", [start_and_end, powers_of_a_year, rows_of_codes])
def test_a_faint_difference_between_columns_is_fitted(make, loss, form):
    rng = np.random.default_rng(0)
    X, same_span, signal = make(rng)
    y = signal + rng.logistic(size=N_ROWS)
    y = y > 0 if loss == "logistic" else y
    model = fp.fit(form(X), y, GROUPS, loss=loss)
    scores = model.decision_function(X)
    losses = (scores - y) ** 2 if loss == "squared" else np.logaddexp(0, (1 - 2 * y) * scores)

    assert model.status is fp.Status.CONVERGED
    assert losses.mean() == pytest.approx(least_loss(loss, same_span, y), rel=2 * model.tol)
    assert model.objective == pytest.approx(losses.mean(), rel=1e-7)


def test_the_rounding_of_shares_that_sum_to_1_is_not_magnified():
    rng = np.random.default_rng(0)
    X = rng.dirichlet(np.ones(4), N_ROWS)
    y = rng.logistic(size=N_ROWS) < 3 * X[:, 0] - 1
    model = fp.fit(X.round(8), y, GROUPS, loss="logistic")
    assert np.abs(model.coef).max() > 100  # so a second fit was tried
    np.testing.assert_allclose(*map(model.decision_function, (X, X.round(8))), atol=1e-3)


def test_an_entry_at_the_very_edge_of_being_huge_is_fitted():
    X, y = np.array([[0] * 7 + [0.57, 0.57, 1, 1, 5700]]).T, np.arange(12) % 2
    model = fp.fit(X, y, np.zeros(12), loss="logistic")
    assert model.objective < np.log(2)


@pytest.mark.parametrize("n_missing", [1, 20])
def test_end_times_of_0_do_not_hide_the_durations(n_missing):
    rng = np.random.default_rng(0)
    starts, lengths = np.round(1.7e9 + 1e8 * rng.random(N_ROWS)), rng.exponential(60, N_ROWS)
    y = rng.logistic(size=N_ROWS) < lengths / 60 - 1
    ends, y[:n_missing] = np.append(np.zeros(n_missing), (starts + lengths)[n_missing:]), False
    model = fp.fit(np.c_[starts, ends], y, GROUPS, loss="logistic")
    least = least_loss("logistic", np.c_[starts, lengths][n_missing:], y[n_missing:])

    assert model.status is fp.Status.CONVERGED
    assert model.objective == pytest.approx(least * (1 - n_missing / N_ROWS), abs=model.tol)
