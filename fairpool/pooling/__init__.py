"""To pool or not: the shared model against one trained on each group alone."""

from .comparison import compare_pooling
from .result import PoolingReport

__all__ = ["PoolingReport", "compare_pooling"]
