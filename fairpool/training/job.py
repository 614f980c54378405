"""`fit`: from the user's rows to a model, with a warning where it is not what was asked for."""

from __future__ import annotations

import warnings
from typing import Any

from .._inputs.samples import Samples, as_samples
from .._inputs.settings import as_thread_count
from ..malfare import PowerMean
from ..model import Model
from .diagnosis import diagnosed
from .trainer import DEFAULT_MALFARE, DEFAULT_TOL, Trainer


def fit(
    X: Any,
    y: Any,
    groups: Any,
    *,
    loss: str,
    malfare: PowerMean = DEFAULT_MALFARE,
    radius: float | None = None,
    ridge: float | None = None,
    fit_intercept: bool = True,
    tol: float = DEFAULT_TOL,
    n_threads: int | None = None,
) -> Model:
    """Minimise the malfare of the groups' mean losses over linear models.

    Args:
        X: features, `(n, d)`: an array, a data frame or a sparse matrix. They need no scaling.
            A frame's text and categorical columns get a coefficient for each level.
        y: two classes in any labels, or numbers for the squared loss.
        groups: a label for each row, or several columns whose intersections are the groups.
        loss: "logistic" or "squared".
        malfare: how the groups' risks combine.
        radius: a limit on the l1 norm of the coefficients, intercept included, or None.
        ridge: the strength of an l2 penalty beside the malfare, like scikit-learn's `1/C` or
            `alpha` on standardised numbers and plain indicators. The default is 1 for a table with
            categories and no radius, and otherwise 0.
        fit_intercept: whether to add a constant feature.
        tol: the gap allowed, relative to the malfare of the zero model (with an intercept and
            no radius, of the best constant model). A regression also aims for `100 * tol` of its
            own objective.
        n_threads: at most this many threads; by default, OpenMP's setting.

    The model's `status` says how the fit ended. Unless it converged, a `ConvergenceWarning` gives
    the reason: `tol` was missed, or no optimum exists because a column separates the classes and
    there is no ridge or radius. A `FairpoolWarning` names a very small group that decides a
    minimax fit.
    """
    trainer = Trainer.checked(loss, malfare, radius, fit_intercept, tol, ridge)
    n_threads = as_thread_count(n_threads)
    samples = as_samples(X, y, groups, classify=trainer.loss.classifies, n_threads=n_threads)
    return train_and_warn(trainer, samples, n_threads)


def train_and_warn(trainer: Trainer, samples: Samples, n_threads: int | None) -> Model:
    """Warnings point at the caller's caller."""
    model, complaints = diagnosed(trainer, samples, n_threads)
    for complaint in complaints:
        warnings.warn(complaint, stacklevel=3)
    return model
