"""The priors around the anchors, and what a model pays for its distance from them.

A prior's covariance is the posterior's times a widening. The null axes have one of their own,
since no anchor knows anything about them.
"""

from __future__ import annotations

import numpy as np

from ..._arrays import Floats
from ...malfare import normalised
from ..betting import log_sum_exp
from .bands import Bands
from .candidates import bell

# How far a prior reaches beyond the posterior's noise, in its anchor's usual distances. Those allow
# for groups that differ, and a prior loses more by being too wide than too narrow.
SPREADS = 2.0 ** np.arange(-3, 11)
SPREAD_SHARES = bell(SPREADS, 0.6, 1.5)
NULL_WIDENINGS = np.array([1, 1.25, 1.6, 2, 3, 5, 10, 30, 100, 1e3, 1e4, 1e6])
# Their shares fall with rank, since most null axes only tie columns that sum to 1.
NULL_SHARES = normalised(np.arange(1, len(NULL_WIDENINGS) + 1) ** -1.5)


def divergences(
    variances: Floats, bands: Bands, squares: Floats, shares: Floats, usual_distances: Floats
) -> Floats:
    """For each shape, at least the KL divergence of the posterior from the mixed prior.

    Each anchor has a share, a usual distance, and a row of `squares`: the model's squared distance
    from it in each band.
    """
    noises = variances @ (bands.counts * bands.curvatures)  # squared, and weighted as distances are
    widenings = 1 + np.multiply.outer(SPREADS, usual_distances)[..., None] ** 2 / noises
    log_evidence = np.log(shares)[:, None]
    for part, part_widenings, part_shares in [
        (bands.curvatures > 0, widenings, SPREAD_SHARES),
        (bands.curvatures == 0, NULL_WIDENINGS[:, None, None], NULL_SHARES),
    ]:
        if count := bands.counts[part].sum():
            scaled = squares[:, part] @ (1 / variances[:, part]).T
            doubled = (scaled + count) / part_widenings + count * (np.log(part_widenings) - 1)
            terms = np.log(part_shares)[:, None, None] - doubled / 2
            log_evidence = log_evidence + log_sum_exp(terms, axis=0)
    return -log_sum_exp(log_evidence, axis=0)
