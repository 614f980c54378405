"""The result of setting an audit's groups against each other."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable
from typing import Any

import numpy as np

from .._arrays import Floats, Indices, Labels
from ..bounds import wording
from ..bounds.certificate import Certificate, shown_intervals
from ..report.cells import confidence
from ..report.forms import columns_and_facts
from ..report.table import Panel, Shown, Table
from ..storage.results import Result
from .comparing import UNDECIDED, Comparison, Spans, rows_needed


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Contrast(Result):
    """Gaps, ratios or the four-fifths rule. They hold whenever the audit's intervals do.

    Attributes:
        groups, sizes: the labels, and the rows behind each group's own interval.
        empirical, lower, upper: the contrast on the rows, and the ends of its true value.
        verdict: "higher", "lower", "undecided" or "reference"; for the four-fifths rule, "pass",
            "fail" or "undecided".
        rows_needed: an estimate, not a proof. An undecided verdict would be settled if this
            group, and those that it is set against, each had about this many rows and their
            values stayed as they are. NaN where there is a verdict or no row, and infinity where
            no number would do.
        metric, quantity: the metric's name, and the contrast in words.
        reference: the group that the others are set against; None for the four-fifths rule.
    """

    groups: Labels
    sizes: Indices
    empirical: Floats
    lower: Floats
    upper: Floats
    verdict: Labels
    rows_needed: Floats
    metric: str
    quantity: str
    reference: Any
    method: str
    delta: float
    proved: bool
    positive: Any
    threshold: float | None
    group_names: tuple[Hashable, ...] | None

    @classmethod
    def _of(
        cls, source: Certificate, spans: Spans, compare: Comparison, quantity: str, reference: Any
    ) -> Contrast:
        (empirical, lower, upper), verdict = compare(spans)
        return cls(
            groups=source.groups,
            sizes=source.sizes,
            empirical=empirical,
            lower=lower,
            upper=upper,
            verdict=verdict,
            rows_needed=rows_needed(compare, spans, source.sizes, np.array(source.metric_range)),
            metric=source.metric,
            quantity=quantity,
            reference=reference,
            method=source.method,
            delta=source.delta,
            proved=source.proved,
            positive=source.positive,
            threshold=source.threshold,
            group_names=source.group_names,
        )

    @property
    def assumes(self) -> str:
        """What the guarantee rests on, in plain words."""
        return wording.assumptions(self.method)

    def _table(self) -> Table:
        columns, facts = columns_and_facts(vars(self))
        shown = [*shown_intervals(columns), Shown("verdict", self.verdict, "text")]
        notes = wording.decision_rule(self.positive, self.threshold)
        if (self.verdict == UNDECIDED).any():
            shown.append(Shown("rows needed (estimate)", self.rows_needed, "estimated count"))
            notes.append(
                "'Rows needed' is an estimate, not a proof: the rows that each group compared "
                "would need to settle the verdict, if the values stayed as they are."
            )
        claim = (
            f"with probability at least {confidence(self.delta)}, all of these intervals and "
            f"verdicts hold, with the rest of the audit. They are for {self.quantity}."
        )
        return Table(
            groups=self.groups,
            group_names=self.group_names,
            panels=[Panel(self.metric, self.quantity, (-np.inf, np.inf))],
            columns=columns,
            facts=facts,
            shown=shown,
            title=wording.plot_title(self.metric, self.delta, self.proved),
            lead=wording.lead(claim, self.method, self.proved),
            notes=notes + wording.cap_warning([self.metric]),
            assumes=self.assumes,
        )
