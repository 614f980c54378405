"""When a cross-validated difference is clear enough to act on.

A plain paired test errs in three ways here, and `judge` allows for each. `bench/verdicts.py` counts
the wrong verdicts that are left.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .._arrays import Flags, Floats, Indices, Labels
from .._inputs.samples import Samples
from ..bounds import budget

LEVEL = 0.05  # shared among the groups, unless delta is smaller
# However few the groups. The aim is 1% of wrong verdicts, and the test is only approximate.
MAX_TAIL = 0.0075
# With fewer rows, or fewer of a class, the differences are too skewed for a standard error.
FEWEST_ROWS, FEWEST_OF_A_CLASS = 20, 10
# Near as many features as rows the formula for the folds' handicap breaks down. This is its value
# in five folds at under two rows a feature.
MAX_HANDICAP = 1 / 3
SAME_MODEL = 1e-9  # of the metric's range: a difference that is only the solver's tolerance


def can_be_judged(samples: Samples) -> Flags:
    enough = samples.sizes >= FEWEST_ROWS
    if samples.classes is None:
        return enough
    surplus = np.rint(samples.sizes * np.abs(samples.group_means(samples.targets)))
    return np.asarray(enough & ((samples.sizes - surplus) / 2 >= FEWEST_OF_A_CLASS))


def judge(
    samples: Samples,
    held_out: Floats,
    in_sample: Floats,
    unseen: Callable[[int], float],
    cv: int,
    delta: float,
    unit: float,
) -> tuple[Floats, Labels]:
    """The standard error of each group's difference, and the verdict.

    `held_out` is each row's loss under the shared model minus that under its group's own, both
    trained without its fold. `in_sample` is the same for the models trained on all the rows.
    `unseen` gives what a group's own model may lose on rows of a kind that the group lacks.
    """
    from scipy.special import stdtrit

    sizes, mean = samples.sizes, samples.group_means(held_out)
    freedom = np.maximum(sizes - 1, 1)
    variance = np.maximum(samples.group_means(held_out**2) - mean**2, 0)
    error = np.where(sizes > 1, np.sqrt(variance / freedom), unit)
    optimism = mean - samples.group_means(in_sample)
    n_contrasts = sum(len(category.levels) - 1 for category in samples.features.categories)
    n_parameters = 1 + samples.n_features + n_contrasts
    # The fits' own luck, which the rows' variance misses: the overfit of `d` parameters is a sum
    # of `d` squares. Without it, two models that happen to agree look sure of a tiny difference.
    luck = optimism / 2 / np.sqrt(n_parameters)
    tail = min(budget.event_probability(min(delta, LEVEL), len(sizes), budget.ENDS), MAX_TAIL)
    noise = -stdtrit(freedom, tail) * np.hypot(error, luck) + SAME_MODEL * unit
    final = mean - _handicap(sizes, n_parameters, cv) * optimism
    judged, leads = can_be_judged(samples), np.minimum(mean, final) - noise
    pool, separate = judged & (np.maximum(mean, final) < -noise), judged & (leads > 0)
    for group in np.flatnonzero(separate).tolist():
        separate[group] = leads[group] > unseen(group)
    return error, np.select([pool, separate], ["pool", "separate"], "undecided")


def _handicap(sizes: Indices, n_parameters: int, cv: int) -> Floats:
    """The share of a group's optimism that is only its folds' lack of rows.

    In least squares on `m` rows, `d` parameters lower the loss by `d/m` in sample, and raise it by
    about `d/(m - d)` out of sample, in units of the noise.
    """
    spare, spare_in_fold = (
        np.maximum(rows - n_parameters, 1e-9) for rows in (sizes, sizes * (1 - 1 / cv))
    )
    share = (1 / spare_in_fold - 1 / spare) / (1 / spare_in_fold + 1 / sizes)
    return np.where(spare_in_fold >= 1, np.minimum(share, MAX_HANDICAP), MAX_HANDICAP)
