"""One metric's intervals, for every group."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Flags, Floats, Indices, Labels
from ..metrics import METRICS
from ..report.cells import confidence, interval_text
from ..report.forms import columns_and_facts
from ..report.table import Panel, Shown, Table
from ..storage.results import Result
from . import wording
from .intervals import Intervals

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Certificate(Result):
    """With probability at least `1 - delta`, all groups' true values lie in `[lower, upper]`.

    Attributes:
        groups, sizes: the labels, and the rows behind each group's interval.
        empirical: the metric on those rows; NaN where there are none.
        lower, upper: the ends, cut to `metric_range`.
        deviation: the larger distance from `empirical` to an end, before that cut.
        metric, quantity: what is bounded, by name and in words. The name starts with "capped_"
            if a regression's cap changed a row.
        proved: False for the poster's constants as published, and for an audit whose two kinds
            of rows contradict each other.
        malfare_interval: the same for the true malfare, if the model carries a malfare.
        rademacher, epsilon: for "uniform" and "restricted", `deviation` is at most twice their sum.
        converged: for "restricted", whether all of a group's suprema reached their tolerance.
            One that did not leaves the interval valid, but wider than it need be.
        source: in an audit, the rows that each interval came from: "held out", "training",
            "all" (both kinds) or "none".
        positive, threshold: a classifier's positive label, and the threshold if one was given.
        baseline: for a loss in an audit, that of predicting each group's base rate (or its mean
            target) on the same rows. It is an estimate.
    """

    groups: Labels
    sizes: Indices
    empirical: Floats
    lower: Floats
    upper: Floats
    deviation: Floats
    method: str
    metric: str
    quantity: str
    metric_range: tuple[float, float]
    delta: float
    group_names: tuple[Hashable, ...] | None
    proved: bool = True
    malfare_interval: tuple[float, float] | None = None
    rademacher: Floats | None = None
    epsilon: Floats | None = None
    converged: Flags | None = None
    source: Labels | None = None
    positive: Any = None
    threshold: float | None = None
    baseline: Floats | None = None

    @classmethod
    def _of(cls, intervals: Intervals, **fields: Any) -> Certificate:
        (lower, upper), empirical = intervals.cut(), intervals.empirical
        deviation = np.maximum(intervals.upper - empirical, empirical - intervals.lower)
        ends: dict[str, Any] = {"lower": lower, "upper": upper, "deviation": deviation}
        return cls(**intervals._asdict() | ends | fields)

    @classmethod
    def _from_format_0(cls, values: dict[str, Any]) -> dict[str, Any]:
        quantity = format_0_quantity(values["method"], values["metric"], values["metric_range"])
        unknown = dict.fromkeys(["source", "positive", "threshold", "baseline"])
        return values | unknown | {"quantity": quantity}

    @property
    def vacuous(self) -> Flags:
        """Where the interval is the metric's whole range, and so says nothing."""
        return (self.lower <= self.metric_range[0]) & (self.upper >= self.metric_range[1])

    @property
    def assumes(self) -> str:
        """What the guarantee rests on, in plain words."""
        return wording.assumptions(self.method)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each group's interval on `ax`, or on new axes."""
        from ..report.plots import plot_intervals

        drawn: Axes = plot_intervals(self._table(), ax)[0]
        return drawn

    @property
    def _panel(self) -> Panel:
        return Panel(self.metric, self.quantity, self.metric_range)

    def _table(self) -> Table:
        columns, facts = columns_and_facts(vars(self))
        claim = (
            f"with probability at least {confidence(self.delta)}, every group's true "
            f"{self.quantity} lies in its interval, all at once (method: {self.method})."
        )
        return Table(
            groups=self.groups,
            group_names=self.group_names,
            panels=[self._panel],
            columns=columns,
            facts=facts,
            shown=[*shown_intervals(columns), Shown("", self._marks(), "text")],
            title=wording.plot_title(f"{self.method} intervals", self.delta, self.proved),
            lead=wording.lead(claim, self.method, self.proved),
            notes=self._notes(),
            assumes=self.assumes,
        )

    def _marks(self) -> Labels:
        marks = {
            "says nothing": self.vacuous,
            "no upper limit": self.upper >= self.metric_range[1],
            "allows worse than a coin": (self.upper > np.log(2)) & (self.metric == "log_loss"),
        }
        return np.select(list(marks.values()), list(marks), "")

    def _notes(self) -> list[str]:
        notes = wording.decision_rule(self.positive, self.threshold)
        notes += wording.cap_warning([self.metric])
        if self.malfare_interval is not None:
            interval = interval_text(*self.malfare_interval)
            notes.append(f"The true malfare of these risks then lies in {interval}.")
        if self.converged is not None and not self.converged.all():
            notes.append(
                "Some suprema stopped short of their tolerance (see `converged`). That can only "
                "widen an interval."
            )
        return notes


def shown_intervals(columns: dict[str, Labels]) -> list[Shown]:
    """The columns that every table of intervals prints."""
    shown = [
        Shown("rows", columns["sizes"], "count"),
        Shown("empirical", columns["empirical"], "number"),
        Shown("lower", columns["lower"], "lower"),
        Shown("upper", columns["upper"], "upper"),
    ]
    if "source" in columns and len(set(columns["source"].tolist()) - {"none"}) > 1:
        shown.insert(1, Shown("from", columns["source"], "text"))
    return shown


def format_0_quantity(method: str, metric: str, metric_range: tuple[float, float]) -> str:
    """Results of format 0 stored no words for their metric."""
    title = next(each.title for each in METRICS if each.name == metric)
    capped = method == "anchored" and metric == "squared_error"
    return f"{title} (capped at {metric_range[1]:g})" if capped else title
