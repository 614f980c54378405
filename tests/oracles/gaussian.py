"""Groups with standard normal features, on which any linear model's true risk is known."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(80)
WEIGHTS = WEIGHTS / WEIGHTS.sum()


class World(NamedTuple):
    """Group `k` has the score `x·coefs[k] + intercept`, with logistic or standard normal noise."""

    loss: str
    sizes: tuple[int, ...]
    coefs: np.ndarray
    intercept: float = 0.0

    def sample(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        groups = np.repeat(np.arange(len(self.sizes)), self.sizes)
        X = rng.normal(size=(len(groups), self.coefs.shape[1]))
        scores = (X * self.coefs[groups]).sum(axis=1) + self.intercept
        if self.loss == "logistic":
            return X, scores + rng.logistic(size=len(X)) > 0, groups
        return X, scores + rng.normal(size=len(X)), groups

    def true_risk(self, group: int, coef: np.ndarray, intercept: float, metric: str) -> float:
        truth = self.coefs[group]
        if metric == "squared_error":
            return float(1 + np.sum((coef - truth) ** 2) + (intercept - self.intercept) ** 2)
        # Given the true score, the model's is normal.
        length = np.linalg.norm(truth)
        along = coef @ truth / length
        across = np.sqrt(max(coef @ coef - along**2, 1e-30))
        chances, centres = expit(self.intercept + length * NODES), intercept + along * NODES
        if metric == "error":
            decided = ndtr(centres / across)
            return float(WEIGHTS @ (chances * (1 - decided) + (1 - chances) * decided))
        predicted = expit(centres[:, None] + across * NODES)
        misses = (predicted - chances[:, None]) ** 2 @ WEIGHTS
        return float(WEIGHTS @ (chances * (1 - chances) + misses))
