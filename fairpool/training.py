"""Training one model on all groups by minimising the malfare of their risks."""

from __future__ import annotations

import warnings
from typing import Any, NamedTuple

import numpy as np

from ._inputs.samples import Samples, as_samples
from ._inputs.settings import as_flag, as_positive, as_radius, as_thread_count
from ._problem import Problem, centring_offsets
from ._warnings import ConvergenceWarning
from .losses import Loss, as_loss
from .malfare import PowerMean, as_malfare, row_means
from .model import Model

DEFAULT_MALFARE = PowerMean()
DEFAULT_TOL = 1e-6


def fit(
    X: Any,
    y: Any,
    groups: Any,
    *,
    loss: str,
    malfare: PowerMean = DEFAULT_MALFARE,
    radius: float | None = None,
    fit_intercept: bool = True,
    tol: float = DEFAULT_TOL,
    n_threads: int | None = None,
) -> Model:
    """Minimise the malfare of the groups' mean losses over linear models.

    Args:
        X: features, `(n, d)`: an array, a data frame or a sparse matrix. They need no scaling.
        y: two classes in any labels, or numbers for the squared loss.
        groups: a label for each row, or several columns whose intersections are the groups.
        loss: "logistic" or "squared".
        malfare: how the groups' risks combine.
        radius: a limit on the l1 norm of the coefficients, intercept included, or None.
        fit_intercept: whether to add a constant feature.
        tol: the gap allowed, relative to the malfare of the zero model (with an intercept and
            no radius, of the best constant model).
        n_threads: at most this many threads; by default, OpenMP's setting.

    Warns with a `ConvergenceWarning` if `tol` is missed, or if no optimum exists because the
    classes are separable and there is no radius.
    """
    recipe = Recipe.checked(loss, malfare, radius, fit_intercept, tol)
    n_threads = as_thread_count(n_threads)
    samples = as_samples(X, y, groups, classify=recipe.loss.classifies, n_threads=n_threads)
    return train_and_warn(recipe, samples, n_threads)


def train_and_warn(recipe: Recipe, samples: Samples, n_threads: int | None) -> Model:
    """Warnings point at the caller's caller."""
    model, allowed_gap = recipe.train(samples, n_threads)
    if _separates(model, samples):
        warnings.warn(
            "The classes are perfectly separable, and under separation no finite model is "
            "optimal: the size of these coefficients is arbitrary. Set a radius.",
            ConvergenceWarning,
            stacklevel=3,
        )
    elif not model.gap <= allowed_gap:
        warnings.warn(
            f"The fit stopped at a gap of {model.gap:.2g}, above the {allowed_gap:.2g} that "
            f"tol={recipe.tol:g} allows. Usually rounding is the limit: raise tol, lower the "
            "radius, or rescale the largest features.",
            ConvergenceWarning,
            stacklevel=3,
        )
    return model


class Recipe(NamedTuple):
    """The checked settings of a fit."""

    loss: Loss
    malfare: PowerMean
    radius: float | None
    fit_intercept: bool
    tol: float

    @classmethod
    def checked(cls, loss: Any, malfare: Any, radius: Any, fit_intercept: Any, tol: Any) -> Recipe:
        return cls(
            as_loss(loss),
            as_malfare(malfare),
            as_radius(radius),
            as_flag(fit_intercept, "fit_intercept"),
            as_positive(tol, "tol"),
        )

    def train(self, samples: Samples, n_threads: int | None) -> tuple[Model, float]:
        """The model, and the gap that `tol` allows it."""
        d = samples.n_features
        # Only a free intercept can absorb an offset: a ball is tied to the user's coordinates.
        free_intercept = self.fit_intercept and self.radius is None
        offsets = centring_offsets(samples.summary(n_threads)) if free_intercept else np.zeros(d)
        problem = Problem.build(
            samples, self.loss, self.malfare, self.radius, self.fit_intercept, n_threads, offsets
        )
        at_zero, constant, at_constant = self._baselines(problem)
        start = np.zeros(d + self.fit_intercept)
        start[d:] = constant
        # Half of the allowance, so that a later check of the gap has room to confirm it.
        aim = self.tol * (min(at_zero, at_constant) if self.fit_intercept else at_zero) / 2
        if self.radius is None and self.loss.classifies:
            aim *= min(1, 1e4 * _least_relative_entry(samples))
        minimum = problem.minimise(aim, start)
        coef = minimum.coef[:d]
        model = Model(
            coef=coef,
            intercept=float(minimum.coef[d:].sum() - (offsets * coef).sum()),
            groups=samples.groups,
            sizes=samples.sizes,
            risks=minimum.risks,
            objective=minimum.value,
            gap=max(minimum.value - minimum.lower_bound, 0.0),
            loss=self.loss.name,
            malfare=self.malfare,
            radius=self.radius,
            fit_intercept=self.fit_intercept,
            tol=self.tol,
            classes=samples.classes,
            feature_names=samples.features.names,
        )
        # A constant target leaves a baseline of 0, and a gap that is all rounding.
        allowed_gap = max(self.tol * (at_constant if free_intercept else at_zero), 1e-30 * at_zero)
        return model, allowed_gap

    def _baselines(self, problem: Problem) -> tuple[float, float, float]:
        """The malfare of the zero model, a near-best constant score, and the malfare of that."""
        means, variances = problem.rows.target_moments()
        scores = np.append(self.loss.constant_scores(means), 0.0)
        risks = self.loss.constant_risks(scores[:, np.newaxis], means, variances)
        values = row_means(risks, problem.p, problem.weights)
        return float(values[-1]), float(scores[values.argmin()]), float(values.min())


def _least_relative_entry(samples: Samples) -> float:
    """In a few rows, the smallest non-zero entry as a share of its column's largest.

    One huge entry, such as a code for "missing", can supply nearly all of its column's curvature.
    The Newton decrement then understates the gap, until it has fallen to about this share.
    """
    features = samples.features
    entries = np.abs(features.values[samples.order[:: 1 + len(samples.order) // 32]])
    smallest = entries.min(axis=0, where=entries > 0, initial=np.inf)
    return float(np.min(smallest / np.maximum(features.summary.largest, 1e-300)))


def _separates(model: Model, samples: Samples) -> bool:
    if model.classes is None or model.radius is not None or model.objective > 0.1:
        return False
    return bool(np.all(samples.targets * samples.scores(model.coef, model.intercept) > 0))
