"""Train one linear model fairly across groups, and prove how good it is for each of them."""

import importlib
from typing import TYPE_CHECKING

from ._warnings import ConvergenceWarning, FairpoolWarning
from .malfare import PowerMean, power_mean
from .model import Model
from .restricted import RestrictedClass, Suprema
from .scorecard import Scorecard
from .status import Status
from .training import fit

# These load on first use, which keeps the import within a few milliseconds of NumPy's.
_HOMES = {
    "Audit": ".auditing.result",
    "Certificate": ".bounds.certificate",
    "Contrast": ".auditing.contrast",
    "PoolingReport": ".pooling",
    "TheoreticalBound": ".bounds.theoretical",
    "audit": ".auditing.job",
    "certify": ".certification",
    "compare_pooling": ".pooling",
    "empirical_class": ".certification",
    "hold_out": ".auditing.splitting",
    "load": ".loading",
    "theoretical_bound": ".certification",
}

if TYPE_CHECKING:
    from . import datasets
    from .auditing.contrast import Contrast
    from .auditing.job import audit
    from .auditing.result import Audit
    from .auditing.splitting import hold_out
    from .bounds.certificate import Certificate
    from .bounds.theoretical import TheoreticalBound
    from .certification import certify, empirical_class, theoretical_bound
    from .loading import load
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
    "Audit",
    "Certificate",
    "Contrast",
    "ConvergenceWarning",
    "FairpoolWarning",
    "Model",
    "PoolingReport",
    "PowerMean",
    "RestrictedClass",
    "Scorecard",
    "Status",
    "Suprema",
    "TheoreticalBound",
    "audit",
    "certify",
    "compare_pooling",
    "datasets",
    "empirical_class",
    "fit",
    "hold_out",
    "load",
    "power_mean",
    "theoretical_bound",
]
