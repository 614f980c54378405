"""Folding a scikit-learn pipeline into a score on the raw table.

Only known steps will do: no check on the rows could show that a step stays additive off them.
"""

from .folding import fold_pipeline

__all__ = ["fold_pipeline"]
