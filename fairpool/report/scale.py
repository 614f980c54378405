"""How one quantity's numbers read on a page: as percentages, or to a few digits."""

from __future__ import annotations

import decimal
import math
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from .cells import NO_VALUE, ROUNDINGS

SIGNIFICANT_DIGITS = 3  # of the largest value
MOST_DIGITS = 9  # on either side of the point, before an exponent is clearer


class Scale(NamedTuple):
    layout: str  # a format specification

    @classmethod
    def suiting(cls, values: Floats) -> Scale:
        largest = float(np.abs(values[np.isfinite(values)]).max(initial=0)) or 1.0
        exponent = math.floor(math.log10(largest))
        if abs(exponent) >= MOST_DIGITS:
            return cls(f".{SIGNIFICANT_DIGITS - 1}e")
        return cls(f",.{max(0, SIGNIFICANT_DIGITS - 1 - exponent)}f")

    def text(self, value: float, outwards: int = 0) -> str:
        """`outwards` is 1 for an upper end and -1 for a lower one."""
        if not math.isfinite(value):
            return NO_VALUE if math.isnan(value) else "no limit"
        with decimal.localcontext() as context:
            context.rounding = ROUNDINGS[outwards]
            text = format(decimal.Decimal(str(value)), self.layout)
        return text.removeprefix("-") if set(text) <= set("-0.%") else text.replace("-", "−")

    def span(self, lower: float, upper: float) -> str:
        return f"{self.text(lower, -1)} to {self.text(upper, 1)}"

    def gap(self, lower: float, upper: float, points: str = "points") -> str:
        """A difference of percentages is in points."""
        span = self.span(lower, upper)
        return f"{span.replace('%', '')} {points}" if self == PERCENT else span

    def tick(self, value: float) -> str:
        text = f"{100 * value:.6g}%" if self == PERCENT else f"{value:,.6g}"
        return text.replace("-", "−")


PERCENT = Scale(".1%")
