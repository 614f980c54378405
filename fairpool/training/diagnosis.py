"""What a user must be told about a fit, with the true reason."""

from __future__ import annotations

import dataclasses

import numpy as np

from .._arrays import Flags
from .._inputs.samples import Samples
from .._warnings import ConvergenceWarning, FairpoolWarning
from ..malfare import normalised
from ..model import Model
from ..report.cells import counted
from ..status import Status
from .separation import separating_columns
from .trainer import Trainer

MAX_NAMED = 5  # columns or groups, in one message
NEARLY_MINIMAX = 16  # from this p on, a weight w counts only as w^(1/16)
# Below this, a group's mean loss has a standard error of over a tenth of itself, since a row's
# loss varies about as much as its mean. Groups' true risks seldom differ by much more.
FEWEST_ROWS_TO_ESTIMATE = 50


def diagnosed(
    trainer: Trainer, samples: Samples, n_threads: int | None
) -> tuple[Model, list[FairpoolWarning]]:
    """The model with its final status, and the warnings that go with it."""
    model, allowed_gap, design = trainer.train(samples, n_threads)
    complaints: list[FairpoolWarning] = []
    if (columns := separating_columns(model, design, n_threads)) is not None:
        model = dataclasses.replace(model, status=Status.SEPARABLE)
        complaints.append(ConvergenceWarning(_separation(columns, design)))
    elif model.status != Status.CONVERGED:
        complaints.append(ConvergenceWarning(_shortfall(model, allowed_gap)))
    if groups := _small_deciding_groups(model):
        complaints.append(FairpoolWarning(_small_groups_decide(groups, model.malfare.p)))
    return model, complaints


def listing(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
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
    """Those whose high risks steer the fit, where other groups have rows enough."""
    small = model.sizes < FEWEST_ROWS_TO_ESTIMATE
    if model.malfare.p == 1 or small.all() or not small.any() or not model.risks.max() > 0:
        return []
    deciding = small & (_at_the_top(model) if model.malfare.p >= NEARLY_MINIMAX else _loud(model))
    pairs = zip(model.groups[deciding].tolist(), model.sizes[deciding].tolist(), strict=True)
    return [f"{label!r} ({counted(size, 'row')})" for label, size in pairs]


def _at_the_top(model: Model) -> Flags:
    # Tied groups are level only as far as the solver went.
    return np.asarray(model.risks >= (model.objective - model.penalty) * (1 - np.sqrt(model.tol)))


def _loud(model: Model) -> Flags:
    """Groups whose risk has doubled their say, and which supply most of the fit's variance."""
    weights = model.malfare.group_weights(model.groups, model.sizes)
    say = normalised(weights * (model.risks / model.risks.max()) ** (model.malfare.p - 1))
    return np.asarray((say > 2 * weights) & (normalised(say**2 / model.sizes) > 0.5))


def _small_groups_decide(groups: list[str], p: float) -> str:
    kind = "minimax fit" if p >= NEARLY_MINIMAX else f"fit with p={p:g}"
    return (
        f"This {kind} is decided by {listing(groups)}: too few rows to estimate a risk, so the "
        "model follows their noise. Merge small groups, or use a lower p: at p=1, only the "
        "weights count."
    )
