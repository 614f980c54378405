"""What both solvers are asked, and what they answer."""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

from .._arrays import Floats


class Penalty(NamedTuple):
    """`ridge·coef²/2 + lasso·|coef|` beside the malfare, and a limit on the l1 norm.

    The vectors have an entry for each parameter. A lasso needs `p = 1`, and no radius.
    """

    ridge: Floats | None = None
    lasso: Floats | None = None
    radius: float = math.inf


class Solution(NamedTuple):
    coef: Floats
    risks: Floats  # without the penalty
    penalty: float
    value: float  # their malfare, plus the penalty
    lower_bound: float  # on the optimum; an estimate, without a radius or for a rough fit
    status: int


class Design(Protocol):
    """Rows ready for fits. The parameters are the coefficients and then any intercept.

    Every result is a function of these rows alone, bit for bit, on any number of threads.
    """

    @property
    def n_parameters(self) -> int: ...

    def minimise(
        self,
        weights: Floats,
        penalty: Penalty,
        tolerance: float,
        start: Floats,
        p: float = 1.0,
        rough: bool = False,
    ) -> Solution:
        """To within `tolerance` of the optimum. The groups' `weights` sum to 1.

        A `rough` fit may stop as soon as it seems that close, which is much sooner when wide.
        """

    def target_moments(self) -> Floats:
        """The mean and the variance of each group's targets."""
