"""An encoder's table, found by asking a copy of it about every level that it knows."""

from __future__ import annotations

import copy
import itertools
import warnings
from typing import Any

import numpy as np

from ..._inputs.categories import Level, as_exact_level
from ..._score import Lookup
from .terms import NotFoldableError

ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")


def encoder_lookups(encoder: Any) -> list[list[Lookup]]:
    """For each input column, a lookup for each of its outputs.

    An encoder that fails on an unknown level counts as giving it zeros.
    """
    from scipy.sparse import csc_array

    levels = [list(map(as_exact_level, each.tolist())) for each in encoder.categories_]
    if any(len(set(each)) < len(each) for each in levels):
        raise NotFoldableError("has levels of different types that print alike")
    takes_unknown = getattr(encoder, "handle_unknown", "ignore") != "error"
    # Sparse, because a one-hot table has the square of the levels' number of entries.
    outputs = csc_array(_transformed(encoder, _probe(encoder.categories_, takes_unknown)))
    unknowns = outputs[[-1]].toarray()[0] if takes_unknown else np.zeros(outputs.shape[1])
    ends = [0, *itertools.accumulate(_widths(encoder, outputs.shape[1]))]
    return [
        [_lookup(own, outputs, column, float(unknowns[column])) for column in range(first, last)]
        for own, (first, last) in zip(levels, itertools.pairwise(ends), strict=True)
    ]


def _probe(categories: list[Any], with_unknown: bool) -> Any:
    """Each column's levels, padded with its first; and last, a row of levels that none knows."""
    probe = np.empty((max(map(len, categories)) + with_unknown, len(categories)), dtype=object)
    for column, known in zip(probe.T, categories, strict=True):
        column[:], column[: len(known)] = known[0], list(known)
        if with_unknown:
            column[-1] = "?" * (1 + max(len(str(level)) for level in known))
    return probe


def _transformed(encoder: Any, probe: Any) -> Any:
    own = copy.deepcopy(encoder).set_output(transform="default")
    vars(own).pop("feature_names_in_", None)
    own.sparse_output = True
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Found unknown categories")
        return own.transform(probe).astype(float)


def _widths(encoder: Any, n_outputs: int) -> list[int]:
    count = len(encoder.categories_)
    if type(encoder).__name__ != "OneHotEncoder":
        return [n_outputs // count] * count
    dropped = [None] * count if encoder.drop_idx_ is None else encoder.drop_idx_
    rare = getattr(encoder, "infrequent_categories_", [None] * count)
    return [
        len(known) - (drop is not None) - (0 if merged is None else len(merged) - 1)
        for known, drop, merged in zip(encoder.categories_, dropped, rare, strict=True)
    ]


def _lookup(levels: list[Level], outputs: Any, column: int, unknown: float) -> Lookup:
    """It lists only the levels that it must, which for an indicator is mostly one."""
    stored = slice(*outputs.indptr[column : column + 2])
    entries = zip(outputs.indices[stored].tolist(), outputs.data[stored].tolist(), strict=True)
    known = {levels[row]: value for row, value in entries if row < len(levels)}
    return Lookup(known if unknown == 0 else dict.fromkeys(levels, 0.0) | known, unknown)
