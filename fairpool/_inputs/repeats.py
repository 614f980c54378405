"""Copies that the values show: rows that largely repeat, where coarse features cannot be why.

The *key* of a row is its group and its values in the table's finest columns. Some keys are followed
through the table. A repeated key is *mixed* if its rows differ elsewhere, as they do when features
are coarse, rounded or shared by neighbours, and *copied* if they are identical. Where no
column is fine, the whole row serves as the key.

`FAIRPOOL_SEEDS=200 pytest tests/test_copies.py` counts the misses and the false refusals that the
numbers below give.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._arrays import Flags, Floats, Indices
from .._core.copies import Tally, pick_rows
from .columns import blocks
from .contents import Contents, Hashes, Rows, hash_matrix
from .draws import Draws, number_hashes, with_groups, with_outcomes

# Rows whose keys are followed: enough to meet 35 of a rare class, within a few megabytes in all.
_PICKS_PER_GROUP, _MOST_PICKS = 768, 2**16
# A column with a smaller share of distinct values is discrete.
_FINE_SHARE = 0.04
_MOST_KEY_COLUMNS = 8
# A bootstrap gives 63% of its rows a copy.
_LARGELY = 0.5
# Copied keys are mixed by chance, if at all, this many times less often than coarse ones.
_PURITY = 10
# Where equal keys are no more alike than adjacent ones, so many changes of outcome and no mixed
# key have a chance near 1e-8.
_CHANGES = 30
# A tree's leaves or a few default scores repeat too, so fewer values prove nothing.
_FEWEST_VALUES = 20
# How many times more values the other rows must be seen to draw from.
_CONTRAST = 200
# Resampling gives Poisson counts, whose variance is their mean.
_MOST_DISPERSION = 2


class _Keys(NamedTuple):
    """One entry for each key that was followed."""

    groups: Indices
    classes: Flags  # of a numeric outcome, its upper half
    finest: Floats  # the value in the finest column
    picks: Indices
    counts: Indices
    mixed: Flags
    copied: Flags


def _key_columns(contents: Contents) -> list[int]:
    """The finest first, and at most half of all, so that the others can show a key to be mixed."""
    shares = contents.distinct_shares
    fine = [column for column, share in shares.items() if share >= _FINE_SHARE]
    most = min(max(1, contents.n_columns // 2), _MOST_KEY_COLUMNS)
    return sorted(fine, key=shares.__getitem__, reverse=True)[:most]


def _classes(draws: Draws, rows: Indices) -> Flags:
    if draws.outcomes is None:
        return np.zeros(len(rows), dtype=bool)
    outcomes = draws.outcomes[rows]
    return np.asarray(outcomes if outcomes.dtype == bool else outcomes > np.median(outcomes))


def _follow(
    contents: Contents, draws: Draws, columns: list[int] | None, sizes: Indices
) -> _Keys | None:
    """With None for `columns`, the key is the whole row. None if too few keys are copied."""

    def keys_of(rows: Rows) -> Hashes:
        if columns is None:
            return with_groups(contents.hashes(rows), draws, rows)
        return with_groups(hash_matrix(contents.numbers(rows, columns)), draws, rows)

    quota = min(_PICKS_PER_GROUP, max(1, _MOST_PICKS // len(sizes)))
    picked = pick_rows(draws.groups.codes, sizes, quota)
    keys = keys_of(picked)
    codes, firsts = number_hashes(keys)
    tally = Tally(keys[firsts])
    for block in blocks(contents.n_rows):
        keys = keys_of(block)
        features = keys if columns is None or contents.n_columns == 1 else contents.hashes(block)
        tally.add(keys, with_outcomes(features, draws, block))
    copied = (tally.counts > 1) & ~tally.mixed
    if np.count_nonzero(copied) < _FEWEST_VALUES:
        return None
    rows = picked[firsts]
    return _Keys(
        groups=draws.groups.codes[rows].astype(np.intp),
        classes=_classes(draws, rows),
        finest=contents.numbers(rows, columns[:1] if columns else [0])[:, 0],
        picks=np.bincount(codes),
        counts=tally.counts,
        mixed=tally.mixed,
        copied=copied,
    )


def _largely_copied(keys: _Keys, cells: Indices, n_cells: int) -> Flags:
    """For each cell. Mixed keys, such as the zero of a zero-inflated feature, are left out."""
    copied = np.bincount(cells, keys.picks * keys.copied, n_cells)
    return np.asarray(copied > _LARGELY * np.bincount(cells, keys.picks * ~keys.mixed, n_cells))


def _outcome_changes(keys: _Keys, n_groups: int) -> Indices:
    """For each group, how often the class changes from a repeated key to the next key up."""
    order = np.lexsort((keys.finest, keys.groups))
    groups, classes, repeated = keys.groups[order], keys.classes[order], keys.counts[order] > 1
    changes = repeated[:-1] & (classes[:-1] != classes[1:]) & (groups[:-1] == groups[1:])
    # An outcome that is a threshold or a band of the score changes twice, and mixes no key.
    return np.maximum(np.bincount(groups[:-1][changes], minlength=n_groups) - 2, 0)


def _shown_by_outcomes(keys: _Keys, n_groups: int) -> Iterator[int]:
    """Groups in which equal keys have equal outcomes, although adjacent keys do not."""
    cells = 2 * keys.groups + keys.classes
    suspects = _largely_copied(keys, cells, 2 * n_groups).reshape(-1, 2).any(axis=1)
    mixed = np.bincount(keys.groups[keys.mixed], minlength=n_groups)
    suspects &= np.bincount(keys.groups[keys.copied], minlength=n_groups) >= _PURITY * mixed
    if not suspects.any():
        return
    evidence = _outcome_changes(keys, n_groups) - _PURITY * mixed
    yield from np.flatnonzero(suspects & (evidence >= _CHANGES)).tolist()
    # Groups that are too small to show it alone may show it together.
    if evidence.sum() >= _CHANGES and _largely_copied(keys, keys.classes.astype(np.intp), 2).any():
        yield int(np.flatnonzero(suspects)[evidence[suspects].argmax()])


def _looks_continuous(values: Floats) -> bool:
    """Rounding puts values on a grid, where the same gaps between them recur."""
    distinct = np.unique(values[np.isfinite(values)])
    if len(distinct) < _FEWEST_VALUES:
        return False
    gaps = (np.diff(distinct) / np.ptp(distinct)).astype(np.float32)
    return len(np.unique(gaps)) > 0.95 * len(gaps)


def _shown_by_contrast(keys: _Keys, sizes: Indices, by_class: bool) -> Iterator[tuple[int, Flags]]:
    """Groups that repeat a few values, or have a class that does, while other rows hardly do.

    Each comes with those repeated keys.
    """
    cells, n_cells = 2 * keys.groups + (keys.classes & by_class), 2 * len(sizes)
    n_copied = np.bincount(cells[keys.copied], minlength=n_cells)
    suspects = _largely_copied(keys, cells, n_cells)
    others = ~suspects[cells]
    # Three more repeats than were seen bound their rate from above.
    other_values = sizes[keys.groups[others]].sum() / (3 + (keys.counts[others] > 1).sum())
    suspects &= n_copied >= _FEWEST_VALUES
    suspects &= n_copied >= _PURITY * np.bincount(cells[keys.mixed], minlength=n_cells)
    for cell in np.flatnonzero(suspects).tolist():
        group, own = cell // 2, cells == cell
        rows_per_pick = sizes[group] / keys.picks[keys.groups == group].sum()
        own_values = rows_per_pick * (keys.picks[own] / keys.counts[own]).sum()
        if other_values >= _CONTRAST * own_values:
            yield group, own & keys.copied


def _repeats_unevenly(keys: _Keys, which: Flags) -> bool:
    """Whether some of these keys are far commoner than others of their group and class."""
    cells, counts = (2 * keys.groups + keys.classes)[which], keys.counts[which]
    means = np.bincount(cells, counts)[cells] / np.bincount(cells)[cells]
    return bool(np.mean((counts - means) ** 2 / means) > _MOST_DISPERSION)


def find_resampled_group(contents: Contents, draws: Draws) -> int | None:
    """A group that is largely copies, or has a class that is, if that is unmistakable."""
    sizes = draws.groups.sizes()
    if contents.n_columns > 1:
        if (whole := _follow(contents, draws, None, sizes)) is None:
            return None
        for group, copied in _shown_by_contrast(whole, sizes, by_class=True):
            if not _repeats_unevenly(whole, copied):
                return group
    columns = _key_columns(contents)
    if not columns or (keys := _follow(contents, draws, columns, sizes)) is None:
        return None
    # One column may be a score of hidden features: discrete ones, or coarse for one class alone.
    is_score = contents.n_columns == 1
    if is_score and _repeats_unevenly(keys, keys.copied):
        return None
    contrasts = _shown_by_contrast(keys, sizes, by_class=not is_score)
    continuous = (group for group, copied in contrasts if _looks_continuous(keys.finest[copied]))
    return next(itertools.chain(_shown_by_outcomes(keys, len(sizes)), continuous), None)
