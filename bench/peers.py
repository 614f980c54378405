"""What people would use instead, each set up as well as we know how."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.optimize
from oracles.convex import Case
from scipy import sparse
from scipy.special import expit


class Slsqp:
    """SciPy's SLSQP on the split `β = β⁺ - β⁻`, with analytic gradients.

    Each point is evaluated once, through Gram matrices for the squared loss. Minimax is posed as
    one smooth constraint a group.
    """

    def __init__(self, case: Case) -> None:
        self.case, self.d = case, case.X.shape[1]
        self.parts = [(case.X[case.groups == j], case.y[case.groups == j]) for j in case.labels]
        if case.loss == "squared":
            self.grams = np.array([X.T @ X / len(y) for X, y in self.parts])
            self.moments = np.array([X.T @ y / len(y) for X, y in self.parts])
            self.squares = np.array([y @ y / len(y) for _, y in self.parts])
        else:
            self.signed = [np.asfortranarray(-y[:, None] * X) for X, y in self.parts]
        self.cached: tuple[bytes, tuple[np.ndarray, np.ndarray]] | None = None

    def risks(self, coef: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.case.loss == "squared":
            halves = self.grams @ coef - self.moments
            return (halves - self.moments) @ coef + self.squares, 2 * halves
        values, gradients = [], []
        for signed in self.signed:
            z = signed @ coef
            values.append((np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))).mean())
            gradients.append(expit(z) @ signed / len(z))
        return np.array(values), np.array(gradients)

    def pieces(self, split: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Smooth functions whose maximum is the malfare, and their gradients in the split."""
        key, d, case = split.tobytes(), self.d, self.case
        if self.cached is None or self.cached[0] != key:
            values, gradients = self.risks(split[:d] - split[d : 2 * d])
            values = values + case.shifts
            if case.p < np.inf:
                clamped = np.maximum(values, 0)
                mean = (case.weights @ clamped**case.p) ** (1 / case.p)
                slopes = case.weights * (values > 0) * (clamped / max(mean, 1e-300)) ** (case.p - 1)
                values, gradients = np.array([mean]), (slopes @ gradients)[None]
            self.cached = key, (values, np.hstack([gradients, -gradients]))
        return self.cached[1]

    def run(self, objective: Callable, start: np.ndarray, constraint: dict | None, ftol: float):
        in_ball = -(np.arange(len(start)) < 2 * self.d).astype(float)
        ball = {"type": "ineq", "fun": lambda x: self.case.radius + in_ball @ x}
        point = scipy.optimize.minimize(
            objective,
            start,
            jac=True,
            method="SLSQP",
            bounds=[(0, None)] * len(start),
            constraints=[ball | {"jac": lambda x: in_ball}, *([constraint] if constraint else [])],
            options={"ftol": ftol, "maxiter": 1000},
        ).x
        return point[: self.d] - point[self.d : 2 * self.d]

    def supremum(self, direction: np.ndarray, start: np.ndarray) -> np.ndarray:
        cost = np.concatenate([-direction, direction]) / np.abs(direction).max()
        constraint = {
            "type": "ineq",
            "fun": lambda x: self.case.threshold - self.pieces(x)[0],
            "jac": lambda x: -self.pieces(x)[1],
        }
        split = np.maximum(np.concatenate([start, -start]), 0)
        return self.run(lambda x: (cost @ x, cost), split, constraint, 1e-6)

    def fit(self, ftol: float) -> np.ndarray:
        if self.case.p < np.inf:
            return self.run(
                lambda x: tuple(part[0] for part in self.pieces(x)),
                np.zeros(2 * self.d),
                None,
                ftol,
            )
        level = np.append(np.zeros(2 * self.d), 1.0)
        ones = np.ones((len(self.parts), 1))
        constraint = {
            "type": "ineq",
            "fun": lambda x: x[-1] - self.pieces(x)[0],
            "jac": lambda x: np.hstack([-self.pieces(x)[1], ones]),
        }
        return self.run(lambda x: (x[-1], level), level, constraint, ftol)


Fitter = Callable[[np.ndarray, np.ndarray, float], np.ndarray]


def _fitter(make: Callable[[float, int], object]) -> Fitter:
    def fit(X: np.ndarray, y: np.ndarray, tol: float) -> np.ndarray:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            estimator = make(tol, len(y)).fit(X, y)
        coef = np.ravel(estimator.coef_)
        return np.append(coef, estimator.intercept_) if estimator.fit_intercept else coef

    return fit


def pooled_fitters(loss: str, penalty: float) -> dict[str, Fitter]:
    """Minimisers of the mean loss plus `penalty·‖β‖₁`, as functions of `(X, y, tol)`.

    Unpenalised ones fit an intercept. Penalised ones take it as a column, as fairpool's ball does.
    """
    from glum import GeneralizedLinearRegressor as Glum
    from skglm import Lasso as SkglmLasso
    from skglm import SparseLogisticRegression
    from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge

    logistic, common = loss == "logistic", {"fit_intercept": penalty == 0}
    alpha = penalty if logistic else penalty / 2
    family = "binomial" if logistic else "normal"
    makers = {
        "glum": lambda tol, n: Glum(
            family=family, alpha=alpha, l1_ratio=1, gradient_tol=tol, **common
        )
    }
    if penalty and logistic:
        makers["skglm"] = lambda tol, n: SparseLogisticRegression(alpha, tol=tol, **common)
        makers["scikit-learn liblinear"] = lambda tol, n: LogisticRegression(
            C=1 / (alpha * n), l1_ratio=1, solver="liblinear", tol=tol, **common
        )
    elif penalty:
        makers["skglm"] = lambda tol, n: SkglmLasso(alpha, tol=tol, **common)
        for name, gram in (("Lasso", False), ("Lasso, Gram", True)):
            makers[f"scikit-learn {name}"] = lambda tol, n, gram=gram: Lasso(
                alpha, precompute=gram, tol=tol, **common
            )
    elif logistic:
        # A negligible ridge keeps Newton's method from giving up on collinear columns.
        for solver in ("lbfgs", "newton-cholesky"):
            makers[f"scikit-learn {solver}"] = lambda tol, n, solver=solver: LogisticRegression(
                C=1e6, solver=solver, tol=tol, max_iter=300
            )
    else:
        makers["scikit-learn lstsq"] = lambda tol, n: LinearRegression()
        makers["scikit-learn Ridge"] = lambda tol, n: Ridge(1e-8, solver="cholesky")
        for solver in ("lsqr", "sparse_cg"):
            makers[f"scikit-learn Ridge {solver}"] = lambda tol, n, solver=solver: Ridge(
                1e-8, solver=solver, tol=tol
            )
    return {name: _fitter(make) for name, make in makers.items()}


def wide_lasso_fitters(penalty: float, X, y: np.ndarray) -> dict[str, Callable]:
    """Minimisers of the mean log loss plus `penalty·‖β‖₁`, as functions of `tol`.

    Each gets the table in the layout that it prefers, free of charge.
    """
    import celer
    from skglm import SparseLogisticRegression
    from sklearn.linear_model import LogisticRegression

    by_column = sparse.csc_matrix(X) if sparse.issparse(X) else np.asfortranarray(X)
    C, signs = 1 / (penalty * len(y)), 2.0 * y - 1
    skglm = _fitter(lambda tol, n: SparseLogisticRegression(penalty, tol=tol, fit_intercept=False))
    celers = _fitter(lambda tol, n: celer.LogisticRegression(C=C, tol=tol))
    liblinear = _fitter(
        lambda tol, n: LogisticRegression(
            C=C, l1_ratio=1, solver="liblinear", tol=tol, fit_intercept=False
        )
    )
    skglm(by_column[:, :20], signs, 1e-8)  # its looser runs may not compile all of it
    return {
        "skglm": partial(skglm, by_column, signs),
        "celer": partial(celers, by_column, signs),
        "scikit-learn liblinear": partial(liblinear, X, y),
    }


def wide_ridge_fitters(X, y: np.ndarray) -> dict[str, Callable]:
    """Minimisers of the summed log loss plus `‖β‖²/2`, as functions of `tol`."""
    from sklearn.linear_model import LogisticRegression

    def fitter(**settings: object) -> Callable:
        make = partial(LogisticRegression, fit_intercept=False, max_iter=1000, **settings)
        return partial(_fitter(lambda tol, n: make(tol=tol)), X, y)

    fitters = {f"scikit-learn {name}": fitter(solver=name) for name in ("lbfgs", "newton-cg")}
    if sparse.issparse(X):  # liblinear would copy a dense table into twice its size
        fitters["scikit-learn liblinear"] = fitter(solver="liblinear")
        fitters["scikit-learn liblinear, dual"] = fitter(solver="liblinear", dual=True)
    elif X.shape[1] < len(y):
        fitters["scikit-learn newton-cholesky"] = fitter(solver="newton-cholesky")
    return fitters
