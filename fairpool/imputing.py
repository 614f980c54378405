"""A model that takes missing numbers, as `fairpool train` fits it.

It is fitted with each gap filled and flagged. Both are then folded into one constant a column, so
that it reads the raw table. That makes it an additive model, which the anchored bound covers
whichever columns had gaps, and whatever filled them (docs/theory.md, section 5).
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ._inputs.numeric import Layout
from ._score import LinearScore
from .model import Model


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class ImputingModel(Model):
    """`missing` has what each column of numbers adds to the score where its value is missing.

    In a column that had no gap in training, a gap counts as that column's mean.
    """

    missing: tuple[float, ...] = ()

    @property
    def _layout(self) -> Layout:
        layout = super()._layout
        return layout._replace(may_be_missing=layout.numbers)

    @property
    def _score(self) -> LinearScore:
        return super()._score._replace(missing=np.array(self.missing))


class Imputation(NamedTuple):
    """The training columns with no number missing, and after them a flag for each that had gaps."""

    columns: dict[str, Any]
    fills: dict[str, float]  # for every column of numbers
    flagged: list[str]

    @classmethod
    def of(cls, columns: Mapping[str, Any]) -> Imputation:
        """The NumPy arrays among `columns` are the numbers."""
        filled, fills, flagged = dict(columns), {}, []
        for name, values in columns.items():
            if not isinstance(values, np.ndarray):
                continue
            gaps = np.isnan(values)
            fills[name] = 0.0 if gaps.all() else float(values[~gaps].mean(dtype=float))
            if gaps.any():
                filled[name] = np.where(gaps, fills[name], values.astype(float))
                # A header's names have no space at either end, so none can clash with this.
                filled[f" {name} is missing"] = gaps.astype(float)
                flagged.append(name)
        return cls(filled, fills, flagged)

    def folded(self, model: Model) -> ImputingModel:
        """From the model of `columns`, the same one on the columns as they were."""
        width, n_numbers = len(self.columns) - len(self.flagged), len(self.fills)
        flags = slice(n_numbers, n_numbers + len(self.flagged))
        jumps = dict(zip(self.flagged, model.coef[flags].tolist(), strict=True))
        missing = tuple(
            slope * fill + jumps.get(name, 0.0)
            for slope, (name, fill) in zip(model.coef.tolist(), self.fills.items(), strict=False)
        )
        fields = {field.name: getattr(model, field.name) for field in dataclasses.fields(model)}
        fields |= {
            "coef": np.delete(model.coef, flags),
            "feature_names": tuple(self.columns)[:width],
            "levels": None if model.levels is None else model.levels[:width],
        }
        return ImputingModel(**fields, missing=missing)
