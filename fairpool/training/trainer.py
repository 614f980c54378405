"""The settings of a fit, and the solve that they describe."""

from __future__ import annotations

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Floats
from .._core.rows import ROWS_PER_TILE
from .._core.scales import blurred_constants
from .._inputs.categories import Level
from .._inputs.indicators import one_hot
from .._inputs.numeric import Layout, Summary
from .._inputs.samples import Samples
from .._inputs.settings import as_flag, as_positive, as_radius, as_ridge
from .._problem import centring_offsets, decrement_caution
from .._solving import Design, Penalty, Solution, prepare
from ..losses import Loss, as_loss
from ..malfare import PowerMean, as_malfare, row_means
from ..model import Model
from ..status import Status
from .ridge import RIDGE_FOR_CATEGORIES, ridge_curvatures
from .second_fits import checked_by_second_fits

DEFAULT_MALFARE = PowerMean()
DEFAULT_TOL = 1e-6
# A regression also aims for so many times `tol` of its own objective, which binds from an R² of
# 0.99. Each round can then gain four digits, and a float64 baseline has only sixteen.
TOLS_OF_OBJECTIVE, POLISHING_ROUNDS = 100, 4


class Fitted(NamedTuple):
    model: Model
    allowed_gap: float  # by `tol`
    design: Samples  # with a column for each of the model's coefficients


class Trainer(NamedTuple):
    """The checked settings of a fit."""

    loss: Loss
    malfare: PowerMean
    radius: float | None
    fit_intercept: bool
    tol: float
    ridge: float | None = None  # None leaves it to the table

    @classmethod
    def checked(
        cls, loss: Any, malfare: Any, radius: Any, fit_intercept: Any, tol: Any, ridge: Any = None
    ) -> Trainer:
        return cls(
            as_loss(loss),
            as_malfare(malfare),
            as_radius(radius),
            as_flag(fit_intercept, "fit_intercept"),
            as_positive(tol, "tol"),
            as_ridge(ridge),
        )

    def train(self, samples: Samples, n_threads: int | None) -> Fitted:
        design, levels = one_hot(samples, n_threads)
        ridge, summary = self._ridge_for(samples), design.summary(n_threads)
        model, allowed_gap = self._solve(design, summary, ridge, n_threads)

        def refit(rows: Samples, tol: float, guess: Model | None) -> Model:
            trainer = self._replace(tol=tol)
            return trainer._solve(rows, rows.summary(n_threads), 0.0, n_threads, guess)[0]

        if self.radius is None and not ridge:
            model = checked_by_second_fits(model, allowed_gap, design, summary, refit, n_threads)
        if levels:
            model = _with_levels(model, samples.features.layout, levels, design)
        return Fitted(model, allowed_gap, design)

    def _ridge_for(self, samples: Samples) -> float:
        if self.ridge is not None:
            return self.ridge
        return RIDGE_FOR_CATEGORIES if samples.features.categories and self.radius is None else 0.0

    def _solve(
        self,
        samples: Samples,
        summary: Summary,
        ridge: float,
        n_threads: int | None,
        guess: Model | None = None,
    ) -> tuple[Model, float]:
        d = samples.n_features
        # Only a free intercept can absorb an offset: a ball is tied to the user's coordinates.
        free_intercept = self.fit_intercept and self.radius is None
        offsets = centring_offsets(summary) if free_intercept else np.zeros(d)
        # Once centred, such a column would have its rounding fitted. Left so, it is an intercept.
        if blurred := blurred_constants(summary) if free_intercept else []:
            offsets[blurred] = 0
        parts, weights = self._weighted_parts(samples)
        design = prepare(parts, summary, self.loss, self.fit_intercept, n_threads, offsets)
        at_zero, constant, at_constant = self._baselines(design, weights)
        start = np.zeros(d + self.fit_intercept)
        start[d:] = constant
        if guess is not None:
            start[:d], start[d:] = guess.coef, guess.intercept + offsets @ guess.coef
        # Half of the allowance, so that a later check of the gap has room to confirm it.
        aim = self.tol * (min(at_zero, at_constant) if self.fit_intercept else at_zero) / 2
        if self.radius is None and self.loss.classifies:
            aim *= decrement_caution(samples, summary)
        curvatures = None
        if ridge:
            curvatures = np.zeros(len(start))  # an intercept goes free
            curvatures[:d] = ridge_curvatures(ridge, self.loss, samples, summary)
        penalty = Penalty(curvatures, radius=math.inf if self.radius is None else self.radius)
        minimum = design.minimise(weights, penalty, aim, start, self.malfare.p)
        if not self.loss.classifies and len(samples.order) > len(start):
            minimum = self._polished(minimum, design, weights, penalty)
        # A constant target leaves a baseline of 0, and a gap that is all rounding.
        allowed_gap = max(self.tol * (at_constant if free_intercept else at_zero), 1e-30 * at_zero)
        coef, gap = minimum.coef[:d], max(minimum.value - minimum.lower_bound, 0.0)
        # The solver also calls it converged when only rounding is left, which may exceed `tol`.
        shortfall = Status(minimum.status) or Status.STALLED
        intercept, risks = float(minimum.coef[d:].sum() - (offsets * coef).sum()), minimum.risks
        if blurred:
            intercept += float(coef[blurred] @ summary.mean[blurred])
            coef[blurred] = 0
        if parts is not samples:
            risks = samples.risks(self.loss.metric.of_scores, coef, intercept)
        model = Model(
            coef=coef,
            intercept=intercept,
            groups=samples.groups,
            sizes=samples.sizes,
            risks=risks,
            objective=minimum.value,
            gap=gap,
            loss=self.loss.name,
            malfare=self.malfare,
            radius=self.radius,
            fit_intercept=self.fit_intercept,
            tol=self.tol,
            classes=samples.classes,
            feature_names=samples.features.layout.names,
            status=Status.CONVERGED if gap <= allowed_gap else shortfall,
            ridge=ridge,
            penalty=minimum.penalty,
        )
        return model, allowed_gap

    def _polished(
        self, found: Solution, design: Design, weights: Floats, penalty: Penalty
    ) -> Solution:
        """Where a regression explains nearly all, `tol` of the baseline may be most of the rest."""
        for _ in range(POLISHING_ROUNDS):
            aim = TOLS_OF_OBJECTIVE * self.tol * found.value
            if found.status != Status.CONVERGED or found.value - found.lower_bound <= aim:
                break
            finer = design.minimise(weights, penalty, aim / 2, found.coef, self.malfare.p)
            if not finer.value < found.value:
                break
            found = finer._replace(lower_bound=max(found.lower_bound, finer.lower_bound))
        return found

    def _weighted_parts(self, samples: Samples) -> tuple[Samples, Floats]:
        """The groups, unless they are too small to fill a tile and a plain sum lets them merge."""
        weights = self.malfare.group_weights(samples.groups, samples.sizes)
        is_sum_by_size = self.malfare.p == 1 and isinstance(self.malfare.weights, str)
        if not is_sum_by_size or len(samples.order) >= ROWS_PER_TILE * len(weights):
            return samples, weights
        parts = samples.merged(samples.sizes)
        if len(parts.sizes) == len(weights):
            return samples, weights
        places = parts.groups.searchsorted(samples.sizes)
        return parts, np.bincount(places, weights).astype(float)

    def _baselines(self, design: Design, weights: Floats) -> tuple[float, float, float]:
        """The malfare of the zero model, a near-best constant score, and the malfare of that."""
        means, variances = design.target_moments()
        scores = np.append(self.loss.constant_scores(means), 0.0)
        risks = self.loss.constant_risks(scores[:, np.newaxis], means, variances)
        values = row_means(risks, self.malfare.p, weights)
        return float(values[-1]), float(scores[values.argmin()]), float(values.min())


def _with_levels(
    model: Model, layout: Layout, levels: list[tuple[Level, ...]], design: Samples
) -> Model:
    """A model of indicator columns, as one of the table behind them."""
    starts = np.cumsum([len(layout.numbers), *map(len, levels)])[:-1]
    unseen = np.add.reduceat(model.coef * design.features.summary.mean, starts)
    levels_at = dict(zip(layout.categories, levels, strict=True))
    return dataclasses.replace(
        model,
        feature_names=layout.names,
        levels=tuple(map(levels_at.get, range(layout.width))),
        unseen=tuple(unseen.tolist()),
    )
