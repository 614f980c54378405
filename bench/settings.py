"""What each hand-set number does to the widths or the time, when it is moved fourfold either way.

    python bench/settings.py [STUDY ...]

A figure is the change in the geometric mean over the study's simulated tables.
"""

from __future__ import annotations

import argparse
import itertools
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import wide
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder
from workloads import simulated, timed

import fairpool as fp
from fairpool._solving import choice, sampled_bound, working_sets
from fairpool.bounds.anchored import (
    boundary,
    candidates,
    fitting,
    folds,
    following,
    outliers,
    smooth,
    twins,
    units,
    wide_basis,
)

FACTOR = 4
POOLED = fp.PowerMean(1, "size")

Job = Callable[..., Any]  # `certify` or `fit`, with its table


def certifying(X: Any, y: np.ndarray, groups: np.ndarray, model: Any = None) -> Job:
    model = model or fp.fit(X, y, groups, loss="logistic", malfare=POOLED)
    return partial(fp.certify, model, X, y, groups)


def wide_tables() -> Iterator[Job]:
    for case in wide.CASES:
        X, y, groups = case._replace(n_rows=min(case.n_rows, 20_000)).table(seed=1)
        yield certifying(X, y, groups, case.models()[0].fit(X, y))


def nearly_equal_columns() -> Iterator[Job]:
    """Start and end times, raw powers of a year, and rare levels, which must not pass for twins."""
    X, y, groups, *_ = simulated("logistic", 10_000, 6)
    rng = np.random.default_rng(1)
    starts = np.round(1.7e9 + 3e7 * rng.random(len(y)))
    for seconds in (1, 60, 3600, 86_400):
        ends = starts + np.round(seconds * (5 + 4 * X[:, 0]))
        yield certifying(np.c_[X[:, 1:], starts, ends], y, groups)
    years = np.round(2020 + 5 * X[:, :1])
    for highest in (2, 3):
        yield certifying(np.c_[X[:, 1:], years ** np.arange(1, highest + 1)], y, groups)
    X = np.c_[X, rng.random((len(y), 10)) < 0.001]
    yield certifying(X, y, groups, LogisticRegression().fit(X, y))


def columns_of_one_group() -> Iterator[Job]:
    X, y, groups, *_ = simulated("logistic", 5000, 6)
    is_last = groups[:, None] == groups.max()
    for unit, count in itertools.product((1e-4, 0.05, 1, 20, 5e4), (1, 3)):
        yield certifying(np.c_[X, is_last, is_last * X[:, :count] * unit], y, groups)


def long_tails() -> Iterator[Job]:
    """Log-normal columns, and a few entries that are ever further from the others."""
    for n in (2000, 50_000):
        X, y, groups, *_ = simulated("logistic", n, 8)
        tables = [np.exp(tail * X**3) for tail in (4, 8)]
        for far, count in itertools.product((20, 200, 99_999), (1, 4, 16, 64)):
            tables.append(X.copy())
            tables[-1][:count, 0] = far
        yield from (certifying(table, y, groups) for table in tables)


def anchors_of_other_recipes() -> Iterator[Job]:
    for (n, d), one_hot in itertools.product(
        [(3000, 40), (10_000, 100), (5000, 200)], (False, True)
    ):
        X, y, groups, *_ = simulated("logistic", n, d, 5, one_hot)
        yield certifying(X, y, groups, LogisticRegression(class_weight="balanced").fit(X, y))
        yield certifying(X, y, groups, fp.fit(X, y, groups, loss="logistic"))


def null_axes() -> Iterator[Job]:
    """One-hot columns that sum to 1, and then with the groups' own indicators beside them."""
    for n, d in [(3000, 30), (20_000, 60)]:
        X, y, groups, *_ = simulated("logistic", n, d, 5, one_hot=True)
        for table in (X, np.c_[X, groups[:, None] == np.unique(groups)]):
            yield certifying(table, y, groups, LogisticRegression().fit(table, y))


def many_sizes_of_group() -> Iterator[Job]:
    shapes = [(2000, 10, 60), (4000, 150, 60), (5000, 200, 100), (50_000, 40, 500)]
    for loss, (n, d, g) in itertools.product(("logistic", "squared"), shapes):
        X, y, groups, _, _, target_range = simulated(loss, n, d, g)
        for settings in ({"malfare": POOLED}, {}):
            model = fp.fit(X, y, groups, loss=loss, **settings)
            yield partial(fp.certify, model, X, y, groups, target_range=target_range)


def narrow_sparse_fits() -> Iterator[Job]:
    """One-hot categories, of which the second mostly follows the first."""
    rng, n = np.random.default_rng(1), 30_000
    for count, n_levels in [(3, 25), (3, 60), (8, 12), (8, 25), (20, 10)]:
        shares = 1 / np.arange(1, n_levels + 1)
        levels = rng.choice(n_levels, (n, count), p=shares / shares.sum())
        levels[:, 1] = np.where(rng.random(n) < 0.7, levels[:, 0], levels[:, 1])
        X, groups = OneHotEncoder().fit_transform(levels), rng.integers(4, size=n)
        y = X @ rng.normal(0, count**-0.5, X.shape[1]) + rng.logistic(size=n)
        yield partial(fp.fit, X, y, groups, loss="squared", ridge=1)
        yield partial(fp.fit, X, y > 0, groups, loss="logistic", ridge=1)


def unpenalised_wide_fits() -> Iterator[Job]:
    for loss, (n, d) in itertools.product(("squared", "logistic"), [(9000, 400), (20_000, 300)]):
        yield partial(fp.fit, *simulated(loss, n, d)[:3], loss=loss)


def wide_fits_on_balls() -> Iterator[Job]:
    dense, weighted_words, _, words, _ = wide.CASES
    for case, radius in [(dense, 3), (dense, 20), (weighted_words, 300), (words, 300)]:
        yield partial(fp.fit, *case.table(seed=1), loss="logistic", radius=radius)


def width_change(metric: str, job: Job, moved: Job) -> float:
    before, after = (each(metric=metric) for each in (job, moved))
    return float(np.log((after.upper - after.empirical) / (before.upper - before.empirical)).mean())


def time_change(job: Job, moved: Job) -> float:
    """They take turns, since a shared machine's speed drifts."""
    turns = [[timed(each, 0.05, rest=0)[0] for each in (job, moved)] for _ in range(3)]
    return float(np.median(np.diff(np.log(turns))))


# Each gives the logarithm of a ratio.
MEASURES: dict[str, Callable[[Job, Job], float]] = {
    "brier": partial(width_change, "brier"),
    "error": partial(width_change, "error"),
    "time": time_change,
}


def change(measure: str, jobs: list[Job], patch: Callable[[Job], Job]) -> float:
    return float(np.expm1(np.mean([MEASURES[measure](job, patch(job)) for job in jobs])))


class Study(NamedTuple):
    jobs: Callable[[], Iterator[Job]]
    measures: tuple[str, ...]
    numbers: dict[ModuleType, str]

    def changes(self) -> Iterator[str]:
        jobs = list(self.jobs())
        for module, names in self.numbers.items():
            for name in names.split():
                value = getattr(module, name)
                for moved in (type(value)(value / FACTOR), value * FACTOR):
                    patch = mock.patch.object(module, name, moved)
                    listed = (f"{each} {change(each, jobs, patch):+.1%}" for each in self.measures)
                    yield f"{name} = {moved:g}: {', '.join(listed)}"


WIDTHS = ("brier", "error")
STUDIES = {
    "wide": Study(
        wide_tables,
        WIDTHS,
        {
            wide_basis: "COMMON_SHARE LEADING_AXES TALLIED_ROWS COPIED_ROWS DEVIATIONS_PER_UNIT "
            "DROPPED_UNIT",
            candidates: "MOST_NOISY_AXES",
            boundary: "WIDE_RIDGES",
            smooth: "WIDE_REACH",
        },
    ),
    "twins": Study(
        nearly_equal_columns,
        WIDTHS,
        {
            twins: "FAINT_EIGENVALUE ORDINARY_EIGENVALUE JUDGING_ROWS LEAST_USUAL_SQUARE "
            "LEAST_DEVIATION"
        },
    ),
    "units": Study(columns_of_one_group, WIDTHS, {units: "USUAL_ENTRY JUDGING_ROWS"}),
    "tails": Study(
        long_tails,
        (*WIDTHS, "time"),
        {outliers: "WILDNESS WILD_VARIANCE", fitting: "MANY_WILD_ROWS"},
    ),
    "anchors": Study(
        anchors_of_other_recipes,
        (*WIDTHS, "time"),
        {
            following: "TOLERANCE LOOSEST_TOLERANCE LAST_GAIN HOLDING_SHARE TRUSTED_MOVE "
            "SHARING_COLUMNS SHARING_ROWS GUESSING_ENTRIES GUESSING_ROWS NEAR_GUESS"
        },
    ),
    "null-axes": Study(
        null_axes, ("brier",), {candidates: "IGNORED IGNORING_ODDS ODDS_BESIDE_NULL_ROWS"}
    ),
    "parts": Study(
        many_sizes_of_group,
        ("time",),
        {folds: "ROWS_PER_PACKED_PART QUADRATICS_SHARE SPARE_TERMS ROWS_PER_QUADRATIC"},
    ),
    "sparse": Study(
        narrow_sparse_fits, ("time",), {choice: "PRODUCTS_PER_SPARSE_ENTRY ENTRIES_PER_ROW"}
    ),
    "sample": Study(
        unpenalised_wide_fits,
        ("time",),
        {
            sampled_bound: "ROWS_PER_FEATURE SHORTEST_STEP PASSES_BETWEEN_LOOKS OWN_SLACK "
            "KEPT_CURVATURE"
        },
    ),
    "working-sets": Study(
        wide_fits_on_balls,
        ("time",),
        {working_sets: "PASSES_PER_COPY FEWEST_PASSES SMALL_SHARE CHECKING_PASSES LARGEST_SHARE"},
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    names = parser.parse_args().studies
    if unknown := set(names) - set(STUDIES):
        parser.error(f"no such study: {', '.join(unknown)}")
    warnings.simplefilter("ignore", fp.ConvergenceWarning)  # rare levels separate the classes
    for name in names or STUDIES:
        print(f"\n## {name}\n")
        for line in STUDIES[name].changes():
            print(line, flush=True)


if __name__ == "__main__":
    main()
