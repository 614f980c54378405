"""Rows that are in two tables, as far as their values show it."""

from __future__ import annotations

import numpy as np

from .columns import blocks
from .contents import Contents, Hashes
from .draws import Draws, binomial_tail, number_hashes, raise_odds, whole_rows

# Room for the noise in the training rows' own rate of twins, and for a split that is not random.
_LIKENESS = 3
_ALARM = 1e-6
# So many columns with such a share of distinct values leave no room for a match by chance.
_CONTINUOUS_COLUMNS, _CONTINUOUS_SHARE = 3, 0.99


def _all_rows(contents: Contents, draws: Draws) -> Hashes:
    return np.concatenate([whole_rows(contents, draws, rows) for rows in blocks(contents.n_rows)])


def _is_continuous(contents: Contents) -> bool:
    shares = contents.distinct_shares.values()
    return sum(share >= _CONTINUOUS_SHARE for share in shares) >= _CONTINUOUS_COLUMNS


def count_shared_rows(contents: tuple[Contents, Contents], train: Draws, test: Draws) -> int:
    """The number of test rows that are also training rows, or 0 if chance explains them.

    By Good and Turing's argument, a fresh row is found among its group's training rows about as
    often as one of those has a twin.
    """
    n_train, n_groups = contents[0].n_rows, len(train.groups.labels)
    codes, firsts = number_hashes(np.concatenate(list(map(_all_rows, contents, (train, test)))))
    train_codes, test_codes = codes[:n_train], codes[n_train:]
    counts = np.bincount(train_codes, minlength=len(firsts))
    found, has_twin = counts[test_codes] > 0, counts[train_codes] > 1
    n_found = int(found.sum())
    if n_found == 0:
        return 0
    no_other_repeats = len(codes) - len(firsts) == n_found
    if no_other_repeats and _is_continuous(contents[0]):
        return n_found

    train_sizes, test_sizes = train.groups.sizes(), test.groups.sizes()
    # A group tells no more than the smaller of its two parts can.
    trials = np.minimum(train_sizes, test_sizes)
    found_shares = np.bincount(test.groups.codes, found, n_groups) / np.maximum(test_sizes, 1)
    twin_shares = np.bincount(train.groups.codes, has_twin, n_groups) / np.maximum(train_sizes, 1)
    groups = zip(trials, found_shares, twin_shares, train_sizes, strict=True)
    hits, twins = float(trials @ found_shares), float(trials @ twin_shares)
    total = max(int(trials.sum()), 1)
    whole = total, hits / total, twins / total, n_train
    # A leak in the small groups alone would be lost in the whole.
    leaks = _tail(*whole) < _ALARM or any(_tail(*each) < _ALARM / n_groups for each in groups)
    return n_found if leaks else 0


def _tail(trials: int, found_share: float, twin_share: float, n_train: int) -> float:
    """The chance that so large a share of fresh rows is found among the training rows."""
    # One pair of twins more than was seen, so that the chance is never 0.
    chance = min(1.0, twin_share + 2 / max(n_train, 1))
    return binomial_tail(trials * found_share, trials, raise_odds(chance, _LIKENESS))
