"""Certificates from Adult's raw frame, beside those from a matrix that was encoded by hand.

The matrix has an indicator for every level, the missing one too. "time ratio" leaves out the
time to make it, and "with encoding" counts that.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from oracles import tables
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from workloads import timed

import fairpool as fp

SECONDS = 3  # for each time, which is the best of as many runs as fit


def usual_pipeline():
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    categories = make_pipeline(
        SimpleImputer(strategy="most_frequent"),
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=categories
    )
    return make_pipeline(columns, LogisticRegression(max_iter=1000))


def indicator_matrix(X: pd.DataFrame) -> np.ndarray:
    dummies = pd.get_dummies(X, dummy_na=True, dtype=float)
    return dummies.loc[:, dummies.any()].to_numpy()


def compared(
    raw: Callable[[], fp.Certificate],
    by_hand: Callable[[], fp.Certificate],
    encoding_seconds: float,
) -> dict:
    (raw_seconds, ours), (hand_seconds, theirs) = timed(raw, SECONDS), timed(by_hand, SECONDS)
    np.testing.assert_allclose(ours.empirical, theirs.empirical, atol=1e-3)
    ratios = (ours.upper - ours.lower) / (theirs.upper - theirs.lower)
    return {
        "least width ratio": ratios.min(),
        "most width ratio": ratios.max(),
        "seconds": raw_seconds,
        "time ratio": raw_seconds / hand_seconds,
        "with encoding": raw_seconds / (hand_seconds + encoding_seconds),
    }


def routes(X: pd.DataFrame, y: pd.Series, groups: pd.Series, metric: str) -> Iterator[dict]:
    def certify(model, rows):
        return fp.certify(model, rows, y, groups, metric=metric)

    def fit_and_certify(rows):
        return certify(fp.fit(rows, y, groups, loss="logistic", ridge=1), rows)

    seconds, matrix = timed(lambda: indicator_matrix(X))
    found = compared(lambda: fit_and_certify(X), lambda: fit_and_certify(matrix), seconds)
    yield {"route": "fit and certify", **found}

    pipeline = usual_pipeline().fit(X, y)
    seconds, prepared = timed(lambda: pipeline[:-1].transform(X))
    found = compared(lambda: certify(pipeline, X), lambda: certify(pipeline[-1], prepared), seconds)
    yield {"route": "certify a pipeline", **found}


def main() -> None:
    layout, frame = tables.LAYOUTS["adult"], pd.read_csv(tables.path_of("adult"))
    X = frame.drop(columns=[layout.target, *layout.dropped])
    rows = [
        {"race is a feature": layout.group in features, "metric": metric, **route}
        for features in (X, X.drop(columns=layout.group))
        for metric in ("brier", "error")
        for route in routes(features, frame[layout.target], frame[layout.group], metric)
    ]
    print(pd.DataFrame(rows).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
