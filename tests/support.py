"""Small seeded problems and other helpers that the tests share."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest
from oracles import tables
from oracles.convex import Case, conic_minimiser
from scipy.special import expit

needs_tables = pytest.mark.skipif(
    not tables.available(), reason=f"the public tables are not in {tables.FOLDER}"
)
# For tests of the solvers, whose tables are too small for a user's minimax fit.
small_minimax = pytest.mark.filterwarnings("ignore:This .*fit .*is decided by")
LOSSES = ["logistic", "squared"]
TARGET_RANGE = (-4, 4)


def make_rows(loss="logistic", sizes=(120, 60, 20), d=4, seed=0):
    """Features in [-1, 1], classes 0 and 1 or targets in TARGET_RANGE, and shuffled groups."""
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = rng.uniform(-1, 1, (len(groups), d))
    truths = (rng.normal(size=d) + rng.normal(size=(len(sizes), d)) / 2) * 2 / np.sqrt(d)
    scores = (X * truths[groups]).sum(axis=1)
    if loss == "logistic":
        return X, (rng.random(len(X)) < expit(scores)).astype(int), groups
    return X, np.clip(scores + rng.normal(size=len(X)) / 2, *TARGET_RANGE), groups


def make_wide_rows(loss="logistic", sizes=(120, 60, 20), d=700, seed=0):
    """Forty correlated numbers, and then words of which most are rare. One law serves any seed."""
    law, rng = np.random.default_rng(0), np.random.default_rng([1, seed])
    groups = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    numbers = rng.uniform(-0.6, 0.6, (len(groups), 40)) + rng.uniform(-0.4, 0.4, (len(groups), 1))
    X = np.c_[numbers, rng.random((len(groups), d - 40)) < 1 / np.arange(8, d - 32)]
    scores = X @ law.normal(0, 0.4, d)
    if loss == "logistic":
        return X, (rng.random(len(X)) < expit(scores)).astype(int), groups
    return X, np.clip(scores + rng.normal(size=len(X)) / 2, *TARGET_RANGE), groups


def declared(loss):
    """The ranges of `make_rows`, as arguments of `certify`."""
    return {"feature_bound": 1, "target_range": TARGET_RANGE if loss == "squared" else None}


def make_case(loss, p, radius, slack=None, shifts=(0, 0, 0), **shape):
    """With `slack`, the threshold lies that far above the oracle's minimum."""
    X, y, groups = make_rows(loss, **shape)
    weights = np.arange(groups.max() + 1, 0, -1.0)
    y = 2.0 * y - 1 if loss == "logistic" else y
    case = Case(
        X, y, groups, loss, p, weights / weights.sum(), radius, np.resize(shifts, len(weights))
    )
    if slack is not None:
        case.threshold = case.value(conic_minimiser(case)) + slack
    return case


def run_python(script, folder, **options):
    """Run a script in a new interpreter, away from the source tree, and return what it prints."""
    command = [sys.executable, "-c", textwrap.dedent(script)]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=240, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
