"""Whole jobs, through each interface that users call."""

from __future__ import annotations

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from workloads import Workload, poster_workload, real_workloads, simulated_workload, timed

import fairpool as fp
from fairpool.sklearn import MalfareClassifier


def calls(workload: Workload, with_restricted: bool) -> dict:
    X, y, groups, loss, radius, _ = workload.load()
    model = fp.fit(X, y, groups, loss=loss, radius=radius)
    # As get_dummies leaves it: indicators are boolean.
    binary = {k: bool for k in range(X.shape[1]) if np.isin(X[:, k], (0, 1)).all()}
    frame, labels, names = (
        pd.DataFrame(X).astype(binary),
        pd.Series(y),
        pd.Series(groups).astype(str),
    )
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky")

    def cross_validate() -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            cross_val_score(peer, X, y, cv=5)

    def restricted() -> None:
        result = fp.certify(
            model, X, y, groups, method="restricted", feature_bound=1, random_state=0
        )
        assert result.converged.all()

    jobs = {
        "fit": lambda: fp.fit(X, y, groups, loss=loss, radius=radius),
        "fit, frame": lambda: fp.fit(frame, labels, names, loss=loss, radius=radius),
        "estimator": lambda: MalfareClassifier(radius=radius).fit(X, y, sensitive_features=groups),
        "certify": lambda: fp.certify(model, X, y, groups),
        "certify, frame": lambda: fp.certify(model, frame, labels, names),
        "scikit-learn 5-fold CV": cross_validate,
        "compare_pooling": lambda: fp.compare_pooling(X, y, groups, loss=loss, radius=radius),
        "restricted": restricted if with_restricted else None,
    }
    times = {f"{name} ms": job and 1e3 * timed(job)[0] for name, job in jobs.items()}
    return {"case": workload.name} | times


def run(quick: bool) -> Iterator[dict]:
    yield calls(poster_workload(500), True)
    if not quick:
        yield from (calls(workload, True) for workload in real_workloads("compas", "adult"))
        yield calls(simulated_workload("logistic", 1_000_000, 50), False)
