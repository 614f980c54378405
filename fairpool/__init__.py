"""Train one linear model fairly across groups, and prove how good it is for each of them."""

import importlib
from typing import TYPE_CHECKING

from ._warnings import ConvergenceWarning, FairpoolWarning
from .malfare import PowerMean, power_mean
from .model import Model
from .restricted import RestrictedClass, Status, Suprema
from .training import fit

# These load on first use, which keeps the import within a few milliseconds of NumPy's.
_HOMES = {
    "Certificate": ".bounds.certificate",
    "PoolingReport": ".pooling",
    "TheoreticalBound": ".bounds.theoretical",
    "certify": ".certification",
    "compare_pooling": ".pooling",
    "empirical_class": ".certification",
    "theoretical_bound": ".certification",
}

if TYPE_CHECKING:
    from . import datasets
    from .bounds.certificate import Certificate
    from .bounds.theoretical import TheoreticalBound
    from .certification import certify, empirical_class, theoretical_bound
    from .pooling import PoolingReport, compare_pooling
else:

    def __getattr__(name: str) -> object:
        if name == "datasets":
            return importlib.import_module(".datasets", __name__)
        if name in _HOMES:
            return getattr(importlib.import_module(_HOMES[name], __name__), name)
        raise AttributeError(f"module 'fairpool' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Certificate",
    "ConvergenceWarning",
    "FairpoolWarning",
    "Model",
    "PoolingReport",
    "PowerMean",
    "RestrictedClass",
    "Status",
    "Suprema",
    "TheoreticalBound",
    "certify",
    "compare_pooling",
    "datasets",
    "empirical_class",
    "fit",
    "power_mean",
    "theoretical_bound",
]
