"""The poster's two simulated experiments, with their true risks. Groups are 1, 2 and 3."""

from __future__ import annotations

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Floats, Indices, Labels, logistic
from ._inputs.labels import group_index
from ._inputs.limits import MAX_ROWS
from ._inputs.settings import Seed, as_choice, as_count, as_generator
from ._matrices import product
from .metrics import choose_from
from .metrics.probabilities import BRIER, LOG_LOSS
from .metrics.rates import ERROR
from .predictors.linear import read_linear

GROUPS = (1, 2, 3)


class Dataset(NamedTuple):
    X: Floats
    y: Labels
    groups: Indices


class _Experiment:
    """Features uniform on `[-1, 1]^d`, and a row of `coefs` for each group."""

    loss: str
    radius: float
    shares: tuple[float, ...]
    coefs: tuple[tuple[float, ...], ...]
    feature_bound = 1.0
    target_range: tuple[float, float] | None = None

    def sizes(self, n_rows: int) -> Indices:
        """Each group's share of the rows, and at least one."""
        small = [max(1, round(share * n_rows)) for share in self.shares[1:]]
        return np.array([n_rows - sum(small), *small])

    def sample(self, n_rows: int = 10_000, random_state: Seed = None) -> Dataset:
        rng, sizes = as_generator(random_state), self.sizes(as_count(n_rows, "n_rows", 4, MAX_ROWS))
        parts = [self.sample_group(*part, rng) for part in zip(GROUPS, sizes, strict=True)]
        X, y = map(np.concatenate, zip(*parts, strict=True))
        return Dataset(X, y, np.repeat(GROUPS, sizes))

    def sample_group(
        self, group: int, n_rows: int, random_state: Seed = None
    ) -> tuple[Floats, Labels]:
        rng, coef = as_generator(random_state), self._coef(group)
        X = rng.uniform(-1, 1, (n_rows, len(coef)))
        return X, self._targets(product(X, coef), rng)

    def _coef(self, group: int) -> Floats:
        return np.array(self.coefs[group_index(np.array(GROUPS), group)])

    def _targets(self, scores: Floats, rng: np.random.Generator) -> Labels:
        raise NotImplementedError


class LogisticExperiment(_Experiment):
    """15 features, radius 15, no intercept, and `P(y = 1) = logistic(x·β + noise)`.

    The poster does not give the noise: here it is normal with standard deviation 0.1.
    """

    loss = "logistic"
    radius = 15.0
    shares = (0.75, 0.20, 0.05)
    coefs = ((0.3,) * 15, (0.1,) * 15, (0.2,) * 15)
    noise = 0.1

    def _targets(self, scores: Floats, rng: np.random.Generator) -> Labels:
        chance = logistic(scores + self.noise * rng.standard_normal(len(scores)))
        return np.where(rng.random(len(scores)) < chance, 1, -1)

    @classmethod
    @functools.cache
    def _nodes(cls) -> tuple[Floats, Floats]:
        """Quasi-random features, and each group's chance of the class 1 at each."""
        from scipy.stats.qmc import Sobol

        X = 2 * Sobol(len(cls.coefs[0]), seed=0).random_base2(16) - 1
        scores = np.einsum("ij,gj->gi", X, cls.coefs)
        nodes, weights = np.polynomial.hermite_e.hermegauss(5)
        chances = [logistic(scores + cls.noise * node) for node in nodes]
        return X, np.average(chances, axis=0, weights=weights)

    def true_risks(self, model: Any, metric: str = "log_loss") -> Floats:
        """Each group's "log_loss", "brier" or "error", integrated over 65,536 Sobol points."""
        of_rows = choose_from((LOG_LOSS, BRIER, ERROR), metric, "metric").of_scores
        (X, chances), linear = self._nodes(), read_linear(model)
        score = linear.score.less(linear.cut) if metric == ERROR.name else linear.score
        scores, ones = score.of(X), np.ones(len(X))
        risks = chances * of_rows(scores, ones) + (1 - chances) * of_rows(scores, -ones)
        return np.asarray(risks.mean(axis=1))


class RegressionExperiment(_Experiment):
    """Two features, radius 1, no intercept, and `y = x·β + noise`, uniform on `[-1, 1]`.

    The poster gives no sizes or coefficients: these are our choice.
    """

    loss = "squared"
    radius = 1.0
    shares = (0.65, 0.30, 0.05)
    coefs = ((0.3, 0.3), (-0.1, 0.1), (0.3, 0.0))
    target_range = (-1.6, 1.6)

    def _targets(self, scores: Floats, rng: np.random.Generator) -> Labels:
        return scores + rng.uniform(-1, 1, len(scores))

    def true_risks(self, model: Any, metric: str = "squared_error") -> Floats:
        """Each group's squared error, in closed form."""
        as_choice(metric, "metric", ("squared_error",))
        score = read_linear(model).score
        distances = np.sum((np.array(self.coefs) - score.coef) ** 2, axis=1)
        return np.asarray((distances + 1) / 3 + score.intercept**2)

    def population(self, group: int) -> tuple[Floats, Floats]:
        """Eight rows with the group's moments: their squared error is its true risk, exactly."""
        nodes = np.array(list(itertools.product((-1, 1), repeat=3))) / np.sqrt(3)
        return nodes[:, :2], nodes[:, :2] @ self._coef(group) + nodes[:, 2]
