"""The methods that fairpool's own models share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ._arrays import Floats, Labels, logistic
from ._inputs.categories import require_same_kind
from ._inputs.numeric import Features, Layout
from ._inputs.tables import read_table
from ._score import LinearScore


class Predictor(ABC):
    classes: Labels | None  # the second is the one that a positive score predicts

    @property
    @abstractmethod
    def _layout(self) -> Layout: ...

    @property
    @abstractmethod
    def _score(self) -> LinearScore: ...

    def decision_function(self, X: Any) -> Floats:
        """The score of each row. It takes one thread, whatever the limits on them."""
        return self._scores_of(read_table(X, self._layout, n_threads=1))

    def _scores_of(self, features: Features) -> Floats:
        layout, score = self._layout, self._score
        columns = zip(layout.categories, features.categories, score.lookups, strict=True)
        for position, category, lookup in columns:
            require_same_kind(category.levels, list(lookup.known), layout.name_of(position))
        return score.of_table(features)

    def predict(self, X: Any) -> Labels:
        """The predicted class, in the labels of `y`, or the predicted target."""
        return self._predicted_at(self.decision_function(X))

    def _predicted_at(self, scores: Floats) -> Labels:
        return scores if self.classes is None else self.classes[(scores > 0).astype(np.intp)]

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes`, a row for each row of `X`."""
        if self.classes is None:
            raise ValueError(
                "A regression, as with loss='squared', has no probabilities. Use predict."
            )
        return logistic(np.outer(self.decision_function(X), [-1, 1]))
