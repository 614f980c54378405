"""An affine function of the features."""

from __future__ import annotations

from typing import NamedTuple

from .._arrays import Floats, linear_scores


class LinearScore(NamedTuple):
    """`X @ coef + intercept` on the raw features."""

    coef: Floats
    intercept: float

    def of(self, X: Floats) -> Floats:
        return linear_scores(X, self.coef, self.intercept)

    def less(self, amount: float) -> LinearScore:
        return LinearScore(self.coef, self.intercept - amount)

    def negated(self) -> LinearScore:
        return LinearScore(-self.coef, -self.intercept)
