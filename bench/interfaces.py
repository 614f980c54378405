"""Whole jobs, through each interface that users call."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder
from wide import Case, measurements, words
from workloads import (
    Workload,
    poster_workload,
    real_workloads,
    side_by_side,
    simulated_workload,
    timed,
)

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
        "compare_pooling": lambda: fp.compare_pooling(X, y, groups, loss=loss, radius=radius),
        "restricted": restricted if with_restricted else None,
    }
    times = {f"{name} ms": job and 1e3 * timed(job)[0] for name, job in jobs.items()}
    return {"case": workload.name} | times


def table_of_towns(n_rows: int, n_towns: int) -> pd.DataFrame:
    """A category of many levels, of which most are rare."""
    rng, shares = np.random.default_rng(0), 1 / (10 + np.arange(n_towns))
    towns, jobs = rng.choice(n_towns, n_rows, p=shares / shares.sum()), rng.choice(12, n_rows)
    scores = rng.normal(size=n_towns)[towns] + rng.normal(size=12)[jobs]
    table = pd.DataFrame({"town": towns, "job": jobs, "region": rng.choice(4, n_rows)})
    return table.map("no. {}".format).assign(repaid=scores > rng.logistic(size=n_rows))


def stopwatch(quick: bool):
    return partial(timed, most=1, rest=0) if quick else timed


def through(clock, case: str, X, y, groups, *steps) -> dict:
    """`fit` and `certify`, and then `certify` of scikit-learn's model behind `steps`."""
    seconds, model = clock(lambda: fp.fit(X, y, groups, loss="logistic", ridge=1))
    pipeline = make_pipeline(*steps, LogisticRegression(max_iter=1000)).fit(X, y)
    return {
        "case": case,
        "fit ms": 1e3 * seconds,
        "certify ms": 1e3 * clock(lambda: fp.certify(model, X, y, groups))[0],
        "certify, pipeline ms": 1e3 * clock(lambda: fp.certify(pipeline, X, y, groups))[0],
    }


def sparse(quick: bool) -> Iterator[dict]:
    n, d = (1_000, 600) if quick else (60_000, 5_000)
    clock = stopwatch(quick)
    X, y, groups = Case("words", words, n, d, {}, ()).table()
    yield through(clock, f"{n:,} × {d:,} sparse matrix", X, y, groups, MaxAbsScaler())
    frame = pd.DataFrame.sparse.from_spmatrix(X)
    yield through(clock, "the same as a sparse frame", frame, y, groups, MaxAbsScaler())
    table = table_of_towns(n, d)
    rows = table[["town", "job"]], table["repaid"], table["region"]
    yield through(clock, f"{n:,} rows, a category of {d:,} levels", *rows, OneHotEncoder())


def pooling(quick: bool) -> Iterator[dict]:
    """`compare_pooling` beside the fits that it needs: of all the groups and of each, six times."""
    n, d, g = (400, 20, 4) if quick else (4_000, 1_000, 40)
    X, y, _ = Case("measurements", measurements, n, d, {}, ()).table()
    groups, folds = np.arange(n) % g, np.arange(n) // g % 5
    subsets = [
        np.flatnonzero(kept & own)
        for kept in (folds != fold for fold in range(6))
        for own in (True, *(groups == group for group in range(g)))
    ]
    for penalty in ({"ridge": 100}, {"radius": 5}):
        options = {"loss": "logistic", **penalty}
        fits, ours = side_by_side(
            partial(fit_each, subsets, X, y, groups, **options),
            partial(fp.compare_pooling, X, y, groups, random_state=0, **options),
            seconds=0.1 if quick else 8,
        )
        case = f"{n:,} × {d:,} in {g} groups, with a {next(iter(penalty))}"
        yield {"case": case, "s": ours, "its fits s": fits, "ratio": fits / ours}


def fit_each(subsets: list[np.ndarray], X, y, groups, **options) -> None:
    for rows in subsets:
        fp.fit(X[rows], y[rows], groups[rows], **options)


def run(quick: bool) -> Iterator[dict]:
    yield calls(poster_workload(500), True)
    if not quick:
        yield from (calls(workload, True) for workload in real_workloads("compas", "adult"))
        yield calls(simulated_workload("logistic", 1_000_000, 50), False)
