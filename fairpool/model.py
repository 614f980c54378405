"""A fitted linear model."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable
from typing import Any

import numpy as np

from ._arrays import Floats, Indices, Labels
from ._inputs.categories import Level
from ._inputs.indicators import coefficient_names
from ._inputs.numeric import Layout
from ._predictor import Predictor
from ._score import LinearScore, Lookup
from .malfare import PowerMean
from .status import Status
from .storage.saved import Saved


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Model(Saved, Predictor):
    """What `fit` returns: the score `X @ coef + intercept`, and how it was reached.

    `risks` holds the training loss of each of `groups`, and `objective` is their malfare plus the
    ridge's `penalty`. `gap` bounds how far that lies above the optimum. With `radius=None` no such
    bound exists: `gap` is then the Newton decrement, an estimate, and `gap_certified` is False.
    `status` says how the fit ended; it is None for a model stored by version 0.1.

    `coef` has an entry for each column of numbers, and then for each level of each category, as
    `coef_names` says. `levels` has an entry for each column: None for numbers, and otherwise its
    levels, among which None is the missing value. A level that training never saw adds that
    category's entry of `unseen`: the mean of what its levels add to the training rows.
    """

    coef: Floats
    intercept: float
    groups: Labels
    sizes: Indices
    risks: Floats
    objective: float
    gap: float
    loss: str
    malfare: PowerMean
    radius: float | None
    fit_intercept: bool
    tol: float
    classes: Labels | None  # the second is the one that a positive score predicts
    feature_names: tuple[Hashable, ...] | None
    status: Status | None
    levels: tuple[tuple[Level, ...] | None, ...] | None = None  # None if all columns are numbers
    unseen: tuple[float, ...] = ()
    ridge: float = 0.0
    penalty: float = 0.0

    @classmethod
    def _from_format_0(cls, values: dict[str, Any]) -> dict[str, Any]:
        return values | {"status": None, "levels": None, "unseen": (), "ridge": 0.0, "penalty": 0.0}

    @property
    def gap_certified(self) -> bool:
        return self.radius is not None

    @property
    def parameters(self) -> Floats:
        """The point of the l1 ball: `coef`, and then the intercept if one was fitted."""
        return np.append(self.coef, self.intercept) if self.fit_intercept else self.coef

    @property
    def coef_names(self) -> tuple[Any, ...]:
        """For each of `coef`, the column's name or position, or for a level `(column, level)`."""
        return coefficient_names(self._layout, self._category_levels)

    @property
    def _category_levels(self) -> list[tuple[Level, ...]]:
        return [levels for levels in self.levels or () if levels is not None]

    @property
    def _layout(self) -> Layout:
        if self.levels is None:
            return Layout.of_matrix(self.feature_names, len(self.coef))
        numbers = tuple(k for k, levels in enumerate(self.levels) if levels is None)
        categories = tuple(k for k, levels in enumerate(self.levels) if levels is not None)
        return Layout(self.feature_names, len(self.levels), numbers, categories)

    @property
    def _score(self) -> LinearScore:
        widths = [len(self._layout.numbers), *map(len, self._category_levels)]
        slopes, *values = np.split(self.coef, np.cumsum(widths)[:-1])
        lookups = tuple(
            Lookup(dict(zip(levels, own.tolist(), strict=True)), unseen)
            for levels, own, unseen in zip(self._category_levels, values, self.unseen, strict=True)
        )
        return LinearScore(slopes, self.intercept, lookups)

    def __repr__(self) -> str:
        trouble = f", status={self.status.name}" if self.status else ""
        ridge = f"ridge={self.ridge:g}, " if self.ridge else ""
        return (
            f"Model(loss={self.loss!r}, malfare={self.malfare}, radius={self.radius}, {ridge}"
            f"features={len(self.coef)}, groups={len(self.groups)}, "
            f"objective={self.objective:.6g}, gap={self.gap:.1e} "
            f"({'certified' if self.gap_certified else 'estimated'}){trouble})"
        )
