"""Monte-Carlo Rademacher averages of sets of coefficients, with their error paid for."""

from __future__ import annotations

import math

import numpy as np

from ..._arrays import Floats
from ..._core.rows import ROWS_PER_TILE, Rows

WORDS_PER_BLOCK = 1 << 21  # of random signs held at once


def draw_directions(
    rows: Rows, group: int, size: int, count: int, rng: np.random.Generator, n_threads: int | None
) -> Floats:
    """`count` independent draws of the mean of a group's rows under random signs."""
    words = -(-size // ROWS_PER_TILE)
    block = max(16, WORDS_PER_BLOCK // words)
    return np.concatenate(
        [
            rows.signed_means(
                group,
                rng.integers(1 << 32, size=(min(block, count - first), words), dtype=np.uint32),
                n_threads,
            )
            for first in range(0, count, block)
        ]
    )


def ball_widths(directions: Floats, radius: float) -> Floats:
    """The width of the l1 ball along each direction."""
    widths: Floats = 2 * radius * np.abs(directions).max(axis=1)
    return widths


def fewest_pairs(event_probability: float) -> int:
    """The fewest sign vectors with which `average_at_most` says anything."""
    return math.floor(2 * math.log(1 / event_probability)) + 1


def average_at_most(widths: Floats, event_probability: float) -> float:
    """An upper confidence bound on the Rademacher average of a set, from its widths."""
    shortfall = math.sqrt(2 * math.log(1 / event_probability) / len(widths))
    return float(widths.mean()) / 2 / (1 - shortfall)


def hoeffding_margin(metric_width: float, size: int, event_probability: float) -> float:
    """The epsilon of the theory page."""
    return metric_width * math.sqrt(math.log(1 / event_probability) / (2 * size))
