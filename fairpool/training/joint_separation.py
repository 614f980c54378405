"""Columns that separate classes only together, as the dummies do when a dropped level is pure.

Such a direction moves no row that the fit left unsaturated. That rules it out cheaply in most
tables, and any that is found is checked on every row.
"""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

import numpy as np

from .._arrays import Floats, Indices
from .._inputs.numeric import Features, Layout, Summary
from .._inputs.samples import Samples
from .._matrices import dense_rows
from .._problem import centring_offsets
from .._score import LinearScore
from .._solving import FEWEST_WIDE_FEATURES, Penalty, prepare
from ..losses import SQUARED
from ..malfare import normalised
from ..model import Model

# A separated row's margin grows by about 1 a Newton step, and a fit takes more steps than this.
SATURATED_MARGIN = 4.0
UNCHANGED_SCORE, CHANGED_SCORE = 1e-6, 1e-3  # a change below the first is rounding
EXACT_ROUNDING = 1e-10  # a linear program leaves less, and a difference of near copies more
FEWEST_HELD, HELD_PER_COLUMN = 256, 4  # so many rows leave few directions free by chance
MOST_PROGRAM_ROWS = 2048  # beside the held ones, so that a linear program takes a second at most


def joint_separators(model: Model, samples: Samples, n_threads: int | None) -> list[int] | None:
    """None unless they separate some rows and misplace none."""
    summary = samples.summary(n_threads)
    spans = summary.spans(model.fit_intercept)
    reaches = np.abs(model.coef) * spans
    if not reaches.sum() > SATURATED_MARGIN:
        return None
    margins = samples.margins(model.coef, model.intercept)
    if margins.min() > 0:
        return list(np.flatnonzero(reaches > reaches.max() / 10).tolist())
    columns = np.flatnonzero(reaches > SATURATED_MARGIN)
    if len(columns) < 2 or not margins.max() > SATURATED_MARGIN:
        return None
    # A coefficient that runs away may be passing through 0 just now.
    if samples.n_features < FEWEST_WIDE_FEATURES:
        columns = np.arange(samples.n_features)
    else:
        samples = _of_columns(samples, summary, columns)
    coef = _Search(samples, margins, model.fit_intercept, n_threads).direction(model.coef[columns])
    if coef is None:
        return None
    return list(columns[np.abs(coef) * spans[columns] > CHANGED_SCORE].tolist())


def _of_columns(samples: Samples, summary: Summary, columns: Indices) -> Samples:
    features = Features(
        samples.features.values[:, columns],
        Layout.of_matrix(None, len(columns)),
        Summary(*(each[columns] for each in summary)),
    )
    return dataclasses.replace(samples, features=features)


class _Search(NamedTuple):
    samples: Samples
    margins: Floats  # under the fit, which misplaces some row
    has_intercept: bool
    n_threads: int | None

    def direction(self, fitted: Floats) -> Floats | None:
        """Coefficients along which no row's margin falls, and the best one rises by 1."""
        is_unsaturated = self.margins <= SATURATED_MARGIN
        is_held, moved = np.zeros(len(self.margins), dtype=bool), np.flatnonzero(is_unsaturated)
        most = FEWEST_HELD + HELD_PER_COLUMN * self.samples.n_features
        while len(moved):  # until the held rows stand for all the unsaturated ones
            is_held[moved[:: 1 + len(moved) // most]] = True
            held, most = self.samples.keep_rows(is_held), 2 * most
            if not (score := self._part_that_is_0(fitted, held)).coef.any():
                return None
            gains = self.samples.margins(score.coef, score.intercept)
            moved = np.flatnonzero(is_unsaturated & ~is_held & (np.abs(gains) > UNCHANGED_SCORE))
        is_narrow = self.samples.n_features < FEWEST_WIDE_FEATURES
        allowance = EXACT_ROUNDING if is_narrow else UNCHANGED_SCORE
        is_free = np.abs(gains) > CHANGED_SCORE
        if is_narrow and is_free.any() and not _separates(gains, allowance):
            score = self._programmed(held, np.flatnonzero(is_free))
            gains = self.samples.margins(score.coef, score.intercept)
        return np.asarray(score.coef / gains.max()) if _separates(gains, allowance) else None

    def _part_that_is_0(self, coef: Floats, held: Samples) -> LinearScore:
        """A least-squares fit of 0 from `coef` leaves alone whatever moves none of those rows."""
        held = dataclasses.replace(held, targets=np.zeros(len(held.targets)))
        summary = held.summary(self.n_threads)
        offsets = centring_offsets(summary) * self.has_intercept
        design = prepare(held, summary, SQUARED, self.has_intercept, self.n_threads, offsets)
        start = np.append(coef, [coef @ (offsets - summary.mean)] * self.has_intercept)
        tolerance = UNCHANGED_SCORE**2 / len(held.order)
        found = design.minimise(normalised(held.sizes), Penalty(), tolerance, start).coef
        return self._tidied(found[: len(offsets)], summary)

    def _programmed(self, held: Samples, free: Indices) -> LinearScore:
        """The most that the free rows nearest the boundary can gain, if none of them loses."""
        from scipy.optimize import linprog

        nearest = free[np.argsort(self.margins[free], kind="stable")[:MOST_PROGRAM_ROWS]]
        rows, summary = self.samples.order[nearest], held.summary(self.n_threads)
        of_free, of_held = (
            dense_rows(held.features.values, each) - summary.mean * self.has_intercept
            for each in (rows, held.order)
        )
        units = summary.spans(self.has_intercept)
        units = np.where(units > 0, units, np.abs(of_free).max(axis=0))
        units[units == 0] = 1
        of_free *= held.targets[rows, None] / units
        of_free /= np.abs(of_free).max(axis=1, keepdims=True) + 1e-300
        none_loses = {"A_ub": -of_free, "b_ub": np.zeros(len(of_free))}
        held_stay = {"A_eq": of_held / units, "b_eq": np.zeros(len(of_held))}
        best = linprog(-of_free.sum(axis=0), **none_loses, **held_stay, bounds=(-1, 1))
        return self._tidied(best.x / units if best.success else 0 * units, summary)

    def _tidied(self, coef: Floats, held: Summary) -> LinearScore:
        """Without what is only rounding on the held rows, since an outlier would magnify that."""
        spans = held.spans(self.has_intercept)
        coef = np.where((spans > 0) & (np.abs(coef) * spans < UNCHANGED_SCORE), 0, coef)
        return LinearScore(coef, -float(coef @ held.mean) * self.has_intercept)


def _separates(gains: Floats, allowance: float) -> bool:
    best = gains.max()
    return bool(best > CHANGED_SCORE and gains.min() > -allowance * min(best, 1))
