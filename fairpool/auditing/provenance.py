"""What an audit was made from."""

from __future__ import annotations

import dataclasses
from typing import Any

from .._inputs.copies import Draws, fingerprint
from .._inputs.labels import Coded
from .._runtime.version import installed_version
from .._stored import Stored
from ..model import Model
from .gathering import Part


@dataclasses.dataclass(frozen=True)
class Provenance(Stored):
    """Enough to tell whether two audits are of the same rows. It holds none of them.

    Attributes:
        version: of the fairpool that made the audit.
        model: its kind, in words; None for a column of predictions.
        fingerprint: of the rows' values in their order, whatever their container.
        remarks: what a command read, and how it prepared it.
    """

    version: str
    model: str | None
    training_rows: int
    held_out_rows: int
    fingerprint: str
    remarks: tuple[str, ...] = ()

    @classmethod
    def of(cls, model: Any, train: Part | None, test: Part | None) -> Provenance:
        return cls(
            version=installed_version(),
            model=None if model is None else _described(model),
            training_rows=0 if train is None else len(train.given.groups.codes),
            held_out_rows=0 if test is None else len(test.given.groups.codes),
            fingerprint=fingerprint(*(_draws(part) for part in (train, test) if part is not None)),
        )


def _draws(part: Part) -> Draws:
    rows = part.given
    outcomes: Any = rows.y.codes if isinstance(rows.y, Coded) else rows.y
    return Draws(rows.contents, None, outcomes, rows.groups)


def _described(model: Any) -> str:
    """Not its `repr`, which may be slow, hold an address, or show the user's data."""
    if isinstance(model, Model):
        return (
            f"linear, with {len(model.coef):,} coefficients, fitted by fairpool to the power mean "
            f"(p = {model.malfare.p:g}) of the groups' {model.loss} losses"
        )
    kind = type(model)
    return f"{kind.__name__}, from {kind.__module__.partition('.')[0]}"
