"""Each metric of an audit, with what the page says about it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Flags, Floats, Indices
from ..._inputs.labels import group_index
from ...bounds.certificate import Certificate
from ...metrics import METRICS
from ...metrics.base import CAPPED
from ...metrics.rates import Rate
from ...report.cells import label_text
from ...report.page import sentence_case
from ...report.scale import PERCENT, Scale
from ..comparing import rate_setters
from ..contrast import Contrast
from .audited import Audited

_OF_DECISIONS = {
    "selection_rate": "the share of people who get the decision {positive}",
    "false_positive_rate": (
        "how often the decision is {positive} for people whose outcome is not {positive}"
    ),
    "false_negative_rate": (
        "how often the decision is not {positive} for people whose outcome is {positive}"
    ),
    "error": "how often the decision does not match the outcome",
    "precision": "how often the decision {positive} turns out to be right",
    "brier": "how far the predicted chances are from the outcomes, from 0 (perfect) to 1",
    "bias": "how far the predicted chance of {positive} lies above its real frequency, on average",
}
_OF_NUMBERS = {
    "squared_error": "the average square of the distance from prediction to outcome",
    "absolute_error": "the average distance from prediction to outcome",
    "bias": "how far the prediction lies above the outcome, on average",
}
_NO_MODEL = {
    "decisions": "more common outcome",
    "probabilities": "base rate (how often its outcome is {positive})",
    "scores": "average outcome",
}


class Measure(NamedTuple):
    name: str  # as it stands inside a sentence
    meaning: str
    no_model: str  # what its baseline predicts for a group
    scale: Scale
    values: Certificate
    gaps: Contrast
    more_rows: Floats  # that would settle each undecided gap

    @property
    def heading(self) -> str:
        return sentence_case(self.name)

    @property
    def caption(self) -> str:
        return f"{sentence_case(self.meaning)}."


def quoted(label: object) -> str:
    """So that a label such as 1 or "no" cannot be read as part of its sentence."""
    return f"“{label_text(label)}”"


def measures_of(audit: Audited) -> list[Measure]:
    return [_measure(audit, *pair) for pair in zip(audit.certificates, audit.gaps, strict=True)]


def _measure(audit: Audited, values: Certificate, gaps: Contrast) -> Measure:
    key, classifies = values.metric.removeprefix(CAPPED), audit.positive is not None
    metric = next(each for each in METRICS if (each.name, each.classifies) == (key, classifies))
    meaning = (_OF_DECISIONS if classifies else _OF_NUMBERS).get(key, metric.title)
    is_reference = np.arange(len(audit.groups)) == group_index(audit.groups, audit.reference)
    title = "bias" if key == "bias" else metric.title
    return Measure(
        name=title if key == values.metric else f"capped {title}",
        meaning=meaning.format(positive=quoted(audit.positive)),
        no_model=_NO_MODEL[metric.reads].format(positive=quoted(audit.positive)),
        scale=PERCENT if isinstance(metric, Rate) else Scale.suiting(values.empirical),
        values=values,
        gaps=gaps,
        more_rows=_more_rows(gaps, audit.sizes, is_reference),
    )


def more_rows_for_four_fifths(audit: Audited, rule: Contrast) -> Floats:
    return _more_rows(rule, audit.sizes, rate_setters(audit.sizes))


def _more_rows(contrast: Contrast, group_sizes: Indices, set_against: Flags) -> Floats:
    """From the size that each cell needs to the rows to collect, in all the groups compared.

    A cell may hold only a part of its group's rows, such as those with one outcome.
    """
    rows_per_counted = group_sizes / np.maximum(contrast.sizes, 1)
    more = contrast.rows_needed.copy()
    for size in np.unique(more[np.isfinite(more)]):
        lacking = np.maximum(size - contrast.sizes, 0) * rows_per_counted
        cells = contrast.rows_needed == size
        more[cells] = (lacking * ~set_against)[cells] + lacking[set_against].sum()
    return more


def rough_count(rows: float) -> str:
    """To two digits at most, since it is an estimate."""
    if not math.isfinite(rows):
        return "" if math.isnan(rows) else "too close to tell"
    return f"about {max(float(f'{rows:.2g}'), 1):,.0f}"
