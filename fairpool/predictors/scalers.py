"""The steps of a scikit-learn pipeline that fold into the coefficients."""

from __future__ import annotations

from typing import Any

import numpy as np

from .refusal import NeedsHeldOutRowsError

_AFFINE_SCALERS = ("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler")


def flattened(steps: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Without nesting, and without "passthrough"."""
    flat = []
    for name, step in steps:
        if hasattr(step, "steps"):
            flat += flattened(step.steps)
        elif not (step is None or isinstance(step, str)):
            flat.append((name, step))
    return flat


def affine_map(name: str, step: Any) -> tuple[Any, Any]:
    """`(factor, shift)` with `step.transform(X) == X * factor + shift` for every X.

    Only known scalers will do: no check on the rows could show that a step stays affine off them.
    """
    kind = type(step).__name__
    known = kind in _AFFINE_SCALERS and type(step).__module__.startswith("sklearn.")
    if not known or getattr(step, "clip", False):
        raise NeedsHeldOutRowsError(
            f"The pipeline's step {name!r} ({kind}) is not a per-feature affine scaler, so it "
            "cannot be folded into the coefficients."
        )
    if kind == "MinMaxScaler":
        return step.scale_, step.min_
    factor = 1.0 if step.scale_ is None else 1 / np.asarray(step.scale_, dtype=float)
    centre = step.mean_ if getattr(step, "with_mean", False) else getattr(step, "center_", None)
    return factor, 0.0 if centre is None else -centre * factor
