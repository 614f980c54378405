"""The rates' majorants, and their chances on rows that are binned by margin.

A margin is in units of its noise at scale 1, and a row counts where it is at most 0.
"""

from __future__ import annotations

import functools

import numpy as np

from ..._arrays import Floats, Indices
from ...metrics.majorants import normal_cdf

# In deviations of the noise, a majorant is 1 below `-depth`, its height up to `reach`, and then 0.
# A shorter reach has less bias and more variance. Each depth about minimises the bias.
REACHES, DEPTHS = np.array([[1.95, 1.4, 1.0, 0.55], [1.2, 1.25, 0.85, 0.8]])
NOISE_SCALES = 2 ** np.arange(-7, 6.5, 0.5)

# Sizes of margins are binned by their leading bits, so that the bins' edges are exact.
SMALLEST, LARGEST, BINS_PER_OCTAVE = 2.0**-11, 2.0**9, 32
_SHIFT = np.finfo(float).nmant - BINS_PER_OCTAVE.bit_length() + 1
_FIRST, _LAST = np.array([SMALLEST, LARGEST]).view(np.int64) >> _SHIFT
_HALF = int(_LAST - _FIRST) + 2  # with a bin below the smallest edge, and one from the largest
N_BINS = 2 * _HALF


def bins_of(margins: Floats) -> Indices:
    """In rising order. Reversing the bins negates the margins."""
    leading = np.abs(margins).view(np.int64) >> _SHIFT
    away = np.clip(leading - (_FIRST - 1), 0, _HALF - 1)
    return np.asarray(np.where(margins < 0, _HALF - 1 - away, _HALF + away))


def heights() -> Floats:
    """Those that give each majorant a mean of 1 at a margin of 0."""
    return normal_cdf(DEPTHS) / (normal_cdf(REACHES) - normal_cdf(-DEPTHS))


@functools.cache
def chances() -> Floats:
    """At least the chances, anywhere in a bin, that a majorant is not 0, and that it is highest.

    The axes are the bins, those two, the noise scales, and the majorants.
    """
    sizes = (np.arange(_FIRST, _LAST + 1) << _SHIFT).view(float)
    edges = np.r_[-np.inf, -sizes[::-1], 0, sizes, np.inf][:, None, None] / NOISE_SCALES[:, None]
    # The first chance falls with the margin. The second peaks in the middle of the high part.
    peaks = np.clip((REACHES - DEPTHS) / 2, edges[:-1], edges[1:])
    highest = normal_cdf(REACHES - peaks) - normal_cdf(-DEPTHS - peaks)
    both = np.stack([normal_cdf(REACHES - edges[:-1]), highest], axis=1)
    return np.maximum(both, 1e-30)  # far from underflow, which is slow
