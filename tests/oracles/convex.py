"""The problems restated in NumPy and CVXPY, sharing no code with fairpool."""

from __future__ import annotations

import dataclasses
import warnings

import cvxpy as cp
import numpy as np

import fairpool as fp


@dataclasses.dataclass
class Case:
    """A restricted class. Groups are 0, 1, ..., and logistic targets are -1 and 1."""

    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    loss: str
    p: float
    weights: np.ndarray
    radius: float
    shifts: np.ndarray
    threshold: float = np.inf

    @property
    def labels(self) -> range:
        return range(len(self.weights))

    @property
    def malfare(self) -> fp.PowerMean:
        return fp.PowerMean(self.p, dict(enumerate(self.weights)))

    def restricted_class(self, n_threads: int | None = None) -> fp.RestrictedClass:
        return fp.RestrictedClass(
            self.X,
            self.y,
            self.groups,
            loss=self.loss,
            malfare=self.malfare,
            radius=self.radius,
            threshold=self.threshold,
            shifts=dict(enumerate(self.shifts)),
            n_threads=n_threads,
        )

    def risks(self, coef: np.ndarray) -> np.ndarray:
        """In extended precision, so that its rounding cannot be mistaken for fairpool's."""
        scores = self.X.astype(np.longdouble) @ coef
        logistic = self.loss == "logistic"
        losses = np.logaddexp(0, -self.y * scores) if logistic else (scores - self.y) ** 2
        return np.array([losses[self.groups == j].mean() for j in self.labels])

    def value(self, coef: np.ndarray) -> float:
        risks = np.maximum(self.risks(coef) + self.shifts, 0)
        top = risks.max()
        if top == 0 or self.p == np.inf:
            return float(top)
        return float(top * (self.weights @ (risks / top) ** self.p) ** (1 / self.p))

    def holds(self, coef: np.ndarray) -> bool:
        return np.abs(coef).sum() <= self.radius and self.value(coef) <= self.threshold

    def into_ball(self, coef: np.ndarray) -> np.ndarray:
        norm, limit = np.abs(coef).sum(), self.radius * (1 - 1e-14)
        return coef * (limit / norm) if norm > limit else coef

    def pull_inside(self, coef: np.ndarray, centre: np.ndarray) -> np.ndarray:
        """A feasible point between a solver's answer and a feasible centre."""
        coef = self.into_ball(coef)
        for pull in (0, *np.geomspace(1e-12, 0.5, 40)):
            if self.holds(point := coef + pull * (centre - coef)):
                return point
        return centre

    def expression(self, coef: cp.Variable) -> cp.Expression:
        risks = []
        for j, shift in enumerate(self.shifts):
            X, y = self.X[self.groups == j], self.y[self.groups == j]
            if self.loss == "logistic":
                risk = cp.sum(cp.logistic(-(y[:, None] * X) @ coef)) / len(y)
            else:  # the triangular factor has the same norms and far fewer rows
                factor = np.linalg.qr(np.column_stack([X, y]) / np.sqrt(len(y)), mode="r")
                risk = cp.sum_squares(factor[:, :-1] @ coef - factor[:, -1])
            risks.append(cp.pos(risk + shift))
        stacked = cp.hstack(risks)
        if self.p == np.inf:
            return cp.max(stacked)
        if self.p == 1:
            return self.weights @ stacked
        return cp.pnorm(cp.multiply(self.weights ** (1 / self.p), stacked), self.p, max_denom=10**6)


def solve(problem: cp.Problem, coef: cp.Variable, tolerance: float | None) -> np.ndarray | None:
    """The solver's point, or None where it fails."""
    names = ("tol_gap_abs", "tol_gap_rel", "tol_feas") if tolerance else ()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            problem.solve(solver=cp.CLARABEL, max_threads=1, **dict.fromkeys(names, tolerance))
    except cp.SolverError:
        return None
    return coef.value


class ConicSupremum:
    """CVXPY with Clarabel, compiled once with the direction as a parameter."""

    def __init__(self, case: Case, tolerance: float | None = 1e-10) -> None:
        self.tolerance = tolerance
        self.coef, self.direction = cp.Variable(case.X.shape[1]), cp.Parameter(case.X.shape[1])
        self.problem = cp.Problem(
            cp.Maximize(self.direction @ self.coef),
            [cp.norm1(self.coef) <= case.radius, case.expression(self.coef) <= case.threshold],
        )

    def __call__(self, direction: np.ndarray) -> np.ndarray | None:
        self.direction.value = direction / np.abs(direction).max()
        return solve(self.problem, self.coef, self.tolerance)


def conic_minimiser(case: Case) -> np.ndarray | None:
    coef = cp.Variable(case.X.shape[1])
    ball = [cp.norm1(coef) <= case.radius] if case.radius < np.inf else []
    point = solve(cp.Problem(cp.Minimize(case.expression(coef)), ball), coef, 1e-10)
    return None if point is None else case.into_ball(point)
