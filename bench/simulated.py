"""Random tables of many kinds, each with a fitted model. The shares are tuned on these alone."""

from __future__ import annotations

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge

import fairpool as fp

TARGET_RANGE = (-1.0, 1.0)


class Simulated(NamedTuple):
    model: Any
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def numbers(rng: np.random.Generator, groups: np.ndarray) -> np.ndarray:
    """Correlated and standardised. The groups' means differ, and a third are skewed."""
    count = round(log_uniform(rng, 2, 100))
    factors = rng.normal(size=(len(groups), count))
    factors += rng.normal(0, 0.4, (groups.max() + 1, count))[groups]
    strengths = np.arange(1, count + 1) ** -rng.uniform(0, 1.2)
    X = factors * strengths @ rng.normal(size=(count, count))
    X /= X.std(axis=0)
    X[:, ::3] = np.exp(0.7 * X[:, ::3])
    return (X - X.mean(axis=0)) / X.std(axis=0)


def indicators(rng: np.random.Generator, groups: np.ndarray) -> np.ndarray:
    """One category, with a tail of rare levels that each group favours in its own way."""
    count = round(log_uniform(rng, 2, 30))
    tastes = rng.normal(0, 0.7, (groups.max() + 1, count)) - 1.8 * np.log(1 + np.arange(count))
    levels = np.argmax(tastes[groups] + rng.gumbel(size=(len(groups), count)), axis=1)
    return np.eye(count)[levels]


def simulate(seed: int, classifies: bool) -> Simulated:
    """A majority, a large minority and three small groups, which follow slightly different laws."""
    rng = np.random.default_rng([seed, classifies])
    n_rows = log_uniform(rng, 2100, 20_000)
    sizes = [0.6 * n_rows, 0.25 * n_rows, *(log_uniform(rng, 200, n_rows / 10) for _ in range(3))]
    groups = np.repeat(np.arange(5), np.round(sizes).astype(int))
    columns = [numbers(rng, groups), *(indicators(rng, groups) for _ in range(rng.integers(4)))]
    X = np.hstack(columns + [np.eye(5)[groups]] * (seed % 5 == 4))

    shared = rng.standard_t(2, X.shape[1])  # a few features matter most
    coefs = shared * (1 + rng.uniform(0, 0.4) * rng.normal(size=(5, X.shape[1])))
    signal = np.sum(X * coefs[groups], axis=1)
    signal = (signal - signal.mean()) / signal.std() + rng.normal(0, 0.15, 5)[groups]
    if classifies:
        y = rng.random(len(X)) < expit(log_uniform(rng, 0.7, 2.5) * signal - rng.uniform(0, 1.5))
    else:
        noisy = log_uniform(rng, 0.3, 1.5) * signal + rng.standard_t(5, len(X))
        y = np.clip(log_uniform(rng, 0.2, 0.5) * noisy / noisy.std(), *TARGET_RANGE)
    return Simulated(fitted(seed % 4, X, y, groups, classifies), X, y, groups)


def fitted(kind: int, X: np.ndarray, y: np.ndarray, groups: np.ndarray, classifies: bool) -> Any:
    """scikit-learn's default in half of the tables; else fairpool's, or one in a tight ball."""
    loss = "logistic" if classifies else "squared"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # rare levels separate the classes, as in real tables
        if kind == 0:
            return fp.fit(X, y, groups, loss=loss)
        usual = (LogisticRegression() if classifies else Ridge()).fit(X, y)
        if kind != 2:
            return usual
        return fp.fit(X, y, groups, loss=loss, radius=float(f"{np.abs(usual.coef_).sum() / 2:.1g}"))
