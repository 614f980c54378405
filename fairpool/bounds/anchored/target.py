"""What the anchors predict, and the units in which the bounds see scores."""

from __future__ import annotations

from typing import NamedTuple

from ..._arrays import Floats
from ...losses import LOGISTIC, SQUARED, Loss
from ...metrics.base import Limits


class Target(NamedTuple):
    loss: Loss
    middle: float
    width: float
    usual_loss: float
    doubling: float  # the squared error's Hessian is twice the features' second moments
    usual_curvature: float  # of a row's loss in its score, without that doubling

    @classmethod
    def of(cls, target_range: Limits | None) -> Target:
        if target_range is None:
            return cls(LOGISTIC, 0.0, 1.0, 1.0, 1.0, 0.2)
        low, high = target_range
        return cls(SQUARED, (low + high) / 2, high - low, (high - low) ** 2 / 100, 2.0, 1.0)

    @property
    def usual_noise(self) -> float:
        """A target's deviation from its score, in the units of `in_units`. A classifier's is 1."""
        return float(self.usual_loss**0.5 / self.width)

    def in_units(self, values: Floats) -> Floats:
        """Scores or targets in units of the target's range; a classifier's stay as they are."""
        return values if self.loss.classifies else (values - self.middle) / self.width
