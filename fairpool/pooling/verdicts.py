"""When a cross-validated difference is clear enough to act on."""

from __future__ import annotations

import numpy as np

from .._arrays import Flags, Floats, Labels
from .._inputs.samples import Samples
from ..bounds import budget

LEVEL = 0.05  # shared among the groups, unless delta is smaller
# With fewer rows, or fewer of a class, the differences are too skewed for a standard error.
FEWEST_ROWS, FEWEST_OF_A_CLASS = 20, 10
# The folds' errors are correlated through their shared training rows, which a standard error
# misses. `bench/verdicts.py` measures the wrong verdicts with this factor and without it.
CAUTION = 1.3
SAME_MODEL = 1e-9  # of the metric's range: a difference that is only the solver's tolerance


def can_be_judged(samples: Samples) -> Flags:
    enough = samples.sizes >= FEWEST_ROWS
    if samples.classes is None:
        return enough
    surplus = np.rint(samples.sizes * np.abs(samples.group_means(samples.targets)))
    return np.asarray(enough & ((samples.sizes - surplus) / 2 >= FEWEST_OF_A_CLASS))


def judge(
    samples: Samples, held_out: Floats, in_sample: Floats, cv: int, delta: float, unit: float
) -> tuple[Floats, Labels]:
    """The standard error of each group's difference, and the verdict.

    `held_out` is each row's loss under the shared model minus that under its group's own, both
    trained without its fold. `in_sample` is the same for the models trained on all the rows.
    """
    from scipy.special import stdtrit

    sizes, mean = samples.sizes, samples.group_means(held_out)
    freedom = np.maximum(sizes - 1, 1)
    variance = np.maximum(samples.group_means(held_out**2) - mean**2, 0)
    error = np.where(sizes > 1, np.sqrt(variance / freedom), unit)
    tail = budget.event_probability(min(delta, LEVEL), len(sizes), budget.ENDS)
    noise = CAUTION * -stdtrit(freedom, tail) * error + SAME_MODEL * unit
    # A fold's models lack a part of the rows. A model that overfits by c in sample is worse by c
    # out of it, and by c·cv/(cv - 1) in a fold: so this is the difference for the final models.
    final = mean - (mean - samples.group_means(in_sample)) / (2 * cv - 1)
    judged = can_be_judged(samples)
    pool, separate = np.maximum(mean, final) < -noise, np.minimum(mean, final) > noise
    return error, np.select([judged & pool, judged & separate], ["pool", "separate"], "undecided")
