"""Columns that agree in seven digits or more, and whose difference still matters.

Start and end times do, and powers of a year, and any columns in which one row has a huge code. A
Hessian squares the rows and so rounds that difference away, but their singular values show it.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._arrays import Flags, Floats, Indices
from .._inputs.numeric import Summary
from .._inputs.samples import Samples
from .._matrices import EVERY, Selection, dense_rows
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
# A row beyond this margin has little curvature left. It may hide a faint difference between columns
# with so many digits, as an end time of 0 does.
LOST_MARGIN, LONG_NUMBER = 4.0, 1e6
SCREENED_ROWS = 512  # twice the most columns that are compared


class Suspects(NamedTuple):
    columns: Indices
    steering: Selection  # the rows on which they may nearly agree


def suspects_of(
    model: Model, samples: Samples, summary: Summary, usual: float
) -> Iterator[Suspects]:
    """`usual` is the size of a usual score."""
    terms = np.abs(model.coef) * summary.spans(model.fit_intercept)
    if usual > 0 and np.count_nonzero(terms > SUSPECT_TERM * usual) >= 2:
        yield Suspects(leading_columns(samples, terms, INVOLVED_TERM * usual), EVERY)
    if model.classes is None or np.count_nonzero(is_long := summary.largest >= LONG_NUMBER) < 2:
        return
    columns = leading_columns(samples, np.where(is_long, np.inf, terms), INVOLVED_TERM * usual)
    # Amounts of money are as long, and a few rows clear them.
    n_rows = len(samples.order)
    few = samples.keep_rows(np.arange(n_rows) % (1 + n_rows // SCREENED_ROWS) == 0)
    usual_rows = few.order[few.margins(model.coef, model.intercept) < LOST_MARGIN]
    values = dense_rows(samples.features.values, usual_rows, columns)
    if len(values) and _whitening(values, model.fit_intercept).is_faint.any():
        steering = np.flatnonzero(samples.margins(model.coef, model.intercept) < LOST_MARGIN)
        if len(steering) < n_rows:
            yield Suspects(columns, steering)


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
        cls, samples: Samples, suspects: Suspects, has_intercept: bool, n_threads: int | None
    ) -> Magnified | None:
        """None unless those columns have a faint difference."""
        columns, steering = suspects
        real = dense_rows(samples.features.values, samples.order, columns)
        centre, mixing, is_faint = _whitening(real[steering], has_intercept)
        if not is_faint.any():
            return None
        with serial_blas:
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


class _Whitening(NamedTuple):
    centre: Floats
    mixing: Floats
    is_faint: Flags


def _whitening(values: Floats, has_intercept: bool) -> _Whitening:
    """What leaves the columns uncorrelated and of variance 1, or 0 where they are dependent."""
    centre = values.mean(axis=0) * has_intercept
    lengths = np.maximum(np.linalg.norm(values, axis=0), 1e-100)
    with serial_blas:
        _, found, directions = np.linalg.svd(np.linalg.qr((values - centre) / lengths, mode="r"))
    singular = np.append(found, np.zeros(len(directions) - len(found)))
    is_real = singular > ROUNDING
    mixing = directions.T / np.where(is_real, singular, np.inf) / lengths[:, None]
    return _Whitening(centre, mixing * np.sqrt(len(values)), is_real & (singular < FAINT))
