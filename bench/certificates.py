"""A proof from the training rows, beside five-fold cross-validation by scikit-learn.

The peer only predicts each row out of fold. It gets the solver and the number of BLAS threads that
are fastest for the case. Its ridge keeps every solver well posed on collinear columns.
"""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from oracles.tables import Table
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict
from threadpoolctl import threadpool_limits
from workloads import Workload, real_workloads, simulated, simulated_workload, timed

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


def fastest_cross_validation(table: Table) -> tuple[float, str]:
    solvers, folds = SOLVERS[table.loss], KFold(5, shuffle=True, random_state=0)
    method = "predict_proba" if table.loss == "logistic" else "predict"

    def one_fit(name: str) -> float:
        return timed(partial(solvers[name].fit, table.X, table.y), 0.02, rest=0)[0]

    found = []
    for name, threads in itertools.product(sorted(solvers, key=one_fit)[:FINALISTS], (None, 1)):
        work = partial(cross_val_predict, solvers[name], table.X, table.y, cv=folds, method=method)
        with threadpool_limits(threads):
            found.append((timed(work, 0.1, rest=0)[0], name))
    return min(found)


def certify_seconds(model: Any, table: Table) -> float:
    seconds, found = timed(
        lambda: fp.certify(model, *table[:3], target_range=table.target_range), 0.25
    )
    assert found.proved
    assert np.all((found.lower <= found.empirical) & (found.empirical <= found.upper))
    return seconds


def compare(workload: Workload) -> dict:
    table = workload.load()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # rare levels separate the classes, and small groups too
        peer, solver = fastest_cross_validation(table)
        theirs = SOLVERS[table.loss][solver].fit(table.X, table.y)
        ours = fp.fit(*table[:3], loss=table.loss)
        audit = partial(fp.audit, theirs, train=table[:3], target_range=table.target_range)
        times = {
            "certify its model": certify_seconds(theirs, table),
            "certify fairpool's": certify_seconds(ours, table),
            "audit its model": timed(audit, 0.25, rest=0)[0],
        }
    row = {"case": workload.name, "solver": solver, "cross-validation ms": 1e3 * peer}
    for name, seconds in times.items():
        row |= {f"{name}, ms": 1e3 * seconds, f"{name}, ratio": peer / seconds}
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
    return map(compare, workloads)
