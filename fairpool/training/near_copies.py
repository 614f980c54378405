"""Columns that agree in seven digits or more, and whose difference still matters.

Start and end times do, and powers of a year, and any columns in which one row has a huge code. A
Hessian squares the rows and so rounds that difference away, but their singular values show it.
"""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

import numpy as np

from .._arrays import Flags, Floats, Indices
from .._inputs.numeric import Summary
from .._inputs.samples import Samples
from .._matrices import dense_rows
from .._runtime import serial_blas
from ..model import Model
from .restating import leading_columns, replaced

# A fit that creeps along such a difference gives these columns huge terms, which cancel. In usual
# scores: the size of two terms that start a search, and the least of a column that it includes.
SUSPECT_TERM, INVOLVED_TERM = 30.0, 3.0
# Singular values of columns of length 1: what a solver may miss, and what is only rounding.
FAINT, ROUNDING = 1e-5, 1e-14
# A difference that is faint within most rows may be the rounding of stored numbers. It must earn
# its coefficient by so many deviations.
SIGNIFICANCE = 5.0


class Magnified(NamedTuple):
    """Rows whose `columns` are `(the real ones - centre) @ mixing`: uncorrelated, of variance 1."""

    samples: Samples
    columns: Indices
    centre: Floats
    mixing: Floats
    is_faint: Flags
    may_be_rounding: bool

    @classmethod
    def of(
        cls, model: Model, samples: Samples, summary: Summary, usual: float, n_threads: int | None
    ) -> Magnified | None:
        """None unless the model suggests such columns. `usual` is the size of a usual score."""
        terms = np.abs(model.coef) * summary.spans(model.fit_intercept)
        if usual == 0 or np.count_nonzero(terms > SUSPECT_TERM * usual) < 2:
            return None
        columns = leading_columns(samples, terms, INVOLVED_TERM * usual)
        real = dense_rows(samples.features.values, samples.order, columns)
        lengths, centre = np.linalg.norm(real, axis=0), summary.mean[columns] * model.fit_intercept
        with serial_blas:
            mixing, is_faint = _whitening((real - centre) / lengths)
            if not is_faint.any():
                return None
            mixing *= np.sqrt(len(real)) / lengths[:, None]
            values = (real - centre) @ mixing
            reaches = np.abs(real) @ np.abs(mixing[:, is_faint])
        cancels = np.abs(values[:, is_faint]) < FAINT * reaches
        magnified = replaced(samples, columns, values, n_threads)
        return cls(magnified, columns, centre, mixing, is_faint, bool(cancels.mean() > 0.5))

    def matter_to(self, model: Model) -> bool:
        """Whether a model of these rows gains anything real from the faint differences."""
        if not self.may_be_rounding:
            return True
        weights = model.malfare.group_weights(model.groups, model.sizes)
        # A residual's variance, or the inverse of a classifier's greatest curvature.
        noise = model.objective if model.classes is None else 4.0
        deviation = np.sqrt(noise * weights**2 @ (1 / model.sizes))
        faint = model.coef[self.columns[self.is_faint]]
        return bool(np.abs(faint).max() > SIGNIFICANCE * deviation)

    def translated(self, model: Model) -> Model:
        """Its coefficients become those of the real columns. Nothing else in it changes."""
        coef = model.coef.copy()
        coef[self.columns] = self.mixing @ coef[self.columns]
        intercept = model.intercept - float(coef[self.columns] @ self.centre)
        return dataclasses.replace(model, coef=coef, intercept=intercept)


def _whitening(values: Floats) -> tuple[Floats, Flags]:
    """What makes the columns orthonormal, or 0 where they are dependent; and the faint ones."""
    _, found, directions = np.linalg.svd(np.linalg.qr(values, mode="r"))
    singular = np.append(found, np.zeros(len(directions) - len(found)))
    is_real = singular > ROUNDING
    return directions.T / np.where(is_real, singular, np.inf), is_real & (singular < FAINT)
