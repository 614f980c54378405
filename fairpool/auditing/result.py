"""The result of `audit`."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .._arrays import Indices, Labels
from .._inputs.labels import group_index
from ..bounds import wording
from ..bounds.certificate import Certificate, shown_intervals
from ..metrics.base import CAPPED
from ..metrics.rates import SELECTION_RATE
from ..report.cells import confidence, label_text
from ..report.page import Page
from ..report.table import Shown, Table
from ..storage.results import Result
from . import comparing
from .comparing import Spans
from .contrast import Contrast
from .provenance import Provenance
from .writeup.audited import Audited
from .writeup.page import audit_page

COLUMNS = ("sizes", "empirical", "lower", "upper", "source")
MAX_NAMED_GROUPS = 8  # in a sentence


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Audit(Result):
    """Several metrics for every group. With probability `1 - delta`, all hold at once.

    `audit[metric]` is a `Certificate`. Every gap, ratio and verdict follows from those, and so
    holds with them, however many are looked at.

    Attributes:
        certificates: one for each of `metrics`.
        groups, sizes: the labels, and all the rows that were given for each.
        reference: the group that gaps and ratios are taken against by default.
        positive, threshold, desired: as given, or as chosen by default.
        method: "held out", "anchored" (training rows), or "held out and anchored".
        proved: False if the training rows and the held-out rows contradict each other.
        training_unused: why the training rows were left out, if they were given and left out.
        provenance: the version, the model, the counts of rows and their fingerprint.
    """

    certificates: tuple[Certificate, ...]
    groups: Labels
    sizes: Indices
    reference: Any
    positive: Any
    threshold: float | None
    desired: Any
    delta: float
    method: str
    proved: bool
    training_unused: str | None
    group_names: tuple[Hashable, ...] | None
    provenance: Provenance

    @property
    def metrics(self) -> tuple[str, ...]:
        return tuple(each.metric for each in self.certificates)

    @property
    def assumes(self) -> str:
        """What the guarantee rests on, in plain words."""
        return wording.assumptions(self.method)

    def __iter__(self) -> Iterator[str]:
        return iter(self.metrics)

    def __getitem__(self, metric: str) -> Certificate:
        if metric in self:
            return self.certificates[self.metrics.index(metric)]
        hint = f" {wording.CAP_WARNING}" if f"{CAPPED}{metric}" in self else ""
        raise KeyError(f"This audit has no {metric!r}. It has {list(self.metrics)}.{hint}")

    def gaps(self, metric: str, reference: Any = None) -> Contrast:
        """Each group's value minus the reference group's."""
        return self._against(self[metric], reference, comparing.gaps, "minus")

    def ratios(self, metric: str, reference: Any = None) -> Contrast:
        """Each group's value over the reference group's."""
        if self[metric].metric_range[0] < 0:
            raise ValueError(f"{metric!r} can be negative, so it has no ratios. Use gaps.")
        return self._against(self[metric], reference, comparing.ratios, "over")

    def four_fifths(self) -> Contrast:
        """Each group's rate of the desired decision over the highest such rate, against 0.8.

        Only the two largest groups, and those with 2% of the rows, can set the highest rate.
        """
        if (obstacle := self._obstacle_to_four_fifths()) is not None:
            raise ValueError(f"The four-fifths rule needs {obstacle}.")
        selection = self[SELECTION_RATE.name]
        spans = _spans(selection)
        if self.desired != self.positive:
            spans = Spans(1 - spans.empirical, 1 - spans.upper, 1 - spans.lower)
        compare = partial(comparing.to_the_highest, comparing.rate_setters(self.sizes))
        quantity = (
            f"each group's rate of the desired decision, {label_text(self.desired)}, over the "
            "highest such rate; the four-fifths rule asks for 0.8"
        )
        return Contrast._of(selection, spans, compare, quantity, None)

    def plot(self, axes: Any = None) -> Any:
        """Draw each metric's intervals on one of `axes`, or on new ones, and return them all."""
        from ..report.plots import plot_intervals

        return plot_intervals(self._table(), axes)

    def _obstacle_to_four_fifths(self) -> str | None:
        if self.positive is None:
            return "decisions, and this is an audit of a regression"
        if self.desired is None:
            return "desired, the decision that people hope for. Pass it to audit"
        if SELECTION_RATE.name not in self:
            return f"{SELECTION_RATE.name!r} among the audit's metrics"
        return "two groups or more" if len(self.groups) < 2 else None

    def _against(self, source: Certificate, reference: Any, compare: Any, word: str) -> Contrast:
        chosen = self.reference if reference is None else reference
        place = group_index(self.groups, chosen, "reference")
        label = self.groups.tolist()[place]
        quantity = f"each group's {source.quantity} {word} that of {label_text(label)}"
        return Contrast._of(source, _spans(source), partial(compare, place), quantity, label)

    def _table(self) -> Table:
        columns = {
            name: np.concatenate([getattr(each, name) for each in self.certificates])
            for name in COLUMNS
        }
        reference = group_index(self.groups, self.reference, "reference")
        verdicts = [comparing.gaps(reference, _spans(each))[1] for each in self.certificates]
        columns["verdict"] = np.concatenate(verdicts)
        no_baseline = np.full(len(self.groups), np.nan)
        columns["baseline"] = np.concatenate(
            [no_baseline if each.baseline is None else each.baseline for each in self.certificates]
        )
        facts = {
            name: value
            for name, value in vars(self).items()
            if name not in ("certificates", "groups", "sizes")
        }
        facts["provenance"] = dataclasses.asdict(self.provenance)
        claim = (
            f"with probability at least {confidence(self.delta)}, every true value lies in its "
            f"interval and every verdict is right, all at once (method: {self.method})."
        )
        return Table(
            groups=self.groups,
            group_names=self.group_names,
            panels=[each._panel for each in self.certificates],
            columns=columns,
            facts=facts,
            shown=[*shown_intervals(columns), Shown("verdict", columns["verdict"], "text")],
            title=wording.plot_title(f"{self.method} intervals", self.delta, self.proved),
            lead=wording.lead(claim, self.method, self.proved),
            notes=self._notes(),
            assumes=self.assumes,
            is_long=True,
        )

    def _page(self) -> Page:
        rule = self.four_fifths() if self._obstacle_to_four_fifths() is None else None
        gaps = list(map(self.gaps, self.metrics))
        return audit_page(Audited(**vars(self), gaps=gaps, rule=rule))

    def _notes(self) -> list[str]:
        notes = wording.decision_rule(self.positive, self.threshold)
        if self.positive is None:
            notes.append(f"Bounded: {', '.join(each.quantity for each in self.certificates)}.")
        if self._obstacle_to_four_fifths() is None:
            notes.append(self._four_fifths_in_words())
        if self.training_unused is not None:
            notes.append(f"Only the held-out rows are used. {self.training_unused}")
        return notes + wording.cap_warning(self.metrics)

    def _four_fifths_in_words(self) -> str:
        verdicts, clauses = self.four_fifths().verdict, []
        for verdict, verb in {"fail": "fails", "pass": "passes", "undecided": "undecided"}.items():
            labels = self.groups[verdicts == verdict].tolist()
            if len(labels) > MAX_NAMED_GROUPS:
                clauses.append(f"{verb} for {len(labels):,} groups")
            elif labels:
                clauses.append(f"{verb} for {' / '.join(map(label_text, labels))}")
        return f"Four-fifths rule on the decision {label_text(self.desired)}: {'; '.join(clauses)}."


def _spans(certificate: Certificate) -> Spans:
    return Spans(certificate.empirical, certificate.lower, certificate.upper)
