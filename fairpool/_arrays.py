"""Array types, and the one function of arrays that every layer uses."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.floating[Any]]"
Indices: TypeAlias = "NDArray[np.intp]"
Flags: TypeAlias = "NDArray[np.bool_]"
Labels: TypeAlias = "NDArray[Any]"


def logistic(scores: Floats) -> Floats:
    odds = np.exp(-np.abs(scores))
    return np.asarray(np.where(scores > 0, 1.0, odds) / (1 + odds))
