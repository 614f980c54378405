"""Choosing the anchor and the threshold against which a model's decisions are measured.

The bounds on a rate hold for all of them at once, so any choice is valid.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats
from .menu import CUT_SHARES, CUTS, shifted_cuts
from .placing import Placed

SHORTEST = 1e-9  # a flat model's scale stays finite, and its rounding is not magnified to matter
NATS_PER_BAND = 4  # a nat of share adds about a quarter of a deviation to an exact binomial end


class Pairing(NamedTuple):
    """An anchor at one threshold, and the model scaled to that anchor's length."""

    anchor: int
    cut: float
    share: float
    unit: float  # the anchor's usual distance from a model
    factor: float  # the `c` of the theory page
    squares: Floats  # of the distance between the two: in each band, and then on the spare axes

    @classmethod
    def best(cls, placed: Placed, cut: float, variances: Floats) -> Pairing:
        """It weighs the distance, in the metric of `variances`, against the share."""
        model = placed.model - cut * placed.constant
        units = np.array([[anchor.usual_distance] for anchor in placed.anchors])
        cuts, shares = (CUTS, CUT_SHARES) if placed.template is None else shifted_cuts(units)
        shares = np.array([[anchor.rate_share] for anchor in placed.anchors]) * shares
        factors, distances = _scaled_distances(placed, model, cuts, variances)
        n_axes = placed.bands.n_axes
        bands = distances * math.sqrt(n_axes * placed.sizes.mean())  # roughly
        # Far from the anchor, a widened prior pays only for the distance's logarithm.
        nats = n_axes * np.log1p(NATS_PER_BAND * bands / n_axes)
        nats += np.log1p((distances / units) ** 2)  # unusual radii and noises have small shares
        anchor, at = np.unravel_index(np.argmin(nats - np.log(shares)), shares.shape)

        factor, own_cut = factors[anchor, at], np.broadcast_to(cuts, shares.shape)[anchor, at]
        offset = factor * model - (placed.centres[anchor] - own_cut * placed.constant)
        squares = np.append(placed.bands.squares(offset), factor**2 * placed.spare_distance)
        return cls(int(anchor), own_cut, shares[anchor, at], units[anchor, 0], factor, squares)


def _scaled_distances(
    placed: Placed, model: Floats, cuts: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    """For each anchor and cut, the model's factor, and about its distance once it is so scaled."""
    vectors = np.vstack([model, placed.constant, placed.centres])
    inner = vectors / placed.bands.per_axis(variances[:-1]) @ vectors.T
    # Of each anchor at each cut: its squared length, and its inner product with the model.
    squares = np.diag(inner)[2:, None] - 2 * inner[2:, 1:2] * cuts + inner[1, 1] * cuts**2
    products = inner[2:, :1] - inner[0, 1] * cuts
    own_square = inner[0, 0] + placed.spare_distance / variances[-1]
    factors = (np.sqrt(np.abs(squares)) + SHORTEST) / (math.sqrt(own_square) + SHORTEST)
    return factors, np.sqrt(np.abs(factors**2 * own_square - 2 * factors * products + squares))
