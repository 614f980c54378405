"""What a model's own methods say about some rows."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Floats, Labels, logistic
from .._inputs.numeric import Features, as_numbers
from .._inputs.tables import read_table
from .._predictor import Predictor
from .._runtime import serial_blas
from ..scorecard import Scorecard
from .base import is_from
from .glms import glm_classes, refuse_offset, require_fitted_columns
from .pipelines.steps import SCALERS

# scikit-learn widens a whole float32 matrix to meet float64 coefficients. So many entries at a time
# take little memory, and a call's fixed cost is still small beside them.
ENTRIES_PER_CALL = 2**20


class Outputs:
    """Each method runs at most once. Any that might overwrite the rows is given a copy."""

    def __init__(self, model: Any, X: Any) -> None:
        if not hasattr(model, "predict"):
            raise TypeError(
                f"model must have a predict method, and this {type(model).__name__} has none. "
                "To audit a column of predictions, leave model out and pass the column as X."
            )
        self.model, self._X = model, X

    @property
    def name(self) -> str:
        return type(self.model).__name__

    @property
    def prediction_name(self) -> str:
        return f"The prediction of this {self.name}"

    @property
    def classes(self) -> Labels | None:
        classes = getattr(self.model, "classes_", None)
        return None if classes is None else np.asarray(classes)

    @property
    def has_probabilities(self) -> bool:
        return hasattr(self.model, "predict_proba")

    @property
    def has_scores(self) -> bool:
        return hasattr(self.model, "decision_function")

    @cached_property
    def predicted(self) -> Any:
        return self._call("predict")

    @cached_property
    def probabilities(self) -> Floats:
        """A column for each class."""
        return np.asarray(self._call("predict_proba"))

    @cached_property
    def scores(self) -> Floats:
        return np.asarray(self._call("decision_function"))

    def _call(self, method: str) -> Any:
        model, X = (self.model, self._X) if self._scales_singles else self._last_step_and_input
        call = getattr(model, method)
        if not (self._scales_singles or _only_reads(model)):
            return call(copy.deepcopy(X))
        with serial_blas:  # one product gains less than its idle threads would then cost ours
            if not isinstance(X, np.ndarray) or X.size <= ENTRIES_PER_CALL:
                return call(X)
            n_calls = min(len(X), 1 + X.size // ENTRIES_PER_CALL)
            return np.concatenate([call(rows) for rows in np.array_split(X, n_calls)])

    @property
    def _scales_singles(self) -> bool:
        """Whether it only scales a float32 array for a linear model, which needs no whole copy."""
        is_single = isinstance(self._X, np.ndarray) and self._X.dtype == np.float32
        if not (is_single and is_from("sklearn", self.model, "Pipeline")):
            return False
        *transforms, last = (step for _, step in self.model.steps)
        scales = all(is_from("sklearn", step, *SCALERS) and step.copy for step in transforms)
        return scales and _only_reads(last)

    @cached_property
    def _last_step_and_input(self) -> tuple[Any, Any]:
        """A pipeline's transforms cost far more than a linear last step, so they run only once."""
        if not is_from("sklearn", self.model, "Pipeline"):
            return self.model, self._X
        *transforms, last = (step for _, step in self.model.steps)
        X = copy.deepcopy(self._X)
        for step in transforms:
            X = X if isinstance(step, str | None) else step.transform(X)
        return last, X


class _OwnOutputs(Outputs):
    """Our own model changes nothing, and one reading of the rows gives all that it says."""

    model: Predictor

    @property
    def classes(self) -> Labels | None:
        return self.model.classes

    @property
    def has_probabilities(self) -> bool:
        return self.model.classes is not None

    @cached_property
    def predicted(self) -> Any:
        return self.model._predicted_at(self.scores)

    @cached_property
    def probabilities(self) -> Floats:
        return logistic(np.outer(self.scores, [-1, 1]))

    @cached_property
    def scores(self) -> Floats:
        features = self._X
        if not isinstance(features, Features):
            features = read_table(features, self.model._layout, n_threads=1)
        scores = self.model._scores_of(features)
        if isinstance(self.model, Scorecard):
            self.model._require_listed_levels(features)
        return scores


class _BinomialOutputs(Outputs):
    """Of a model whose `predict` gives the second class's probability."""

    def __init__(self, model: Any, X: Any, classes: Labels) -> None:
        super().__init__(model, X)
        self._classes = classes

    @property
    def classes(self) -> Labels:
        return self._classes

    @property
    def has_probabilities(self) -> bool:
        return True

    @cached_property
    def predicted(self) -> Any:
        return self._classes[(self.probabilities[:, 1] > 0.5).astype(np.intp)]

    @cached_property
    def probabilities(self) -> Floats:
        second = as_numbers(self._call("predict"), self.prediction_name)
        return np.column_stack([1 - second, second])


def _only_reads(model: Any) -> bool:
    """Whether it is known to take each row by itself, and to leave it as it is."""
    is_linear = type(model).__module__.startswith("sklearn.linear_model.")
    return (is_linear and hasattr(model, "coef_")) or is_from("fairpool", model)


def _last_step(model: Any) -> Any:
    """The estimator whose `predict` a pipeline or a search passes on."""
    if hasattr(model, "best_estimator_"):
        return _last_step(model.best_estimator_)
    return _last_step(model.steps[-1][1]) if hasattr(model, "steps") else model


def outputs_of(model: Any, X: Any, checked: Features | None = None) -> Outputs:
    """`checked` is `X` in the model's layout, where it has been read already."""
    if isinstance(model, Predictor):
        return _OwnOutputs(model, X if checked is None else checked)
    refuse_offset(_last_step(model))
    require_fitted_columns(model, X)
    classes = glm_classes(_last_step(model))
    return Outputs(model, X) if classes is None else _BinomialOutputs(model, X, classes)
