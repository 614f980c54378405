"""The limits that a user declares for features and targets, checked against the rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._arrays import Floats
from .._matrices import column_of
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
        values = column_of(features.values, column)
        row = int((np.abs(values) > bound).argmax())
        raise ValueError(
            f"{features.column_name(column)} has {float(values[row])} in row "
            f"{row}, beyond feature_bound={bound:g}. Declare a bound that no value could pass, "
            "or clip the feature to this one."
        )
    return bound


def declared_target_range(samples: Samples, target_range: Any) -> tuple[float, float] | None:
    """None for a classifier."""
    require_task(samples.classes is not None, target_range)
    if target_range is None:
        return None
    limits = as_interval(target_range, "target_range")
    require_within(samples.targets, limits)
    return limits


def require_task(classifies: bool, target_range: Any) -> None:
    if classifies and target_range is not None:
        raise ValueError("target_range is for regression, and this is a classifier. Remove it.")
    if not classifies and target_range is None:
        raise ValueError(
            "Regression needs target_range=(low, high): limits on y known before the rows were "
            "seen. Reading them off the sample would void the guarantee."
        )


def require_within(targets: Floats, target_range: tuple[float, float]) -> None:
    low, high = target_range
    outside = (targets < low) | (targets > high)
    if outside.any():
        row = int(outside.argmax())
        raise ValueError(
            f"y has {float(targets[row])} in row {row}, outside target_range=({low:g}, {high:g}). "
            "Declare limits that no value of y could pass, or clip the target to these."
        )
