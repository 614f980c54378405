"""A fitted linear model."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable
from typing import Any

import numpy as np

from ._arrays import Floats, Indices, Labels, linear_scores, logistic
from ._inputs.numeric import as_features, require_same_features
from ._stored import Stored
from .malfare import PowerMean
from .status import Status


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Model(Stored):
    """What `fit` returns: the score `X @ coef + intercept`, and how it was reached.

    `risks` holds the training loss of each of `groups`, and `objective` is their malfare. `gap`
    bounds how far that lies above the optimum. With `radius=None` no such bound exists: `gap`
    is then the Newton decrement, an estimate, and `gap_certified` is False. `status` says how
    the fit ended; it is None for a model stored by version 0.1.
    """

    coef: Floats
    intercept: float
    groups: Labels
    sizes: Indices
    risks: Floats
    objective: float
    gap: float
    loss: str
    malfare: PowerMean
    radius: float | None
    fit_intercept: bool
    tol: float
    classes: Labels | None  # the second is the one that a positive score predicts
    feature_names: tuple[Hashable, ...] | None
    status: Status | None

    @classmethod
    def _from_format_0(cls, values: dict[str, Any]) -> dict[str, Any]:
        return values | {"status": None}

    @property
    def gap_certified(self) -> bool:
        return self.radius is not None

    @property
    def parameters(self) -> Floats:
        """The point of the l1 ball: `coef`, and then the intercept if one was fitted."""
        return np.append(self.coef, self.intercept) if self.fit_intercept else self.coef

    def decision_function(self, X: Any) -> Floats:
        """The score of each row. It takes one thread, whatever the limits on them."""
        features = as_features(X, n_threads=1)
        require_same_features(features, len(self.coef), self.feature_names)
        return linear_scores(features.values, self.coef, self.intercept)

    def predict(self, X: Any) -> Labels:
        """The predicted class, in the labels of `y`, or the predicted target."""
        return self._predicted_at(self.decision_function(X))

    def _predicted_at(self, scores: Floats) -> Labels:
        return scores if self.classes is None else self.classes[(scores > 0).astype(np.intp)]

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes`, a row for each row of `X`."""
        if self.classes is None:
            raise ValueError("A model with loss='squared' has no probabilities. Use predict.")
        return logistic(np.outer(self.decision_function(X), [-1, 1]))

    def __repr__(self) -> str:
        trouble = f", status={self.status.name}" if self.status else ""
        return (
            f"Model(loss={self.loss!r}, malfare={self.malfare}, radius={self.radius}, "
            f"features={len(self.coef)}, groups={len(self.groups)}, "
            f"objective={self.objective:.6g}, gap={self.gap:.1e} "
            f"({'certified' if self.gap_certified else 'estimated'}){trouble})"
        )
