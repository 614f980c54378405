"""The whole page of an audit."""

from __future__ import annotations

from ...bounds import wording
from ...report.cells import confidence, counted, label_text
from ...report.page import Finding, Page
from . import exhibits, findings
from .audited import Audited
from .measures import measures_of, quoted

_HELD_OUT = (
    "from held-out rows, which played no part in making the model, by exact binomial intervals "
    "for rates and a betting bound for other measures"
)
_ANCHORED = "from the training rows, by a bound that allows for the model having learned from them"
_METHODS = {
    wording.HELD_OUT: f"The ranges come {_HELD_OUT}.",
    wording.ANCHORED: f"The ranges come {_ANCHORED}.",
    wording.BOTH: f"Each range is the narrower of two: one {_HELD_OUT}; and one {_ANCHORED}.",
}
_LIMITS = (
    "A gap shows that groups fare differently, but not why. The outcomes are taken as recorded, "
    "with any bias in how they were recorded. The four-fifths rule is a rule of thumb, and no "
    "verdict here is a legal finding."
)


def audit_page(audit: Audited) -> Page:
    measures = measures_of(audit)
    metrics = [each.metric for each in audit.certificates]
    return Page(
        title="Fairness audit",
        subtitle=_subtitle(audit),
        warning=None if audit.proved else wording.CONTRADICTION,
        summary=findings.summary(audit, measures) + wording.cap_warning(metrics),
        key=_key(audit),
        topics=findings.topics(audit, measures),
        charts=exhibits.charts(audit, measures),
        grids=exhibits.grids(audit, measures),
        guarantee=_guarantee(audit),
        provenance=_provenance(audit),
    )


def _subtitle(audit: Audited) -> str:
    by = f" by {' and '.join(map(label_text, audit.group_names))}" if audit.group_names else ""
    rows = f"{counted(audit.sizes.sum(), 'row')} in {counted(len(audit.groups), 'group')}{by}."
    if audit.positive is None:
        return f"{rows} The model predicts a number."
    when = "" if audit.threshold is None else f", made at a score of {audit.threshold:g} or more"
    return f"{rows} The positive decision is {quoted(audit.positive)}{when}."


def _key(audit: Audited) -> list[Finding]:
    proved = (
        "Holds for the whole population that the rows were drawn from, with "
        f"{confidence(audit.delta)} confidence in all such statements together, if the "
        "assumptions at the end are met."
    )
    return [
        Finding("proved", proved if audit.proved else "Would hold, but for the warning above."),
        Finding("undecided", "Too few rows to tell. This is no evidence of equal treatment."),
        Finding("estimate", "Read off these rows, with no guarantee. Estimates are in italics."),
    ]


def _guarantee(audit: Audited) -> list[str]:
    claim = (
        f"with probability at least {confidence(audit.delta)} over the draw of the rows, every "
        "true value lies in its range, and every gap and verdict drawn from those ranges is right, "
        "all at once. A true value is the one that the same model would have on the whole "
        "population that the rows were drawn from. Ranges are rounded outwards."
    )
    paragraphs = [
        wording.lead(claim, audit.method, audit.proved),
        f"{wording.assumptions(audit.method)} The rows alone cannot show that this is so: ask "
        "whoever supplied them.",
        _METHODS[audit.method if audit.proved else wording.HELD_OUT],
    ]
    if audit.training_unused is not None:
        paragraphs.append(f"Only the held-out rows are used. {audit.training_unused}")
    if audit.positive is None:
        quantities = "; ".join(each.quantity for each in audit.certificates)
        paragraphs.append(f"A large miss counts only up to a cap. Bounded here: {quantities}.")
    return [*paragraphs, _LIMITS]


def _provenance(audit: Audited) -> list[tuple[str, str]]:
    origin = audit.provenance
    entries = [
        ("Made by", f"fairpool {origin.version}"),
        ("Model", origin.model or "not seen: only its predictions were given"),
        ("Training rows", f"{origin.training_rows:,}"),
        ("Held-out rows", f"{origin.held_out_rows:,}"),
        ("Data fingerprint", origin.fingerprint),
    ]
    if audit.positive is not None:
        default = (
            "the model’s own" if origin.model else "the decisions as given, or a chance of 0.5"
        )
        desired = "not given, so the four-fifths rule is not tested"
        entries += [
            (
                "Threshold",
                f"none set: {default}" if audit.threshold is None else f"{audit.threshold}",
            ),
            ("Positive label", label_text(audit.positive)),
            ("Desired decision", desired if audit.desired is None else label_text(audit.desired)),
        ]
    entries += [
        ("Reference group", label_text(audit.reference)),
        ("Chance of error (delta)", f"{audit.delta:g}"),
    ]
    return entries + [("Note", remark) for remark in origin.remarks]
