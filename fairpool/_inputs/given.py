"""Rows `(X, y, groups)` whose `X` is left as the user holds it, for the user's model to read."""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._arrays import Floats
from .contents import Contents, as_contents
from .copies import Draws, refuse_copies
from .frames import require_aligned, row_index
from .labels import Coded, encode_groups, encode_labels
from .limits import MAX_ROWS, require_at_most
from .numeric import as_numbers
from .samples import Samples, require_columns, require_length

Triple: TypeAlias = tuple[Any, Any, Any]  # X, y and groups


class Given(NamedTuple):
    X: Any
    contents: Contents  # of `X`, so that all the checks share one reading of it
    y: Coded | Floats | None  # classes, or a regression's targets
    groups: Coded
    group_names: tuple[Hashable, ...] | None
    labelled_by: Any  # the rows' pandas index, if they have one

    @classmethod
    def of(cls, samples: Samples, rows: Triple) -> Given:
        """`samples` is what `as_samples` made of `rows`."""
        codes = np.empty(len(samples.order), dtype=np.int32)
        codes[samples.order] = np.repeat(np.arange(len(samples.sizes)), samples.sizes)
        y: Coded | Floats = samples.targets
        if samples.classes is not None:
            y = Coded(samples.classes, (samples.targets > 0).astype(np.int32))
        groups = Coded(samples.groups, codes)
        X, features = rows[0], samples.features
        contents = as_contents(features.values if features.layout.is_all_numbers else X)
        return cls(X, contents, y, groups, samples.group_names, row_index(*rows))


def refuse_copied_rows(samples: Samples, rows: Triple) -> None:
    """`samples` is what `as_samples` made of `rows`."""
    given = Given.of(samples, rows)
    outcomes = samples.targets if samples.classes is None else samples.targets > 0
    refuse_copies(Draws(given.contents, given.labelled_by, outcomes, given.groups))


def as_triple(value: Any, name: str) -> Triple:
    if not (isinstance(value, tuple | list) and len(value) == 3):
        raise TypeError(f"{name} must be three things, as in {name}=(X, y, groups).")
    X, y, groups = value
    return X, y, groups


def count_rows(X: Any) -> int:
    if isinstance(X, str):
        raise TypeError(f"X is the text {X!r}. Pass the column itself, not its name.")
    if shape := getattr(X, "shape", None):
        return int(shape[0])
    if hasattr(X, "collect"):
        raise TypeError("X is a lazy frame. Collect it first.")
    if not hasattr(X, "__len__"):
        raise TypeError(f"X must have an entry for each row, and is a {type(X).__name__}.")
    return len(X)


def as_given(X: Any, y: Any, groups: Any, *, classify: bool) -> Given:
    n_rows = count_rows(X)
    if n_rows == 0:
        raise ValueError("X has no rows. Pass at least one.")
    require_at_most(n_rows, MAX_ROWS, "Rows in X", "Take a sample.")
    require_columns(n_rows, y=y, groups=groups)
    outcomes: Coded | Floats | None = None
    if y is not None:
        outcomes = _two_classes_at_most(y) if classify else as_numbers(y, "y")
        require_length(
            "y", len(outcomes.codes if isinstance(outcomes, Coded) else outcomes), n_rows
        )
    coded, names = encode_groups(groups)
    require_length("groups", len(coded.codes), n_rows)
    require_aligned(X=X, y=y, groups=groups)
    return Given(X, as_contents(X), outcomes, coded, names, row_index(X, y, groups))


def _two_classes_at_most(y: Any) -> Coded:
    labels, codes = encode_labels(y, "y")
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        as_numbers(y, "y")  # which names the row
    if len(labels) > 2:
        raise ValueError(
            f"y has {len(labels):,} classes, starting with {labels[:3].tolist()}, but an audit of "
            "decisions takes two. Merge them into two, or pass target_range for a numeric target."
        )
    return Coded(labels, codes.astype(np.int8))  # a quarter of the memory


@contextlib.contextmanager
def blaming(name: str | None) -> Iterator[None]:
    """Say which of two tables an error is about."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if name is not None and type(error) in (TypeError, ValueError) and error.args:
            error.args = (f"In {name}: {error.args[0]}", *error.args[1:])
        raise
