"""A linear model and its training rows, checked against each other."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple

from .._arrays import Floats
from .._inputs.given import Triple
from .._inputs.labels import class_signs
from .._inputs.samples import Samples, as_samples
from ..predictors.base import LinearModel
from ..predictors.confirmation import confirm
from ..predictors.outputs import Outputs, outputs_of
from ..predictors.refusal import NeedsHeldOutRowsError
from .question import Question


class Subject(NamedTuple):
    linear: LinearModel
    samples: Samples  # a classifier's targets are 1 for the class that a positive score favours
    outputs: Outputs
    scores: Floats  # of each row, by `linear`
    is_logistic: bool  # whether its probabilities are the logistic function of its score

    @classmethod
    def checked(cls, model: Any, linear: LinearModel, rows: Triple, question: Question) -> Subject:
        classify, n_threads = question.would_classify(linear.classes), question.n_threads
        samples = as_samples(*rows, classify=classify, n_threads=n_threads, layout=linear.layout)
        if linear.classes is not None and samples.classes is not None:
            # An estimator may list its classes in another order than ours.
            targets = class_signs(samples.classes, linear.classes)[1] * samples.targets
            samples = dataclasses.replace(samples, targets=targets, classes=linear.classes)
        outputs = outputs_of(model, rows[0], samples.features)
        has_threshold = question.threshold is not None
        confirmed = confirm(linear, outputs, samples.features, samples.targets, has_threshold)
        return cls(linear, samples, outputs, *confirmed)

    def require_anchors(self) -> None:
        if len(self.samples.sizes) >= 2:
            return
        reason = (
            "The training rows hold only one group, and the anchored bound needs two or more: "
            "each is anchored by the others."
        )
        fit, is_fixed = self.linear.fit, self.linear.chosen_by is None
        if fit is not None and fit.radius is not None and fit.levels is None and is_fixed:
            reason += " For one group, certify has method='uniform'."
        raise NeedsHeldOutRowsError(reason)
