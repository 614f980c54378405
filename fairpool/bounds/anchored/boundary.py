"""Where a fold's rows lie from the decision boundaries of a model and of its nearest anchor.

One pass over the rows gives all that the four rates need, at both ends. Sums over rows have these
axes first: the group, the decision that counts, the row's outcome, and whether the anchor gives
the row that decision. Negative comes before positive, and no before yes.
"""

from __future__ import annotations

import math

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.bets import add_table_rows
from . import steps
from .pairing import Pairing
from .placing import Placed, Projected
from .priors import divergences

# A shape is `1/(curvature + ridge/rows)`. The first ridge is about one row's curvature, and is the
# envelope's. The second is a hundred rows', for a group with levels that the anchors seldom saw.
RIDGES, RIDGE_SHARES = np.array([0.1, 10]), np.array([0.5, 0.5])
WIDE_RIDGES = np.array([10, 300])  # a wide table's model is penalised, and rare columns barely move
IGNORED = 1e9  # times its shape's largest variance: the spare axes then cost nothing
IGNORED_SHARE = 0.8  # few groups have many rows on those axes
LEAST_DEPTH = 1e-9  # added to distances, for their rounding and so that none is 0
FAINTEST_NOISE = 1e4  # times the score's rounding, which a bet with less noise might see
NEAR_SHARE = 0.1  # of the rows: those that tell how crowded the boundary is


def shapes_for(placed: Placed) -> tuple[Floats, Floats]:
    """Variances at noise scale 1, with the spare axes' last, and the shapes' shares."""
    ridges = WIDE_RIDGES if placed.is_wide else RIDGES
    curvatures, caps = placed.bands.curvatures, placed.n_anchor_rows / ridges[:, None]
    variances, shares = 1 / (curvatures + 1 / caps), RIDGE_SHARES
    if (null := curvatures == 0).any():
        # A column that only this group uses is a null axis, and wants no more noise than the rest.
        variances = np.concatenate([variances, np.where(null, placed.bands.n_axes, variances)])
        caps, shares = np.tile(caps, (2, 1)), np.tile(shares, 2) / 2
    ignoring = np.hstack([variances, IGNORED * caps])
    if not placed.shares_of_spare_rows.any():  # the others could only cost more
        return ignoring, IGNORED_SHARE * shares
    both = np.concatenate([ignoring, np.hstack([variances, caps])])
    return both, np.outer([IGNORED_SHARE, 1 - IGNORED_SHARE], shares).ravel()


class Boundary:
    """Lengths are in the anchor's usual distances. The envelopes have the first shape."""

    def __init__(self, placed: Placed, cut: float) -> None:
        shapes, self._shape_shares = shapes_for(placed)
        self.pairing = pairing = Pairing.best(placed, cut, shapes[0])
        self._bands, self._variances = placed.bands, shapes * pairing.unit**2
        self._cut, self._n_groups = cut, len(placed.sizes)
        # For each shape, the distance by which rounding may in effect move the model's intercept.
        of_constant = np.sqrt(1 / self._variances[:, :-1] @ placed.bands.squares(placed.constant))
        blurs = pairing.factor * placed.rounding_at(cut) * of_constant
        self.hides_rounding = FAINTEST_NOISE * blurs[:, None] <= steps.NOISE_SCALES
        self.distance = math.sqrt(pairing.squares @ (1 / self._variances[0]))
        self.distance += blurs[0] + LEAST_DEPTH / pairing.unit
        # For each group, the rows in a band of radius 1, in about deviations of a rate's count.
        self.usual_bands = self._crowding(placed) * np.sqrt(placed.sizes)

        # A row's kind is its group, its outcome and the anchor's decision.
        chances = np.zeros((len(shapes), 4 * self._n_groups, steps.chances()[0].size))
        read = [self._read(rows, chances) for rows in placed.blocks()]
        self._kinds, self._depths = map(np.concatenate, zip(*read, strict=True))
        self.sizes = self._counts(self._kinds)
        chances = chances.reshape(len(shapes), self._n_groups, 2, 2, *steps.chances().shape[1:])
        # Shape, group, outcome and anchor; then the `steps.chances`: sign (i), chance and noise.
        self.chances = _by_counted_decision(*np.einsum("sgoaicn->igoacsn", chances))

    def within(self, radii: Floats) -> Indices:
        """The rows whose decision a model may change from within their group's radius."""
        return self._counts(self._kinds[self._depths <= radii[self._kinds // 4]])

    def costs(self) -> Floats:
        """`KL + ln(1/share)`, for each shape and noise scale; infinite where rounding shows."""
        noisy = self._variances[:, None] * steps.NOISE_SCALES[:, None] ** 2
        squares, spare_square = self.pairing.squares[None, :-1], self.pairing.squares[-1]
        listed, unit = noisy[..., :-1].reshape(-1, squares.size), np.array([self.pairing.unit])
        divergence = divergences(listed, self._bands, squares, np.ones(1), unit)
        divergence = divergence.reshape(noisy.shape[:2]) + spare_square / (2 * noisy[..., -1])
        costs = divergence - np.log(self._shape_shares)[:, None]
        return np.where(self.hides_rounding, costs, np.inf)

    def _counts(self, kinds: Indices) -> Indices:
        counts = np.bincount(kinds, minlength=4 * self._n_groups).reshape(-1, 2, 2)
        return _by_counted_decision(counts, counts)

    def _read(self, rows: Projected, chances: Floats) -> tuple[Indices, Floats]:
        """Add to each kind's `chances`, and return the rows' kinds and depths."""
        lengths = np.sqrt(
            self._variances[:, :-1] @ rows.squares + self._variances[:, -1:] * rows.spare_squares
        )
        anchor_scores = rows.anchor_scores[self.pairing.anchor] - self.pairing.cut
        kinds = 4 * rows.groups + 2 * (rows.targets > 0) + (anchor_scores > 0)
        bins = steps.bins_of(self.pairing.factor * (rows.scores - self._cut) / lengths)
        add_table_rows(steps.chances().reshape(steps.N_BINS, -1), bins, kinds, chances)
        return kinds, np.abs(anchor_scores) / lengths[0]

    def _crowding(self, placed: Placed) -> float:
        """The share of the anchors' own rows that a band gains for each unit of radius."""
        squares, anchor_scores = placed.anchors_own_rows()
        scores = anchor_scores[self.pairing.anchor] - self.pairing.cut
        depths = np.sort(np.abs(scores) / np.sqrt(self._variances[0, :-1] @ squares))
        return float(NEAR_SHARE / (depths[int(NEAR_SHARE * len(depths))] + LEAST_DEPTH))


def _by_counted_decision(if_negative: np.ndarray, if_positive: np.ndarray) -> np.ndarray:
    """From sums by group, outcome and the anchor's decision, for either decision that counts."""
    return np.stack([if_negative[:, :, ::-1], if_positive], axis=1)
