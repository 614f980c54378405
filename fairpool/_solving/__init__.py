"""Minimising a penalised malfare at any width: `prepare` the rows once, then `minimise` often."""

from .base import Design, Penalty, Solution
from .choice import prepare
from .packed import PackedDesign

__all__ = ["Design", "PackedDesign", "Penalty", "Solution", "prepare"]
