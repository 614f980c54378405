"""An audit's charts and tables."""

from __future__ import annotations

import numpy as np

from ..._arrays import Floats
from ...bounds.certificate import Certificate
from ...report.cells import Column, label_text
from ...report.charts import Chart, Series, chart_of
from ...report.page import Grid
from ...report.scale import PERCENT, Scale
from ..comparing import FOUR_FIFTHS
from ..contrast import Contrast
from .audited import Audited
from .measures import Measure, more_rows_for_four_fifths, quoted, rough_count

_RULE = "Four-fifths rule"
_PROVED, _ESTIMATED = "proved", "estimated"


def charts(audit: Audited, measures: list[Measure]) -> list[Chart]:
    drawn = []
    if (rule := audit.rule) is not None:
        caption = f"{_rule_caption(audit)} A group passes if its whole range is past the line."
        drawn.append(chart_of(_RULE, caption, _series(rule, rule), PERCENT, FOUR_FIFTHS))
    for each in measures:
        series = _series(each.values, each.gaps)._replace(baseline=each.values.baseline)
        drawn.append(chart_of(each.heading, _caption(each), series, each.scale))
    return drawn


def grids(audit: Audited, measures: list[Measure]) -> list[Grid]:
    first = [] if audit.rule is None else [_rule_grid(audit, audit.rule)]
    return first + [_measure_grid(each) for each in measures]


def _series(values: Certificate | Contrast, judged: Contrast) -> Series:
    return Series(
        values.groups, values.sizes, values.empirical, values.lower, values.upper, judged.verdict
    )


def _rule_caption(audit: Audited) -> str:
    return (
        f"How often a group gets the decision {quoted(audit.desired)}, as a share of how often "
        "the most favoured group gets it."
    )


def _caption(measure: Measure) -> str:
    if measure.values.baseline is None:
        return measure.caption
    return (
        f"{measure.caption} “With no model” is the {measure.name} of simply predicting each "
        f"group’s {measure.no_model}."
    )


def _rule_grid(audit: Audited, rule: Contrast) -> Grid:
    selection = next(each for each in audit.certificates if each.metric == rule.metric)
    columns = [
        _groups(selection),
        _range(rule, PERCENT),
        Column("verdict", rule.verdict.tolist(), True, _PROVED),
        _estimates("seen", rule.empirical, PERCENT),
        *_to_settle(more_rows_for_four_fifths(audit, rule)),
        *_rows(selection),
    ]
    return Grid(_RULE, _rule_caption(audit), columns)


def _measure_grid(measure: Measure) -> Grid:
    values, gaps, scale = measure.values, measure.gaps, measure.scale
    spans = np.where(gaps.verdict == "reference", "", list(map(scale.gap, gaps.lower, gaps.upper)))
    columns = [
        _groups(values),
        _range(values, scale),
        Column("gap from the reference", spans.tolist(), section=_PROVED),
        Column("verdict", gaps.verdict.tolist(), True, _PROVED),
        _estimates("seen", values.empirical, scale),
    ]
    if values.baseline is not None:
        columns.append(_estimates("with no model", values.baseline, scale))
    columns += [*_to_settle(measure.more_rows), *_rows(values)]
    return Grid(measure.heading, _caption(measure), columns)


def _groups(values: Certificate) -> Column:
    return Column("group", list(map(label_text, values.groups.tolist())), is_text=True)


def _rows(values: Certificate) -> list[Column]:
    columns = [Column("rows used", [f"{size:,}" for size in values.sizes.tolist()])]
    if values.source is not None and len(set(values.source.tolist()) - {"none"}) > 1:
        columns.append(Column("kind of row", values.source.tolist(), is_text=True))
    return columns


def _range(values: Certificate | Contrast, scale: Scale) -> Column:
    return Column("true value", list(map(scale.span, values.lower, values.upper)), section=_PROVED)


def _estimates(heading: str, values: Floats, scale: Scale) -> Column:
    return Column(heading, list(map(scale.text, values)), section=_ESTIMATED)


def _to_settle(more_rows: Floats) -> list[Column]:
    cells = list(map(rough_count, more_rows))
    return [Column("more rows to settle it", cells, section=_ESTIMATED)] if any(cells) else []
