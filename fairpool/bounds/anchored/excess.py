"""The bet on a rate's excess over a part of its anchor's, for many cells at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Indices
from ..betting import log_sum_exp, mean_at_most, slope_of
from .candidates import MAX_RATE, bell
from .steps import HEIGHT

# The `η` of the theory page. The nearer the model is to its anchor, the more it pays to subtract.
SUBTRACTED = np.array([[0.3], [0.6], [0.85]])
RATES = 2 ** np.arange(3, 9.5, 0.5)  # times the square root of the cell's size
RATE_OCTAVES = 0.5  # a rate's variance, from 0.02 to 0.25, moves the best one this much either way
CELLS_AT_ONCE = 64  # their candidates then stay in cache


class Cells(NamedTuple):
    """The first axis is the cell's. A row's kind is whether the anchor's decision counts."""

    rows: Indices  # of each kind
    anchors: Floats  # at least the anchor's own rate
    chances: Floats  # by kind, the two of `steps.chances`, shape and noise scale
    costs: Floats  # `KL + ln(1/απ)`, by shape and noise scale


def bet_shares(usual_rate: float) -> Floats:
    """By part subtracted and rate. The less variance is left, the higher the usual rate."""
    return bell(RATES, usual_rate / np.sqrt(1 - SUBTRACTED), RATE_OCTAVES) / len(SUBTRACTED)


def bet_at_most(cells: Cells, usual_rate: float) -> Floats:
    """At least each cell's true rate."""
    means, costs = np.empty(len(cells.rows)), -np.log(bet_shares(usual_rate)).ravel()
    for first in range(0, len(means), CELLS_AT_ONCE):
        part = slice(first, first + CELLS_AT_ONCE)
        means[part] = _solve(Cells._make(each[part] for each in cells), costs)
    return means


def _solve(cells: Cells, bet_costs: Floats) -> Floats:
    count, sizes = len(cells.rows), cells.rows.sum(axis=1)
    subtracted, rates = (each.ravel() for each in np.broadcast_arrays(SUBTRACTED, RATES))
    slopes = slope_of(np.minimum(rates / np.sqrt(sizes)[:, None], MAX_RATE), HEIGHT)
    # `φ(F - η·f₀)` by cell, kind of row, value of `F`, and bet.
    excesses = np.array([[0], [1], [HEIGHT]]) - np.multiply.outer([[0], [1]], subtracted)
    paid = -np.log1p(-slopes[:, None, None] * excesses)
    at_least = np.einsum("ck,ckb->cb", cells.rows, paid[:, :, 0]) + bet_costs
    rises = np.diff(paid, axis=2).reshape(count, 4, -1)
    sums = cells.chances.reshape(count, 4, -1).swapaxes(1, 2) @ rises
    # One bet's shapes and noises depend alike on the rate, so their terms add up beforehand.
    totals = at_least - log_sum_exp(-cells.costs.reshape(count, -1, 1) - sums, axis=1)
    # `1 - λ(R - ηU)` is this times `1 - λR/this`.
    lifts = 1 + slopes * subtracted * cells.anchors[:, None]
    return mean_at_most(slopes / lifts, totals / sizes[:, None] + np.log(lifts), sizes)
