"""A linear model and its training rows, checked against each other."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple

from .._inputs.given import Triple
from .._inputs.labels import class_signs
from .._inputs.samples import Samples, as_samples
from ..predictors.base import LinearModel
from ..predictors.confirmation import confirm
from ..predictors.outputs import Outputs, outputs_of
from ..predictors.refusal import NeedsHeldOutRowsError


class Subject(NamedTuple):
    linear: LinearModel
    samples: Samples  # a classifier's targets are 1 for the class that a positive score favours
    outputs: Outputs
    is_logistic: bool  # whether its probabilities are the logistic function of its score

    @classmethod
    def checked(
        cls,
        model: Any,
        linear: LinearModel,
        rows: Triple,
        classify: bool,
        n_threads: int | None,
    ) -> Subject:
        samples = as_samples(*rows, classify=classify, n_threads=n_threads, layout=linear.layout)
        if linear.classes is not None and samples.classes is not None:
            # An estimator may list its classes in another order than ours.
            targets = class_signs(samples.classes, linear.classes)[1] * samples.targets
            samples = dataclasses.replace(samples, targets=targets, classes=linear.classes)
        outputs = outputs_of(model, rows[0], samples.features)
        is_logistic = confirm(linear, outputs, samples.features, samples.targets)
        return cls(linear, samples, outputs, is_logistic)

    def require_anchors(self, threshold: float | None) -> None:
        """Refuse what the anchored bound cannot take."""
        if len(self.samples.sizes) < 2:
            fit, is_fixed = self.linear.fit, self.linear.chosen_by is None
            has_ball = (
                fit is not None and fit.radius is not None and is_fixed and fit.levels is None
            )
            raise NeedsHeldOutRowsError(
                "The training rows hold only one group, and the anchored bound needs two or more: "
                "each is anchored by the others."
                + " For one group, certify has method='uniform'."
                * has_ball
            )
        if threshold is not None and self.outputs.has_probabilities and not self.is_logistic:
            raise NeedsHeldOutRowsError(
                f"The probabilities of this {self.outputs.name} are not the logistic function of "
                "its score, so a threshold on them is not known to be one on that score."
            )
