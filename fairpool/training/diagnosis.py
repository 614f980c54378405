"""What a user must be told about a fit, with the true reason."""

from __future__ import annotations

import dataclasses

import numpy as np

from .._inputs.samples import Samples
from .._warnings import ConvergenceWarning, FairpoolWarning
from ..model import Model
from ..status import Status
from .recipe import Recipe
from .separation import separating_columns

MAX_NAMED = 5  # columns or groups, in one message
NEARLY_MINIMAX = 16  # from this p on, a weight w counts only as w^(1/16)
# Below this, a group's mean loss has a standard error of over a tenth of itself, since a row's
# loss varies about as much as its mean. Groups' true risks seldom differ by much more.
FEWEST_ROWS_TO_ESTIMATE = 50


def diagnosed(
    recipe: Recipe, samples: Samples, n_threads: int | None
) -> tuple[Model, list[FairpoolWarning]]:
    """The model with its final status, and the warnings that go with it."""
    model, allowed_gap, design = recipe.train(samples, n_threads)
    complaints: list[FairpoolWarning] = []
    if (columns := separating_columns(model, design, n_threads)) is not None:
        model = dataclasses.replace(model, status=Status.SEPARABLE)
        complaints.append(ConvergenceWarning(_separation(columns, design)))
    elif model.status != Status.CONVERGED:
        complaints.append(ConvergenceWarning(_shortfall(model, allowed_gap)))
    if groups := _small_deciding_groups(model):
        complaints.append(FairpoolWarning(_small_minimax(groups)))
    return model, complaints


def listing(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED:,} more" * (len(names) > MAX_NAMED)
    return ", ".join(names[:MAX_NAMED]) + more


def _separation(columns: list[int], samples: Samples) -> str:
    names = listing([samples.features.column_name(column) for column in columns])
    return (
        f"Some rows' classes are perfectly separable by {names or 'the intercept'}. Under such "
        "separation no finite model is optimal, so the size of those coefficients is arbitrary. "
        "Set ridge=1, or a radius."
    )


def _shortfall(model: Model, allowed_gap: float) -> str:
    if model.status == Status.OUT_OF_PASSES:
        cause = "It ran out of passes over the rows while still improving"
    else:
        cause = "Rounding left it no way to improve"
    return (
        f"The fit stopped at a gap of {model.gap:.2g}, above the {allowed_gap:.2g} that "
        f"tol={model.tol:g} allows. {cause}: raise tol, set a smaller radius, or rescale the "
        "largest features."
    )


def _small_deciding_groups(model: Model) -> list[str]:
    """Those at the top of a minimax fit, where other groups have rows enough."""
    small = model.sizes < FEWEST_ROWS_TO_ESTIMATE
    if model.malfare.p < NEARLY_MINIMAX or small.all():
        return []
    # Tied groups are level only as far as the solver went.
    deciding = small & (model.risks >= (model.objective - model.penalty) * (1 - np.sqrt(model.tol)))
    pairs = zip(model.groups[deciding].tolist(), model.sizes[deciding].tolist(), strict=True)
    return [f"{label!r} ({size} row{'s' * (size > 1)})" for label, size in pairs]


def _small_minimax(groups: list[str]) -> str:
    return (
        f"This minimax fit is decided by {listing(groups)}: too few rows to estimate a risk, so "
        "the model follows their noise. Merge small groups, or use a lower p, such as 2, where the "
        "tempered weights count."
    )
