"""A linear model from plain coefficients, such as one that was built in another language."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from ._arrays import Labels
from ._inputs.categories import as_level
from ._inputs.coding import label_array
from ._inputs.columns import Column
from ._inputs.numeric import Features, Layout, as_numbers
from ._inputs.settings import as_finite
from ._inputs.tables import table_columns
from ._predictor import Predictor
from ._score import LinearScore, Lookup
from .storage.saved import Saved


@dataclasses.dataclass(frozen=True, eq=False)
class Scorecard(Saved, Predictor):
    """The score `intercept + Σ points`, for `certify` and `audit`.

    Args:
        coef: a number for each column of `X`; or a mapping from a frame's column names, each to a
            number or to a mapping from level to points. None is the missing level, and a level
            that is not listed gets 0. Columns that are not named are ignored.
        intercept: for a card with a cut-off, minus that cut-off.
        classes: the labels predicted at or below a score of 0, and above it; or None for a
            regression. The score counts as the log odds of the second.
    """

    coef: Any
    intercept: float = 0.0
    classes: Any = (0, 1)

    def __post_init__(self) -> None:
        if hasattr(self.coef, "items"):
            coef: Any = {name: _as_points(name, entry) for name, entry in self.coef.items()}
        else:
            coef = as_numbers(self.coef, "coef").copy()
        if len(coef) == 0:
            raise ValueError("coef is empty. Give at least one coefficient.")
        classes = None if self.classes is None else _as_classes(self.classes)
        vars(self).update(
            coef=coef, intercept=as_finite(self.intercept, "intercept"), classes=classes
        )
        super().__post_init__()

    @property
    def _layout(self) -> Layout:
        if not isinstance(self.coef, dict):
            return Layout.of_matrix(None, len(self.coef))
        names, has_levels = (
            tuple(self.coef),
            [isinstance(each, dict) for each in self.coef.values()],
        )
        numbers = tuple(k for k, flag in enumerate(has_levels) if not flag)
        categories = tuple(k for k, flag in enumerate(has_levels) if flag)
        return Layout(
            names, len(names), numbers, categories, derive=functools.partial(_named, names)
        )

    @property
    def _score(self) -> LinearScore:
        if not isinstance(self.coef, dict):
            return LinearScore(self.coef, self.intercept)
        entries = self.coef.values()
        slopes = np.array([each for each in entries if not isinstance(each, dict)], dtype=float)
        lookups = tuple(Lookup(each, 0.0) for each in entries if isinstance(each, dict))
        return LinearScore(slopes, self.intercept, lookups)

    def _require_listed_levels(self, features: Features) -> None:
        """For the rows of a bound. A few rows to predict may well show no listed level."""
        layout = self._layout
        columns = zip(layout.categories, features.categories, self._score.lookups, strict=True)
        for position, category, lookup in columns:
            listed = [level for level in lookup.known if level is not None]
            if listed and set(listed).isdisjoint(category.levels):
                raise ValueError(
                    f"{layout.name_of(position)} has none of the scorecard's levels, such as "
                    f"{listed[0]!r}, so it would add no points. Spell them as the column does, as "
                    f"in {category.levels[0]!r}, or list one of its levels with 0 points."
                )


def _as_points(name: Hashable, entry: Any) -> float | Mapping[Any, float]:
    what = f"the entry of coef for {name!r}"
    if not hasattr(entry, "items"):
        return as_finite(entry, what)
    return {as_level(level): as_finite(points, what) for level, points in entry.items()}


def _as_classes(classes: Any) -> Labels:
    if np.shape(classes) != (2,) or classes[0] == classes[1]:
        raise ValueError(f"classes must be two labels, or None for a regression, not {classes!r}.")
    return label_array(list(classes))


def _named(wanted: tuple[Hashable, ...], X: Any) -> list[Column]:
    columns, names = table_columns(X)
    by_name = dict(zip(names or range(len(columns)), columns, strict=True))
    if absent := [name for name in wanted if name not in by_name]:
        raise ValueError(
            f"X has no column {absent[0]!r}, which the scorecard names. Pass a frame that has it, "
            "and give a constant term as intercept."
        )
    return [by_name[name] for name in wanted]
