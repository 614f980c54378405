"""The bet on a rate's excess over a part of its anchor's, for many cells at once."""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ..._core.bets import mix_bets
from ..betting import mean_at_most, slope_of
from .candidates import bell
from .steps import HEIGHT

# The `η` of the theory page. The nearer the model is to its anchor, the more it pays to subtract.
SUBTRACTED = np.array([[0.3], [0.6], [0.85]])
RATES = 2 ** np.arange(3, 9.5, 0.5)  # times the square root of the cell's size
MAX_RATE = 7.0  # beyond it, λ gains under a thousandth, and a row near the ceiling costs more
RATE_OCTAVES = 0.5  # a rate's variance, from 0.02 to 0.25, moves the best one this much either way

# Of each bet: its part subtracted, its rate, and `F - η·f₀` by kind of row and value of `F`.
_PARTS, _RATES = (each.ravel() for each in np.broadcast_arrays(SUBTRACTED, RATES))
_EXCESSES = np.array([[0], [1], [HEIGHT]]) - np.multiply.outer([[0], [1]], _PARTS)


class Cells(NamedTuple):
    """The first axis is the cell's. A row's kind is whether the anchor's decision counts."""

    rows: Indices  # of each kind
    anchors: Floats  # at least the anchor's own rate
    chances: Floats  # by kind, the two of `steps.chances`, shape and noise scale
    costs: Floats  # `KL + ln(1/απ)`, by shape and noise scale


@functools.lru_cache(maxsize=8)
def bet_shares(usual_rate: float) -> Floats:
    """By part subtracted and rate. The less variance is left, the higher the usual rate."""
    return bell(RATES, usual_rate / np.sqrt(1 - SUBTRACTED), RATE_OCTAVES) / len(SUBTRACTED)


def bet_at_most(cells: Cells, usual_rate: float) -> Floats:
    """At least each cell's true rate."""
    count, sizes = len(cells.rows), cells.rows.sum(axis=1)
    slopes = slope_of(np.minimum(_RATES / np.sqrt(sizes)[:, None], MAX_RATE), HEIGHT)
    paid = -np.log1p(-slopes[:, None, None] * _EXCESSES)  # `φ` of each
    at_least = np.einsum("ck,ckb->cb", cells.rows, paid[:, :, 0])
    rises = (paid[:, :, 1:] - paid[:, :, :-1]).reshape(count, 4, -1)
    # One bet's shapes and noises depend alike on the rate, so their terms add up beforehand.
    mixed = mix_bets(cells.costs.reshape(count, -1), cells.chances.reshape(count, 4, -1), rises)
    totals = at_least - mixed - np.log(bet_shares(usual_rate)).ravel()
    # `1 - λ(R - ηU)` is this times `1 - λR/this`.
    lifts = 1 + slopes * _PARTS * cells.anchors[:, None]
    return mean_at_most(slopes / lifts, totals / sizes[:, None] + np.log(lifts), sizes)
