"""Train one linear model fairly across groups, and prove how good it is for each of them."""

from . import datasets
from ._warnings import ConvergenceWarning, FairpoolWarning
from .bounds.certificate import Certificate
from .bounds.theoretical import TheoreticalBound
from .certification import certify, empirical_class, theoretical_bound
from .malfare import PowerMean, power_mean
from .model import Model
from .pooling import PoolingReport, compare_pooling
from .restricted import RestrictedClass, Status, Suprema
from .training import fit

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
