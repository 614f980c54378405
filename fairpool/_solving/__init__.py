"""Minimising a penalised malfare at any width: `prepare` the rows once, then `minimise` often."""

from .base import Design, Penalty, Solution
from .choice import is_wide, prepare
from .packed import PackedDesign

__all__ = ["Design", "PackedDesign", "Penalty", "Solution", "is_wide", "prepare"]
