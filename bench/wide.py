"""`certify` on wide tables, beside the quickest five-fold cross-validation of the same model."""

from __future__ import annotations

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.signal import lfilter
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import normalize
from workloads import side_by_side, timed

import fairpool as fp

GROUP_SHARES = (0.6, 0.25, 0.13, 0.02)
ENTRIES_PER_ROW = 30


def measurements(rng: np.random.Generator, n: int, d: int) -> np.ndarray:
    """Noise around ten common factors, as in an assay."""
    return rng.normal(size=(n, d)) + rng.normal(size=(n, 10)) @ rng.normal(0, 0.2, (10, d))


def words(rng: np.random.Generator, n: int, d: int) -> sparse.csr_array:
    """Whether each occurs, with frequencies that fall off as in Zipf's law."""
    frequencies = 1 / (10 + np.arange(d))
    columns = rng.choice(d, n * ENTRIES_PER_ROW, p=frequencies / frequencies.sum())
    places = np.arange(n).repeat(ENTRIES_PER_ROW).astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((np.ones(len(columns)), places), (n, d)).sign()


def weighted_words(rng: np.random.Generator, n: int, d: int) -> sparse.csr_array:
    """Rare words weigh more, and each row has length 1."""
    X = words(rng, n, d)
    X.data = np.log(n / X.sum(axis=0)[X.indices])
    return normalize(X)


def embeddings(rng: np.random.Generator, n: int, d: int) -> np.ndarray:
    """Rows of length 1, whose variances fall off as 1/rank along random axes."""
    axes = np.linalg.qr(rng.normal(size=(d, d)))[0] / np.sqrt(1 + np.arange(d))[:, None]
    return normalize(rng.standard_normal((n, d), np.float32) @ axes.astype(np.float32))


def spectra(rng: np.random.Generator, n: int, d: int) -> np.ndarray:
    """Each column is nearly its neighbour, which slows every method without a Hessian."""
    return lfilter([0.14], [1, -0.99], rng.normal(size=(n, d)), axis=1)


class Case(NamedTuple):
    name: str
    features: Callable[[np.random.Generator, int, int], Any]
    n_rows: int
    n_features: int
    settings: dict[str, float]
    solvers: tuple[str, ...]  # scikit-learn's others are several times slower there

    def table(self, seed: int = 0) -> tuple[Any, np.ndarray, np.ndarray]:
        """A twentieth of the features matter, and the groups' base rates differ."""
        rng, n, d = np.random.default_rng(seed), self.n_rows, self.n_features
        X = self.features(rng, n, d)
        groups = rng.permutation(np.arange(4).repeat([round(n * each) for each in GROUP_SHARES]))
        signal = X @ (rng.normal(size=d) * (rng.random(d) < 0.05)).astype(X.dtype)
        scores = 2 * (signal - signal.mean()) / signal.std() + rng.normal(0, 0.2, 4)[groups]
        return X, rng.random(n) < expit(scores), groups

    def models(self) -> list[LogisticRegression]:
        return [
            LogisticRegression(solver=solver, random_state=0, **self.settings)
            for solver in self.solvers
        ]


CASES = [
    Case("dense", measurements, 1000, 5000, {"C": 1e-4}, ("lbfgs", "newton-cg")),
    Case("sparse", weighted_words, 10_000, 5000, {}, ("lbfgs", "liblinear", "newton-cg")),
    Case("float32", embeddings, 100_000, 768, {}, ("lbfgs", "newton-cg")),
    Case("sparse lasso", words, 60_000, 40_000, {"C": 0.1, "l1_ratio": 1}, ("liblinear",)),
    Case("correlated", spectra, 20_000, 600, {}, ("lbfgs", "newton-cg", "newton-cholesky")),
]


def size_of(X: Any) -> int:
    parts = (X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,)
    return sum(part.nbytes for part in parts)


def compare(case: Case, seconds: float) -> dict:
    X, y, groups = case.table()
    _, fastest = min(
        (timed(lambda each=each: cross_val_score(each, X, y, cv=5), seconds)[0], k)
        for k, each in enumerate(case.models())
    )
    model = clone(case.models()[fastest]).fit(X, y)
    certify = partial(fp.certify, model, X, y, groups)
    cross_validate = partial(cross_val_score, model, X, y, cv=5)
    brier, (theirs, ours) = certify(), side_by_side(cross_validate, certify, seconds=8 * seconds)
    tracemalloc.start()
    error = fp.certify(model, X, y, groups, metric="error")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    brier_width, error_width = (each.upper - each.empirical for each in (brier, error))
    return {
        "case": f"{case.n_rows:,} × {case.n_features:,} {case.name}",
        "s": ours,
        "cross-validation s": theirs,
        "solver": model.solver,
        "ratio": theirs / ours,
        "peak / input": peak / size_of(X),
        "small groups' rows": " and ".join(f"{size:,}" for size in brier.sizes[2:]),
        "brier widths": " and ".join(f"{width:.3f}" for width in brier_width[2:]),
        "error widths": " and ".join(f"{width:.3f}" for width in error_width[2:]),
    }


def run(quick: bool) -> Iterator[dict]:
    for case in CASES:
        if quick:
            yield compare(case._replace(n_rows=500, n_features=700), 0.01)
        else:
            yield compare(case, 1.0)
