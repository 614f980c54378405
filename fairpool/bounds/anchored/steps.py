"""The rates' majorant, and its chances on rows that are binned by margin.

A margin is in units of its noise at scale 1, and a row counts where it is at most 0.
"""

from __future__ import annotations

import functools
import math

import numpy as np

from ..._arrays import Floats, Indices

# In deviations of the noise, the majorant is 1 below `-DEPTH`, `HEIGHT` up to `REACH`, and then 0.
# A shorter reach has less bias and more variance; from 1 to 2, widths change by about 1%. The depth
# about minimises the bias, and the height gives a mean of 1 at a margin of 0.
REACH, DEPTH = 1.4, 1.25
HEIGHT = math.erfc(-DEPTH / 2**0.5) / (math.erf(REACH / 2**0.5) + math.erf(DEPTH / 2**0.5))
NOISE_SCALES = 2.0 ** np.arange(-9, 6)

# Sizes of margins are binned by their leading bits, so that the bins' edges are exact.
SMALLEST, LARGEST, BINS_PER_OCTAVE = 2.0**-12, 2.0**8, 32
_SHIFT = np.finfo(float).nmant - BINS_PER_OCTAVE.bit_length() + 1
_FIRST, _LAST = np.array([SMALLEST, LARGEST]).view(np.int64) >> _SHIFT
_HALF = int(_LAST - _FIRST) + 2  # with a bin below the smallest edge, and one from the largest
N_BINS = 2 * _HALF


def bins_of(margins: Floats) -> Indices:
    """In rising order. Reversing the bins negates the margins."""
    leading = np.abs(margins).view(np.int64) >> _SHIFT
    away = np.clip(leading - (_FIRST - 1), 0, _HALF - 1)
    return np.asarray(np.where(margins < 0, _HALF - 1 - away, _HALF + away))


@functools.cache
def chances() -> Floats:
    """At least the chances, anywhere in a bin, that the majorant is not 0, and that it is highest.

    The axes are the bins, the margin and then its negative, those two chances, and noise scales.
    """
    from scipy.special import ndtr

    sizes = (np.arange(_FIRST, _LAST + 1) << _SHIFT).view(float)
    edges = np.r_[-np.inf, -sizes[::-1], 0, sizes, np.inf][:, None] / NOISE_SCALES
    # The first chance falls with the margin. The second peaks in the middle of the high part.
    peaks = np.clip((REACH - DEPTH) / 2, edges[:-1], edges[1:])
    highest = ndtr(REACH - peaks) - ndtr(-DEPTH - peaks)
    both = np.stack([ndtr(REACH - edges[:-1]), highest], axis=1)
    both = np.maximum(both, 1e-30)  # far from underflow, which is slow
    return np.stack([both, both[::-1]], axis=1)
