"""Metrics of a regression's residuals, each capped where a residual is the target's whole range."""

from __future__ import annotations

import numpy as np

from .._arrays import Floats
from .base import Extent, Limits, Lipschitz, Smooth
from .majorants import Majorant, Plan, at_odds

USUAL_CAP = 0.01


def _width(target_range: Limits | None) -> float:
    assert target_range is not None
    return float(target_range[1] - target_range[0])


class SquaredError(Smooth, Lipschitz):
    name, title = "squared_error", "squared error"
    classifies, reads, is_loss = False, "scores", True

    def of_rows(self, predicted: Floats, outcomes: Floats) -> Floats:
        return (predicted - outcomes) ** 2

    def limits(self, target_range: Limits | None) -> Limits:
        return 0.0, _width(target_range) ** 2

    def extent(self, score_bound: float, target_bound: float) -> Extent:
        return Extent(0, (score_bound + target_bound) ** 2, 2 * (score_bound + target_bound))

    def plan(self, complement: bool) -> Plan:
        if complement:
            wide = Majorant("squared_error_complement", 1.04, 0.04)
            narrow = Majorant("squared_error_complement", 1.002, 0.002)
            return Plan(at_odds(wide, narrow, 8), 91, 0.00071, 1, USUAL_CAP)
        wide, narrow = Majorant("squared_error", 1.5, 0.04), Majorant("squared_error", 1.1, 0.0006)
        return Plan(at_odds(wide, narrow, 8), 370, 0.0014, 1, USUAL_CAP)


class AbsoluteError(Smooth):
    name, title = "absolute_error", "absolute error"
    classifies, reads, is_loss = False, "scores", True

    def of_rows(self, predicted: Floats, outcomes: Floats) -> Floats:
        return np.abs(predicted - outcomes)

    def limits(self, target_range: Limits | None) -> Limits:
        return 0.0, _width(target_range)

    def plan(self, complement: bool) -> Plan:
        if complement:
            wide = Majorant("absolute_error_complement", 1.226, 0.04)
            narrow = Majorant("absolute_error_complement", 1.0505, 0.002)
            return Plan(at_odds(wide, narrow, 0.12), 45, 0.00013, 1, USUAL_CAP)
        wide = Majorant("absolute_error", 1.402, 0.04)
        narrow = Majorant("absolute_error", 1.1005, 0.0025)
        return Plan(at_odds(wide, narrow, 0.25), 130, 0.00025, 1, USUAL_CAP)


class ResidualBias(Smooth):
    name, title = "bias", "mean of prediction minus target"
    classifies, reads = False, "scores"

    def of_rows(self, predicted: Floats, outcomes: Floats) -> Floats:
        return predicted - outcomes

    def limits(self, target_range: Limits | None) -> Limits:
        return -_width(target_range), _width(target_range)

    def plan(self, complement: bool) -> Plan:
        formula = "residual_bias_complement" if complement else "residual_bias"
        wide, narrow = Majorant(formula, 1.201, 0.04), Majorant(formula, 1.0503, 0.0025)
        return Plan(at_odds(wide, narrow, 8), 92, 0.0014, 1, USUAL_CAP)


SQUARED_ERROR = SquaredError()
METRICS = (SQUARED_ERROR, AbsoluteError(), ResidualBias())
