"""Minimising a penalised malfare at any width: `prepare` the rows once, then `minimise` often."""

from .base import Design, Penalty, Solution
from .choice import FEWEST_WIDE_FEATURES, is_thin, prepare
from .packed import PackedDesign
from .quadratic import Quadratic

__all__ = [
    "FEWEST_WIDE_FEATURES",
    "Design",
    "PackedDesign",
    "Penalty",
    "Quadratic",
    "Solution",
    "is_thin",
    "prepare",
]
