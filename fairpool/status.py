"""How a solve ended."""

import enum

from ._core.status import Status as Ending


class Status(enum.IntEnum):
    """A supremum's bounds, and a fit's gap with a radius, are valid in every case."""

    CONVERGED = Ending.CONVERGED
    STALLED = Ending.STALLED  # rounding leaves no way to come closer
    OUT_OF_PASSES = Ending.OUT_OF_PASSES
    SEPARABLE = OUT_OF_PASSES + 1  # a fit has no optimum: some coefficients could grow for ever
