"""The result of `compare_pooling`."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Floats, Indices, Labels
from ..bounds import wording
from ..bounds.certificate import format_0_quantity
from ..malfare import PowerMean
from ..report.cells import confidence
from ..report.forms import columns_and_facts
from ..report.table import Panel, Shown, Table
from ..status import Status
from ..storage.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TROUBLES = {
    Status.STALLED: "stalled short of the tolerance",
    Status.OUT_OF_PASSES: "ran out of passes",
    Status.SEPARABLE: "found separable classes, and so no optimum (a ridge gives one)",
}


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class PoolingReport(Result):
    """For each group, the shared ("pooled") model against its own ("separate").

    Attributes:
        pooled_risk, separate_risk: estimates, by cross-validation.
        difference_error: the standard error of their difference, paired by row.
        verdict: "pool" or "separate" where the difference is clear enough to be safe for all the
            groups at once, and otherwise "undecided". It rests on the estimates, not on a proof.
        pooled_upper, separate_upper: guarantees. With probability at least `1 - delta`, all of
            them at once bound the true risks of the models trained on all the rows.
        pooled_status, separate_status: the `Status` of the shared fit, and of each group's own.
        malfare, weights: what the shared model minimised, and each group's weight in it.

    The last four are None in a report stored by version 0.1.
    """

    groups: Labels
    sizes: Indices
    pooled_risk: Floats
    separate_risk: Floats
    difference_error: Floats
    verdict: Labels
    pooled_upper: Floats
    separate_upper: Floats
    metric: str
    quantity: str
    metric_range: tuple[float, float]
    delta: float
    cv: int
    group_names: tuple[Hashable, ...] | None
    pooled_status: Status | None
    separate_status: Indices | None
    malfare: PowerMean | None
    weights: Floats | None

    @classmethod
    def _from_format_0(cls, values: dict[str, Any]) -> dict[str, Any]:
        quantity = format_0_quantity(wording.ANCHORED, values["metric"], values["metric_range"])
        unknown = dict.fromkeys(["pooled_status", "separate_status", "malfare", "weights"])
        return values | unknown | {"quantity": quantity}

    @property
    def assumes(self) -> str:
        """What the guarantees rest on, in plain words."""
        return wording.assumptions(wording.ANCHORED)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the estimates and the guarantees on `ax`, or on new axes."""
        from ..report.plots import plot_pooling

        return plot_pooling(self._table(), ax)

    def _table(self) -> Table:
        columns, facts = columns_and_facts(vars(self))
        estimated, proved = "estimated", "proved at most"
        weights = [] if self.weights is None else [Shown("weight", self.weights, "number")]
        return Table(
            groups=self.groups,
            group_names=self.group_names,
            panels=[Panel(self.metric, self.quantity, self.metric_range)],
            columns=columns,
            facts=facts,
            shown=[
                Shown("rows", self.sizes, "count"),
                *weights,
                Shown("pooled", self.pooled_risk, "number", estimated),
                Shown("separate", self.separate_risk, "number", estimated),
                Shown("± diff.", self.difference_error, "number", estimated),
                Shown("verdict", self.verdict, "text", estimated),
                Shown("pooled", self.pooled_upper, "limit", proved),
                Shown("separate", self.separate_upper, "limit", proved),
            ],
            title=wording.plot_title("To pool or not", self.delta),
            lead=f"Each group's {self.quantity} under the shared model and under its own.",
            notes=self._notes(),
            assumes=self.assumes,
        )

    def _notes(self) -> list[str]:
        notes = []
        if self.malfare is not None:
            rule = self.malfare.weights if isinstance(self.malfare.weights, str) else "the given"
            notes.append(
                f"The shared model minimises the power mean of the groups' risks with "
                f"p = {self.malfare.p:g} and {rule} weights."
            )
        notes += [
            f"Estimates and verdicts come from {self.cv}-fold cross-validation, and are not "
            "guarantees; ± is one standard error of the difference.",
            f"The proved limits all hold at once with probability at least "
            f"{confidence(self.delta)}.",
        ]
        if np.max([self.pooled_upper, self.separate_upper]) >= self.metric_range[1]:
            notes.append(
                "'none': the group has too few rows, or the model overfits (a ridge helps)."
            )
        for status, trouble in _TROUBLES.items():
            if self.pooled_status == status:
                notes.append(f"The shared fit {trouble}.")
            if count := np.count_nonzero(self.separate_status == status):
                notes.append(f"{count:,} of the separate fits {trouble}.")
        return notes + wording.cap_warning([self.metric])
