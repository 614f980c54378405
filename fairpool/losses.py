"""The losses that train a model."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Floats
from ._inputs.settings import as_choice
from .metrics.base import Lipschitz
from .metrics.probabilities import LOG_LOSS
from .metrics.regression import SQUARED_ERROR


class Loss(NamedTuple):
    name: str
    metric: Lipschitz
    # From the groups' mean targets: a grid of constant scores that spans the best one.
    constant_scores: Callable[[Floats], Floats]
    # The risk of a constant score, from a group's mean and variance of the target.
    constant_risks: Callable[[Floats, Floats, Floats], Floats]

    @property
    def classifies(self) -> bool:
        return self.metric.classifies


def _spanning(scores: Floats) -> Floats:
    return np.asarray(scores.min() + np.arange(33) / 32 * (scores.max() - scores.min()))


def _spanning_log_odds(means: Floats) -> Floats:
    return _spanning(2 * np.arctanh(np.clip(means, -0.9999, 0.9999)))


def _constant_log_loss(score: Floats, mean: Floats, variance: Floats) -> Floats:
    return np.asarray(np.logaddexp(0, score) - score * (1 + mean) / 2)


def _constant_squared_error(score: Floats, mean: Floats, variance: Floats) -> Floats:
    return variance + (score - mean) ** 2


LOGISTIC = Loss("logistic", LOG_LOSS, _spanning_log_odds, _constant_log_loss)
SQUARED = Loss("squared", SQUARED_ERROR, _spanning, _constant_squared_error)
LOSSES = {loss.name: loss for loss in (LOGISTIC, SQUARED)}


def as_loss(name: Any) -> Loss:
    return LOSSES[as_choice(name, "loss", LOSSES)]
