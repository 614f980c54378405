"""The priors around the anchors, and what a model pays for its distance from them.

A prior's covariance is the posterior's times a widening. The null axes have one of their own,
since no anchor knows anything about them.
"""

from __future__ import annotations

import numpy as np

from ..._arrays import Floats
from ..._core.priors import Mixture
from ...malfare import normalised
from .bands import Bands
from .candidates import bell

# How far a prior reaches beyond the posterior's noise, in its anchor's usual distances. Those allow
# for groups that differ, and a prior loses more by being too wide than too narrow.
SPREADS = 2.0 ** np.arange(-3, 11)
SPREAD_SHARES = bell(SPREADS, 0.6, 1.5)
NULL_WIDENINGS = np.array([1, 1.25, 1.6, 2, 3, 5, 10, 30, 100, 1e3, 1e4, 1e6])
# Their shares fall with rank, since most null axes only tie columns that sum to 1.
NULL_SHARES = normalised(np.arange(1, len(NULL_WIDENINGS) + 1) ** -1.5)

_MIXTURE = Mixture(SPREADS, SPREAD_SHARES, NULL_WIDENINGS, NULL_SHARES)


def divergences(
    variances: Floats, bands: Bands, squares: Floats, shares: Floats, usual_distances: Floats
) -> Floats:
    """For each shape, at least the KL divergence of the posterior from the mixed prior.

    Each anchor has a share, a usual distance, and a row of `squares`: the model's squared distance
    from it in each band.
    """
    return _MIXTURE.divergences(variances, *bands, squares, shares, usual_distances)
