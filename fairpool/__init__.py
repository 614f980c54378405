"""Train one linear model fairly across groups, and prove how good it is for each of them."""

from ._warnings import ConvergenceWarning, FairpoolWarning
from .malfare import PowerMean, power_mean
from .model import Model
from .restricted import RestrictedClass, Status, Suprema
from .training import fit
