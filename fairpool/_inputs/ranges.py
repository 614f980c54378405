"""The limits that a user declares for features and targets, checked against the rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from .samples import Samples
from .settings import as_interval, as_positive


def declared_feature_bound(samples: Samples, feature_bound: Any) -> float:
    if feature_bound is None:
        raise ValueError(
            "This bound needs feature_bound: a limit on |x| for every feature, known before the "
            "rows were seen. Reading it off the sample would void the guarantee."
        )
    bound = as_positive(feature_bound, "feature_bound")
    features = samples.features
    beyond = features.summary.largest > bound
    if beyond.any():
        column = int(beyond.argmax())
        row = int((np.abs(features.values[:, column]) > bound).argmax())
        raise ValueError(
            f"{features.column_name(column)} has {float(features.values[row, column])} in row "
            f"{row}, beyond feature_bound={bound:g}. Declare a larger bound, or clip the feature."
        )
    return bound


def declared_target_range(samples: Samples, target_range: Any) -> tuple[float, float] | None:
    """None for a classifier."""
    if samples.classes is not None:
        if target_range is not None:
            raise ValueError("target_range is for regression, and this is a classifier. Remove it.")
        return None
    if target_range is None:
        raise ValueError(
            "Regression needs target_range=(low, high): limits on y known before the rows were "
            "seen. Reading them off the sample would void the guarantee."
        )
    low, high = as_interval(target_range, "target_range")
    outside = (samples.targets < low) | (samples.targets > high)
    if outside.any():
        row = int(outside.argmax())
        raise ValueError(
            f"y has {float(samples.targets[row])} in row {row}, outside "
            f"target_range=({low:g}, {high:g}). Declare a wider range, or clip the target."
        )
    return low, high
