"""A proof from the training rows, beside five-fold cross-validation by scikit-learn.

The peer only predicts each row out of fold. It gets the solver and the number of BLAS threads that
are fastest for the case. Its ridge keeps every solver well posed on collinear columns.
"""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from oracles.tables import Table
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict
from threadpoolctl import ThreadpoolController
from workloads import Workload, real_workloads, side_by_side, simulated, simulated_workload, timed

import fairpool as fp

SOLVERS = {
    "logistic": {
        name: LogisticRegression(solver=name, max_iter=1000)
        for name in ("lbfgs", "liblinear", "newton-cg", "newton-cholesky")
    },
    "squared": {
        "LinearRegression": LinearRegression(),
        **{name: Ridge(solver=name) for name in ("cholesky", "lsqr", "sparse_cg")},
    },
}
FINALISTS = 2  # the solvers that are fastest at one fit go on to a whole cross-validation


def fastest_cross_validation(table: Table) -> tuple[Callable[[], None], str]:
    solvers, folds = SOLVERS[table.loss], KFold(5, shuffle=True, random_state=0)
    method = "predict_proba" if table.loss == "logistic" else "predict"
    libraries = ThreadpoolController()

    def one_fit(name: str) -> float:
        return timed(partial(solvers[name].fit, table.X, table.y), 0.02, rest=0)[0]

    def cross_validate(name: str, threads: int | None) -> None:
        with libraries.limit(limits=threads):
            cross_val_predict(solvers[name], table.X, table.y, cv=folds, method=method)

    finalists = itertools.product(sorted(solvers, key=one_fit)[:FINALISTS], (None, 1))
    best = min(finalists, key=lambda each: timed(partial(cross_validate, *each), 0.1, rest=0)[0])
    return partial(cross_validate, *best), best[0]


def checked_certify(model: Any, table: Table) -> Callable[[], fp.Certificate]:
    work = partial(fp.certify, model, *table[:3], target_range=table.target_range)
    found = work()
    assert found.proved
    assert np.all((found.lower <= found.empirical) & (found.empirical <= found.upper))
    return work


def compare(workload: Workload, seconds: float) -> dict:
    table = workload.load()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # rare levels separate the classes, and small groups too
        cross_validate, solver = fastest_cross_validation(table)
        theirs = SOLVERS[table.loss][solver].fit(table.X, table.y)
        jobs = {
            "certify its model": checked_certify(theirs, table),
            "certify fairpool's": checked_certify(fp.fit(*table[:3], loss=table.loss), table),
            "audit its model": partial(
                fp.audit, theirs, train=table[:3], target_range=table.target_range
            ),
        }
        peer, *times = side_by_side(cross_validate, *jobs.values(), seconds=seconds)
    row = {"case": workload.name, "solver": solver, "cross-validation ms": 1e3 * peer}
    for name, own in zip(jobs, times, strict=True):
        row |= {f"{name}, ms": 1e3 * own, f"{name}, ratio": peer / own}
    return row


def even_groups(loss: str, n: int, d: int, g: int) -> Workload:
    def load() -> Table:
        return simulated(loss, n, d)._replace(groups=np.arange(n) % g)

    return Workload(f"{loss}, {n:,} × {d}, {g} equal groups", load)


def run(quick: bool) -> Iterator[dict]:
    workloads = [simulated_workload(loss, 1000, 15) for loss in SOLVERS]
    if not quick:
        for (n, d), loss in itertools.product([(10_000, 50), (5_000, 250), (300_000, 15)], SOLVERS):
            workloads.append(simulated_workload(loss, n, d))
        workloads += real_workloads("communities", "compas", "law_gpa", "adult")
        for loss in SOLVERS:
            workloads += [
                simulated_workload(loss, 50_000, 15, 500),
                even_groups(loss, 50_000, 15, 500),
            ]
    return (compare(workload, 0.1 if quick else 8) for workload in workloads)
