"""The losses that train a model and the metrics that judge one, as functions of the score."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Floats
from ._inputs.settings import as_choice


def logistic(scores: Floats) -> Floats:
    odds = np.exp(-np.abs(scores))
    return np.asarray(np.where(scores > 0, 1.0, odds) / (1 + odds))


class Extent(NamedTuple):
    """A metric's range, and its Lipschitz constant in the score, on a class of models."""

    low: float
    high: float
    lipschitz: float

    @property
    def width(self) -> float:
        return self.high - self.low


class Metric(NamedTuple):
    name: str
    title: str
    classifies: bool
    # From scores and targets; a classifier's targets are -1 and 1.
    of_rows: Callable[[Floats, Floats], Floats]
    # From bounds on |score| and |target|.
    extent: Callable[[float, float], Extent]


def _log_loss_extent(score_bound: float, target_bound: float) -> Extent:
    low = math.log1p(math.exp(-score_bound))
    return Extent(low, low + score_bound, 1 / (1 + math.exp(-score_bound)))


def _squared_error_extent(score_bound: float, target_bound: float) -> Extent:
    return Extent(0, (score_bound + target_bound) ** 2, 2 * (score_bound + target_bound))


LOG_LOSS = Metric(
    "log_loss", "log loss", True, lambda u, y: np.logaddexp(0, -y * u), _log_loss_extent
)
BRIER = Metric(
    "brier",
    "Brier score",
    True,
    lambda u, y: logistic(-y * u) ** 2,
    lambda *_: Extent(0, 1, 8 / 27),
)
ERROR = Metric(
    "error",
    "error rate",
    True,
    lambda u, y: ((u > 0) != (y > 0)).astype(float),
    lambda *_: Extent(0, 1, math.inf),
)
SQUARED_ERROR = Metric(
    "squared_error", "squared error", False, lambda u, y: (u - y) ** 2, _squared_error_extent
)
METRICS = {metric.name: metric for metric in (LOG_LOSS, BRIER, ERROR, SQUARED_ERROR)}


def choose_from(offered: Iterable[Metric], name: Any, argument: str) -> Metric:
    """The metric of that name, or the first for None."""
    by_name = {metric.name: metric for metric in offered}
    return by_name[next(iter(by_name)) if name is None else as_choice(name, argument, by_name)]


class Loss(NamedTuple):
    name: str
    metric: Metric
    # From the groups' mean targets: a grid of constant scores that spans the best one.
    constant_scores: Callable[[Floats], Floats]
    # The risk of a constant score, from a group's mean and variance of the target.
    constant_risks: Callable[[Floats, Floats, Floats], Floats]

    @property
    def classifies(self) -> bool:
        return self.metric.classifies


def _spanning(scores: Floats) -> Floats:
    return np.asarray(scores.min() + np.arange(33) / 32 * (scores.max() - scores.min()))


LOSSES = {
    "logistic": Loss(
        "logistic",
        LOG_LOSS,
        lambda means: _spanning(2 * np.arctanh(np.clip(means, -0.9999, 0.9999))),
        lambda score, mean, variance: np.logaddexp(0, score) - score * (1 + mean) / 2,
    ),
    "squared": Loss(
        "squared",
        SQUARED_ERROR,
        _spanning,
        lambda score, mean, variance: variance + (score - mean) ** 2,
    ),
}


def as_loss(name: Any) -> Loss:
    return LOSSES[as_choice(name, "loss", LOSSES)]
