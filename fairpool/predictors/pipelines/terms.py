"""A column inside a pipeline, as a function of one raw column, its `source`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from ..._inputs.categories import Level
from ..._score import Lookup


class Raw(NamedTuple):
    """Not yet read as either a number or a category."""

    source: int
    fills: dict[Level, Level]  # what imputers have put in place of what


class Affine(NamedTuple):
    source: int
    slope: float
    shift: float
    missing: float  # its value where the number is missing; NaN until an imputer fills it

    def scaled(self, factor: float, shift: float = 0.0) -> Affine:
        moved = factor * self.shift + shift, factor * self.missing + shift
        return Affine(self.source, factor * self.slope, *moved)

    def filled(self, value: float) -> Affine:
        return self._replace(missing=value) if math.isnan(self.missing) else self


class ByLevel(NamedTuple):
    """An encoder's output, or an indicator that the raw value is missing."""

    source: int
    lookup: Lookup

    def mapped(self, function: Callable[[float], float]) -> ByLevel:
        known = {level: function(value) for level, value in self.lookup.known.items()}
        return ByLevel(self.source, Lookup(known, function(self.lookup.unknown)))

    def scaled(self, factor: float, shift: float = 0.0) -> ByLevel:
        return self.mapped(lambda value: factor * value + shift)

    def filled(self, value: float) -> ByLevel:
        return self.mapped(lambda own: value if math.isnan(own) else own)


Numeric: TypeAlias = Affine | ByLevel
Term: TypeAlias = Raw | Numeric


class NotFoldableError(Exception):
    """Its argument says what a step does, as in "clips its input"."""
