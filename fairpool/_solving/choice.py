"""Which solver a table gets. That depends on its own rows alone, and never on a clock."""

from __future__ import annotations

import contextlib
import math

import numpy as np

from .._arrays import Floats
from .._core.rows import ROWS_PER_TILE, packed_bytes
from .._inputs.numeric import Summary
from .._inputs.samples import Samples
from .._problem import pack
from ..losses import Loss
from .base import Design
from .condensed import CondensedDesign, is_worth_condensing
from .handover import StreamedFirst
from .packed import PackedDesign
from .streamed import MAX_PASSES, StreamedDesign

# `python bench/speed.py solvers` times both solvers on the same tables, and shows the first three.
# A packed fit takes as long as a pass over one entry for so many of its Hessian's products.
PRODUCTS_PER_ENTRY = 10
# Here that makes 25 passes, which are enough for a stream whose columns are not much correlated.
FEWEST_WIDE_FEATURES = 256
# A narrower sparse table is streamed first from so many of a tile's products for each entry, where
# a row counts as so many more entries. `python bench/settings.py sparse` tries them.
PRODUCTS_PER_SPARSE_ENTRY, ENTRIES_PER_ROW = 400.0, 4
SAMPLED_TILES = 8
# An unpenalised stream has run away once a column moves the log odds by several times what any
# tolerance needs. Where Newton's method is cheap, it is enough that rows may have saturated.
RUNAWAY_LOG_ODDS, SATURATING_LOG_ODDS = 100, 8
# A packed fit holds so many matrices like its Hessian. Any machine can spare so many numbers.
HESSIANS_HELD, SPARE_NUMBERS = 8, 2**24
# Where it takes more than those, and than twice the rows, a stream is allowed this many times the
# passes, to save memory.
PATIENCE_TO_SAVE_MEMORY = 3
# It may take twice the memory of the rows and those numbers, or these 2 GiB if it is no slower than
# the longest stream. That lets it cope with 5,000 strongly correlated features in a dense table.
MOST_SPARE_NUMBERS = 2**28


def prepare(
    samples: Samples,
    summary: Summary,
    loss: Loss,
    intercept: bool,
    n_threads: int | None,
    offsets: Floats | None = None,
    target_offset: float = 0.0,
) -> Design:
    """The rows in use, less the offsets: for Newton's method, unless wide or very sparse.

    `summary` is of those rows. Offsets leave a wide sparse matrix sparse.
    """
    if offsets is None:
        offsets = np.zeros(samples.n_features)
    n, d = len(samples.order), samples.n_features

    def packed() -> Design:
        rows = pack(samples, loss, intercept, n_threads, offsets, target_offset)
        return PackedDesign(rows, n_threads)

    def for_newton() -> Design:
        if not loss.classifies and is_worth_condensing(samples):
            with contextlib.suppress(np.linalg.LinAlgError):  # rounding outweighed its damping
                return CondensedDesign(
                    samples, intercept, n_threads, offsets, target_offset, packed
                )
        return packed()

    if d < FEWEST_WIDE_FEATURES and not (is_thin(samples, n) or _tiles_are_mostly_zeros(samples)):
        return for_newton()
    streamed = StreamedDesign(samples, summary, loss, intercept, n_threads, offsets, target_offset)
    entries, tile_width = _entries_and_tile_width(samples)
    packed_numbers = n * tile_width + HESSIANS_HELD * d**2
    passes = (n * tile_width**2 + d**3) // (PRODUCTS_PER_ENTRY * entries)
    spare = MOST_SPARE_NUMBERS if passes <= MAX_PASSES else SPARE_NUMBERS
    if packed_numbers > 2 * entries + spare:
        return streamed
    if packed_numbers > max(2 * entries, SPARE_NUMBERS):
        passes *= PATIENCE_TO_SAVE_MEMORY
    far = SATURATING_LOG_ODDS if d < FEWEST_WIDE_FEATURES else RUNAWAY_LOG_ODDS
    spans, farthest = summary.high - summary.low, far if loss.classifies else math.inf
    return StreamedFirst(streamed, min(passes, MAX_PASSES), for_newton, spans, farthest)


def is_thin(samples: Samples, n_rows: int) -> bool:
    """Whether a packed copy of so many rows like these would dwarf their entries."""
    entries, tile_width = _entries_and_tile_width(samples)
    return n_rows * (tile_width - 2 * entries / len(samples.order)) > SPARE_NUMBERS


def _tiles_are_mostly_zeros(samples: Samples) -> bool:
    """A few one-hot columns with common levels leave tiles narrow, so these are measured."""
    X, order = samples.features.values, samples.order
    if isinstance(X, np.ndarray):
        return False
    rows = np.ascontiguousarray(order[:: 1 + len(order) // (SAMPLED_TILES * ROWS_PER_TILE)])
    size = packed_bytes(X, rows, np.array([len(rows)]), np.zeros(X.shape[1]), False)
    width, entries = size / (8 * len(rows)), np.mean(X.indptr[rows + 1] - X.indptr[rows])
    return bool(width**2 >= PRODUCTS_PER_SPARSE_ENTRY * (entries + ENTRIES_PER_ROW))


def _entries_and_tile_width(samples: Samples) -> tuple[int, int]:
    """The entries stored, and about the most columns that they give a tile."""
    X, n, d = samples.features.values, len(samples.order), samples.n_features
    entries = n * d if isinstance(X, np.ndarray) else int(np.diff(X.indptr)[samples.order].sum())
    return max(entries, 1), min(d, ROWS_PER_TILE * max(entries, 1) // n)
