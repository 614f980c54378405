"""Where a group's rows lie from the decision boundaries of a model and of its nearest anchor.

One pass over the rows gives all that the four rates need, at both ends.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from . import steps
from .candidates import divergences
from .menu import CUT_SHARES, CUTS
from .placing import Placed, Projected

# A shape is `1/(curvature + ridge/rows)`. The first ridge is about one row's curvature, and is the
# envelope's. The second is a hundred rows', for a group with levels that the anchors seldom saw.
RIDGES, RIDGE_SHARES = np.array([0.1, 10]), np.array([0.5, 0.5])
IGNORED = 1e9  # times its shape's largest variance: the spare axes then cost nothing
IGNORED_SHARE = 0.8  # few groups have many rows on those axes
RADII = 2 ** np.arange(-2, 3.5, 0.5)  # of the envelopes, in the anchor's usual distances
ROUNDING = 1e-9  # of a distance
NEAR_SHARE = 0.1  # of the rows: those that tell how crowded the boundary is
NATS_PER_BAND = 4  # a nat of share adds about a quarter of a deviation to an exact binomial end


class Counts(NamedTuple):
    """The first two axes are the decision that counts and the row's outcome: negative, positive."""

    anchor: Indices  # rows that the anchor gives that decision
    others: Indices  # and the rest
    enveloped: Indices  # for each of RADII, rows that a model so near could give that decision
    # Whether the anchor gives that decision, and then shapes and the last axes of `steps.chances`.
    chances: Floats


def shapes_for(placed: Placed) -> tuple[Floats, Floats]:
    """Variances at noise scale 1, with the spare axes' last, and the shapes' shares."""
    curvatures, caps = placed.bands.curvatures, placed.n_anchor_rows / RIDGES[:, None]
    variances, shares = 1 / (curvatures + 1 / caps), RIDGE_SHARES
    if (null := curvatures == 0).any():
        # The group's own indicator lies along a null axis, and wants no more noise than the rest.
        variances = np.concatenate([variances, np.where(null, placed.bands.n_axes, variances)])
        caps, shares = np.tile(caps, (2, 1)), np.tile(shares, 2) / 2
    ignoring = np.hstack([variances, IGNORED * caps])
    if placed.share_of_spare_rows == 0:  # the others could only cost more
        return ignoring, IGNORED_SHARE * shares
    both = np.concatenate([ignoring, np.hstack([variances, caps])])
    return both, np.outer([IGNORED_SHARE, 1 - IGNORED_SHARE], shares).ravel()


class Pairing(NamedTuple):
    """An anchor at one threshold, and the model scaled to that anchor's length."""

    anchor: int
    cut: float
    share: float
    factor: float  # the `c` of the theory page
    squares: (
        Floats  # of the scaled model's distance from the anchor: each band, then the spare axes
    )

    @classmethod
    def best(cls, placed: Placed, cut: float, variances: Floats) -> Pairing:
        """Any choice is valid. This one weighs distance against share."""
        model, n_axes = placed.model - cut * placed.constant, placed.bands.n_axes
        vectors = np.vstack([model, placed.constant, placed.centres])
        inner = vectors / placed.bands.per_axis(variances[:-1]) @ vectors.T
        # Of each anchor at each cut: its squared length, and its inner product with the model.
        squares = np.diag(inner)[2:, None] - 2 * inner[2:, 1:2] * CUTS + inner[1, 1] * CUTS**2
        products = inner[2:, :1] - inner[0, 1] * CUTS
        own_square = inner[0, 0] + placed.spare_distance / variances[-1]
        factors = (np.sqrt(np.abs(squares)) + ROUNDING) / (math.sqrt(own_square) + ROUNDING)
        distances = np.abs(factors**2 * own_square - 2 * factors * products + squares)
        bands = np.sqrt(distances * n_axes * placed.size)  # roughly
        # Far from the anchor, a widened prior pays only for the distance's logarithm.
        nats = n_axes * np.log1p(NATS_PER_BAND * bands / n_axes)
        shares = np.outer([anchor.rate_share for anchor in placed.anchors], CUT_SHARES)
        best = np.unravel_index(np.argmin(nats - np.log(shares)), shares.shape)

        anchor, anchor_cut, factor = int(best[0]), CUTS[best[1]], factors[best]
        offset = factor * model - (placed.centres[anchor] - anchor_cut * placed.constant)
        exact = np.append(placed.bands.squares(offset), factor**2 * placed.spare_distance)
        return cls(anchor, anchor_cut, shares[best], factor, exact)


def _crowding(placed: Placed, pairing: Pairing, variances: Floats) -> float:
    """The share of the anchors' rows that an envelope's band gains for each unit of radius."""
    squares, anchor_scores = placed.anchors_own_rows()
    scores = anchor_scores[:, pairing.anchor] - pairing.cut
    depths = np.sort(np.abs(scores) / np.sqrt(squares @ variances[:-1]))
    return float(NEAR_SHARE / (depths[int(NEAR_SHARE * len(depths))] + ROUNDING))


class Boundary:
    """Add all of the group's rows, and then read the counts."""

    def __init__(self, placed: Placed, cut: float) -> None:
        self._variances, shape_shares = shapes_for(placed)
        self.pairing, self._cut = Pairing.best(placed, cut, self._variances[0]), cut
        self._unit = placed.anchors[self.pairing.anchor].usual_distance
        self._rows: list[tuple[Indices, Indices, Floats]] = []
        # The rows in the band at the usual distance, in about deviations of a rate's count.
        crowding = _crowding(placed, self.pairing, self._variances[0])
        self.usual_band = crowding * self._unit * math.sqrt(placed.size)

        squares = self.pairing.squares
        distance = math.sqrt(squares @ (1 / self._variances[0]))
        self.encloses = self._unit * RADII >= distance + ROUNDING
        noisy = self._variances[:, None] * (self._unit * steps.NOISE_SCALES[:, None]) ** 2
        listed = noisy[..., :-1].reshape(-1, len(squares) - 1)
        divergence = divergences(listed, placed.bands, squares[None, :-1], np.ones(1))
        divergence = divergence.reshape(noisy.shape[:2]) + squares[-1] / (2 * noisy[..., -1])
        self.costs = divergence - np.log(shape_shares)[:, None]  # for each shape and noise scale

    def add(self, rows: Projected) -> None:
        units = self._unit * np.sqrt(self._variances @ rows.squares.T)
        anchor_scores = rows.anchor_scores[:, self.pairing.anchor] - self.pairing.cut
        kinds = 2 * (rows.targets > 0) + (anchor_scores > 0)
        bins = steps.bins_of(self.pairing.factor * (rows.scores - self._cut) / units)
        self._rows.append((kinds, bins.astype(np.int16), np.abs(anchor_scores) / units[0]))

    def counts(self) -> Counts:
        kinds, bins, depths = (
            np.concatenate(each, axis=-1) for each in zip(*self._rows, strict=True)
        )
        # By outcome, and then by the anchor's decision.
        sizes = np.bincount(kinds, minlength=4).reshape(2, 2)
        near = np.bincount(4 * np.searchsorted(RADII, depths) + kinds, minlength=4 * len(RADII) + 4)
        within = np.cumsum(near.reshape(-1, 2, 2)[:-1], axis=0).T  # decision, outcome, radius
        enveloped = sizes.T[..., None] + within[::-1]

        places = kinds * steps.N_BINS
        histogram = np.array(
            [np.bincount(places + each, minlength=4 * steps.N_BINS) for each in bins]
        )
        histogram = np.moveaxis(histogram.reshape(-1, 2, 2, steps.N_BINS), 0, 2)
        # A negative decision counts where the score is at most 0, and a positive one in the mirror.
        counted = np.array([histogram[:, ::-1], histogram[..., ::-1]], dtype=float)
        table = steps.chances()
        sums = counted.reshape(-1, steps.N_BINS) @ table.reshape(steps.N_BINS, -1)
        chances = sums.reshape(counted.shape[:-1] + table.shape[1:])
        return Counts(sizes.T, sizes.T[::-1], enveloped, chances)
