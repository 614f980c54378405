"""A table for a terminal."""

from __future__ import annotations

import textwrap

from .cells import Column, printed_columns, sections
from .table import Table

LINE_WIDTH = 88


def text_table(columns: list[Column]) -> str:
    widths = [max(map(len, [column.heading, *column.cells])) for column in columns]
    runs = [(title and f" {title} ", members) for title, members in sections(columns)]

    def span(members: list[int]) -> int:
        return sum(widths[k] + 2 for k in members) - 2

    for title, members in runs:
        widths[members[0]] += max(0, len(title) - span(members))
    lines = [
        "  ".join(
            cell.ljust(width) if column.is_text else cell.rjust(width)
            for cell, column, width in zip(row, columns, widths, strict=True)
        )
        for row in zip(*([column.heading, *column.cells] for column in columns), strict=True)
    ]
    if len(runs) > 1:
        titles = (title.center(span(members), "-" if title else " ") for title, members in runs)
        lines.insert(0, "  ".join(titles))
    return "\n".join(line.rstrip() for line in lines)


def as_text(table: Table) -> str:
    lead, *below = (
        textwrap.fill(paragraph, LINE_WIDTH, break_on_hyphens=False)
        for paragraph in (table.lead, *table.notes, table.assumes)
    )
    return "\n".join([lead, "", text_table(printed_columns(table)), "", *below])
