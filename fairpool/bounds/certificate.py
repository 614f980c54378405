"""The result of `certify`."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._arrays import Flags, Floats, Indices, Labels
from .._tables import Column, GroupTable, interval_text, number_cells
from ..losses import METRICS

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Intervals(NamedTuple):
    """What a method proves, before it is cut to the metric's range."""

    empirical: Floats
    lower: Floats
    upper: Floats
    metric_range: tuple[float, float]
    rademacher: Floats | None = None
    epsilon: Floats | None = None
    converged: Flags | None = None

    def cut(self) -> tuple[Floats, Floats]:
        low, high = self.metric_range
        return (
            np.minimum(np.maximum(self.lower, low), self.empirical),
            np.maximum(np.minimum(self.upper, high), self.empirical),
        )


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Certificate(GroupTable):
    """With probability at least `1 - delta`, all groups' true risks lie in `[lower, upper]`.

    Attributes:
        groups, sizes: the labels, sorted, and the rows in each group.
        empirical: the metric on the training rows.
        lower, upper: the ends, cut to `metric_range`.
        deviation: the larger distance from `empirical` to an end, before that cut.
        malfare_interval: the same for the true malfare, if the model carries a malfare.
        proved: False only for the poster's constants as published.
        rademacher, epsilon: for "uniform" and "restricted", `deviation` is at most twice their sum.
        converged: for "restricted", whether all of a group's suprema reached their tolerance.
            One that did not leaves the interval valid, but wider than it need be.
    """

    groups: Labels
    sizes: Indices
    empirical: Floats
    lower: Floats
    upper: Floats
    deviation: Floats
    malfare_interval: tuple[float, float] | None
    method: str
    metric: str
    metric_range: tuple[float, float]
    delta: float
    proved: bool
    rademacher: Floats | None
    epsilon: Floats | None
    converged: Flags | None
    group_names: tuple[Hashable, ...] | None

    @property
    def vacuous(self) -> Flags:
        """Where the interval is the metric's whole range, and so says nothing."""
        return (self.lower <= self.metric_range[0]) & (self.upper >= self.metric_range[1])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each group's interval on `ax`, or on new axes."""
        from ..plotting import plot_certificate

        return plot_certificate(self, ax)

    @property
    def _quantity(self) -> str:
        return quantity_name(self.method, self.metric, self.metric_range)

    def _columns(self) -> list[Column]:
        marks = {
            "says nothing": self.vacuous,
            "no upper limit": self.upper >= self.metric_range[1],
            "allows worse than a coin": (self.upper > np.log(2)) & (self.metric == "log_loss"),
        }
        notes = np.select(list(marks.values()), list(marks), "")
        return [
            Column("empirical", number_cells(self.empirical)),
            Column("lower", number_cells(self.lower, -1)),
            Column("upper", number_cells(self.upper, 1)),
            Column("", notes.tolist(), is_text=True),
        ]

    def _captions(self) -> tuple[str, list[str]]:
        claim = (
            f"ith probability at least {confidence(self.delta)}, every group's true "
            f"{self._quantity} lies in its interval, all at once (method: {self.method})."
        )
        notes = []
        if self.malfare_interval is not None:
            interval = interval_text(*self.malfare_interval)
            notes.append(f"The true malfare of these risks then lies in {interval}.")
        if self.converged is not None and not self.converged.all():
            notes.append(
                "Some suprema stopped short of their tolerance (see `converged`). That can only "
                "widen an interval."
            )
        if self.proved:
            return f"W{claim}", notes
        return f"NOT PROVED: the published constants claim that, w{claim}", notes


def confidence(delta: float) -> str:
    return f"{100 * (1 - delta):.10g}%" if delta >= 1e-6 else f"1 - {delta:g}"


def quantity_name(method: str, metric: str, metric_range: tuple[float, float]) -> str:
    capped = method == "anchored" and metric == "squared_error"
    return METRICS[metric].title + (f" (capped at {metric_range[1]:g})" if capped else "")
