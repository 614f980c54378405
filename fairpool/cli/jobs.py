"""The steps that the commands on a file share, before and after their calls to the library."""

from __future__ import annotations

import argparse
import dataclasses
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._arrays import Labels
from .._inputs.columns import Factorised
from .._inputs.settings import as_interval
from ..auditing.result import Audit
from ..report.page import Page
from ..report.text import LINE_WIDTH
from ..storage.files import as_destination, write_whole
from .reading import columns
from .reading.files import read_sheet
from .reading.sheet import Sheet
from .reading.spelling import as_class, as_label

AUDIT_SUFFIXES = Audit._suffixes


def check_destinations(source: Path, *destinations: tuple[Path | None, Sequence[str]]) -> None:
    """Each comes with the endings that it may have. Checked first, so that no work is lost."""
    taken = [source.resolve()]
    for path, suffixes in destinations:
        if path is None:
            continue
        if (destination := as_destination(path, suffixes).resolve()) in taken:
            raise ValueError(f"{path} is named twice, and would be overwritten. Use another name.")
        taken.append(destination)


def read(options: argparse.Namespace, named: Sequence[str], *, only_those: bool) -> Sheet:
    return read_sheet(
        options.file,
        named,
        only_those=only_those,
        encoding=options.encoding,
        decimal=options.decimal,
    )


def outcomes(sheet: Sheet, options: argparse.Namespace) -> Any:
    if options.outcome is None:
        return None
    if options.target_range is None:
        return columns.read_classes(sheet, options.outcome)
    limits = as_interval(options.target_range, "--target-range")
    return columns.read_targets(sheet, options.outcome, *limits)


def settings(options: argparse.Namespace, labelled: Factorised | Labels) -> dict[str, Any]:
    """The arguments of `audit`. Labels are read as those in the column `labelled` were."""
    labels = {name: getattr(options, name) for name in ("positive", "desired")}
    is_text = isinstance(labelled, Factorised) and not labelled.holds_numbers()
    typed = {
        name: as_label(text) if is_text else as_class(text, options.decimal)
        for name, text in labels.items()
        if text is not None
    }
    given = {"delta": options.delta, "target_range": options.target_range}
    return typed | given | _reference(options)


def _reference(options: argparse.Namespace) -> dict[str, Any]:
    parts, count = options.reference, len(options.groups)
    if parts is None:
        return {}
    if len(parts) == 1 < count:
        parts = parts[0].split(",")  # as the group is printed
    if len(parts) != count:
        raise ValueError(
            f"--reference needs one label for each of the {count} columns in --groups, and has "
            f"{len(parts)}. Put a label with spaces in quotes."
        )
    labels = tuple(map(as_label, parts))
    return {"reference": labels if count > 1 else labels[0]}


def with_origin(audit: Audit, sheet: Sheet, options: argparse.Namespace) -> Audit:
    """With what only the command knows: the columns' names, and how the file was read."""
    names = tuple(options.groups)
    uses = {flag: getattr(options, flag, None) for flag in ("prediction", "outcome")}
    used = " ".join(f"The {use} is the column {name!r}." for use, name in uses.items() if name)
    return dataclasses.replace(
        audit,
        certificates=tuple(
            dataclasses.replace(each, group_names=names) for each in audit.certificates
        ),
        group_names=names,
        provenance=dataclasses.replace(audit.provenance, remarks=(*sheet.remarks, used)),
    )


def hand_over(audit: Audit, out: Path | None, page: Page | None = None) -> None:
    """Save the audit, with `page` in place of its own, and print it."""
    page = page or audit._page()
    if out is not None and out.suffix.lower() == ".html":
        write_whole(out, page.as_html())
    elif out is not None:
        audit.save(out)
    print(audit)
    estimates = [
        f"{topic.heading} (estimate): {finding.text}"
        for topic in page.topics
        for finding in topic.findings
        if finding.standing == "estimate"
    ]
    for paragraphs in filter(None, [audit.provenance.remarks, page.summary, estimates]):
        print("", *(textwrap.fill(each, LINE_WIDTH) for each in paragraphs), sep="\n")
    print("\nFor the full report, add --out report.html" if out is None else f"\nSaved {out}")
