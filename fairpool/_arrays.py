"""Array types, and the two functions of arrays that every layer uses."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.floating[Any]]"
Indices: TypeAlias = "NDArray[np.intp]"
Flags: TypeAlias = "NDArray[np.bool_]"
Labels: TypeAlias = "NDArray[Any]"


def linear_scores(X: Floats, coef: Floats, intercept: float = 0.0) -> Floats:
    """Unlike BLAS, einsum starts no threads."""
    return np.asarray(np.einsum("ij,j->i", X, coef) + intercept)


def logistic(scores: Floats) -> Floats:
    odds = np.exp(-np.abs(scores))
    return np.asarray(np.where(scores > 0, 1.0, odds) / (1 + odds))
