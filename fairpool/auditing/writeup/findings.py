"""What an audit found, in sentences."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..._arrays import Flags, Floats, Labels
from ..._inputs.labels import group_index
from ...report.cells import counted
from ...report.page import Finding, Topic
from ...report.scale import PERCENT
from ..comparing import LEAST_SHARE_TO_SET_THE_RATE, UNDECIDED
from ..contrast import Contrast
from .audited import Audited
from .measures import Measure, more_rows_for_four_fifths, quoted, rough_count

MOST_NAMED = 6  # groups in one finding
MOST_IN_SUMMARY = 2


def summary(audit: Audited, measures: list[Measure]) -> list[str]:
    if len(audit.groups) < 2:
        return ["There is only one group, so there is nothing to compare."]
    sentences = []
    if (rule := audit.rule) is not None:
        verbs = {"fail": "fails", "pass": "passes", UNDECIDED: "is undecided"}
        clauses = [
            f"{verb} for {named_groups(audit.groups[rule.verdict == verdict])}"
            for verdict, verb in verbs.items()
            if verdict in rule.verdict
        ]
        sentences.append(f"The four-fifths rule {'. It '.join(clauses)}.")
    differs = np.array([_differs(each) for each in measures])
    reference, found = quoted(audit.reference), "proved" if audit.proved else "apparent"
    if differs.any():
        names = [each.name for each, row in zip(measures, differs, strict=True) if row.any()]
        who = named_groups(audit.groups[differs.any(axis=0)])
        sentences.append(
            f"Compared with {reference}, there are {found} gaps for {who}. They are in "
            f"{_joined(names)}."
        )
    else:
        sentences.append(
            f"No gap from {reference} is {found}. That does not show that the groups fare alike."
        )
    return sentences


def named_groups(groups: Labels) -> str:
    """By name if they are few, and otherwise by number."""
    is_few = len(groups) <= MOST_IN_SUMMARY
    return _joined(list(map(quoted, groups.tolist()))) if is_few else counted(len(groups), "group")


def topics(audit: Audited, measures: list[Measure]) -> list[Topic]:
    reference = quoted(audit.reference)
    gaps = Topic(
        "Gaps between groups",
        f"Each group is compared with {reference}, the reference group.",
        [finding for measure in measures for finding in _gaps(audit, measure)],
    )
    undecided = Topic(
        "Undecided comparisons",
        f"These rows cannot tell whether the groups below lie above or below {reference}. The "
        "extra rows count both groups compared, and suppose that their values stay as seen.",
        [finding for measure in measures for finding in _undecided_gaps(measure)],
    )
    first = [] if audit.rule is None else [_four_fifths(audit, audit.rule)]
    return [topic for topic in (*first, gaps, undecided) if topic.findings]


def _four_fifths(audit: Audited, rule: Contrast) -> Topic:
    def at_most(k: int) -> str:
        return f"gets it at most {PERCENT.text(rule.upper[k], 1)} as often"

    def at_least(k: int) -> str:
        return f"gets it at least {PERCENT.text(rule.lower[k], -1)} as often"

    findings = []
    for verdict, verb, order, detail in [
        ("fail", "fails", rule.upper, at_most),
        ("pass", "passes", -rule.lower, at_least),
    ]:
        if (chosen := rule.verdict == verdict).any():
            text = f"The rule {verb} for {counted(chosen.sum(), 'group')}:"
            findings.append(Finding("proved", text, _listed(rule, chosen, order, detail)))
    findings += _undecided("The rule", rule, more_rows_for_four_fifths(audit, rule))
    introduction = (
        f"The rule asks that each group get the desired decision, {quoted(audit.desired)}, at "
        "least 80% as often as the most favoured group. Only the two largest groups, and any with "
        f"{LEAST_SHARE_TO_SET_THE_RATE:.0%} of the rows, can count as the most favoured."
    )
    return Topic("The four-fifths rule", introduction, findings)


def _differs(measure: Measure) -> Flags:
    return np.isin(measure.gaps.verdict, ["higher", "lower"])


def _gaps(audit: Audited, measure: Measure) -> list[Finding]:
    gaps, differs = measure.gaps, _differs(measure)
    if not differs.any():
        return []
    least, most = np.sort(np.abs([gaps.lower, gaps.upper]), axis=0)

    def detail(k: int) -> str:
        size = measure.scale.gap(least[k], most[k], "percentage points")
        return f"is {gaps.verdict[k]} by {size}"

    text = (
        f"The {measure.name} differs from that of {quoted(audit.reference)}. It measures "
        f"{measure.meaning}."
    )
    items = _listed(gaps, differs, -least, detail)
    return [Finding("proved", text, items, _base_rates(audit, measure, least * differs))]


def _base_rates(audit: Audited, measure: Measure, proved_gaps: Floats) -> str:
    """A loss follows how varied a group's outcomes are, as well as how good the model is."""
    if (baseline := measure.values.baseline) is None:
        return ""
    reference = group_index(audit.groups, audit.reference)
    agrees = (baseline - baseline[reference]) * measure.gaps.empirical > 0
    if not (explained := agrees & (proved_gaps > 0)).any():
        return ""
    group = int(np.argmax(proved_gaps * explained))
    own, theirs = (measure.scale.text(baseline[k]) for k in (group, reference))
    return (
        "Estimate: this need not mean that the model serves one group worse. Simply predicting "
        f"each group’s {measure.no_model} would leave a gap in the same direction: {own} for "
        f"{quoted(audit.groups.tolist()[group])} against {theirs} for {quoted(audit.reference)}."
    )


def _undecided_gaps(measure: Measure) -> list[Finding]:
    return _undecided(f"The gap in {measure.name}", measure.gaps, measure.more_rows)


def _undecided(subject: str, contrast: Contrast, more_rows: Floats) -> list[Finding]:
    if not (chosen := contrast.verdict == UNDECIDED).any():
        return []

    def detail(k: int) -> str:
        return f"({rough_count(more_rows[k]) or 'no rows to go by'})"

    text = f"{subject} is undecided for {counted(chosen.sum(), 'group')}."
    needs = "; ".join(_listed(contrast, chosen, more_rows, detail))
    return [
        Finding("undecided", text, estimate=f"Estimate of the extra rows to settle it: {needs}.")
    ]


def _listed(
    contrast: Contrast, chosen: Flags, order: Floats, detail: Callable[[int], str]
) -> tuple[str, ...]:
    """The first few of the chosen groups, by rising `order`."""
    places = np.flatnonzero(chosen)[np.argsort(order[chosen], kind="stable")].tolist()
    labels = contrast.groups.tolist()
    items = [f"{quoted(labels[k])} {detail(k)}" for k in places[:MOST_NAMED]]
    if len(places) > MOST_NAMED:
        items.append(f"and {len(places) - MOST_NAMED:,} more, in the tables")
    return tuple(items)


def _joined(phrases: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
