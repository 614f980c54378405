"""An l2 penalty that needs no scaling."""

from __future__ import annotations

import numpy as np

from .._arrays import Floats
from .._inputs.numeric import Summary
from .._inputs.samples import Samples
from ..losses import Loss

# Without a penalty, a level whose few rows share a class has no finite coefficient.
RIDGE_FOR_CATEGORIES = 1.0


def squared_units(samples: Samples, summary: Summary) -> Floats:
    """Each column's variance, or its squared span if it has two values, as an indicator does.

    A rare indicator has so little variance that a penalty in those units would not hold it.
    """
    variances = samples.variances(summary)
    # Only a column with no value between its ends reaches this variance.
    most = (summary.high - summary.mean) * (summary.mean - summary.low)
    return np.where(variances >= most * (1 - 1e-9), (summary.high - summary.low) ** 2, variances)


def ridge_curvatures(ridge: float, loss: Loss, samples: Samples, summary: Summary) -> Floats:
    """The penalty's second derivative in each coefficient.

    `ridge` is scikit-learn's `1/C` for the logistic loss, and its `alpha` for the squared.
    """
    strength = ridge * (1 if loss.classifies else 2) / len(samples.order)
    return strength * squared_units(samples, summary)
