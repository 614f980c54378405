"""Array types, the linear score, and a base for results that cannot be changed."""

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


class ReadOnlyArrays:
    """Makes the arrays of a frozen object read-only, also after unpickling."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()
