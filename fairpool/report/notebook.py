"""A table as the fragment of HTML that a notebook shows."""

from __future__ import annotations

import html
from collections.abc import Iterable

from .cells import Column, printed_columns, sections
from .table import Table


def _escaped(text: str) -> str:
    # Notebooks read $...$ as mathematics, unless the signs stand in different elements.
    return html.escape(text).replace("$", "<span>$</span>")


def _html_table(columns: list[Column]) -> str:
    def row(tag: str, cells: Iterable[str]) -> str:
        return "".join(
            f'<{tag} style="white-space:pre; text-align:{"left" if column.is_text else "right"}">'
            f"{_escaped(cell)}</{tag}>"
            for cell, column in zip(cells, columns, strict=True)
        )

    head = f"<tr>{row('th', (column.heading for column in columns))}</tr>"
    if len(runs := sections(columns)) > 1:
        titles = "".join(
            f'<th colspan="{len(members)}" style="text-align:center">{_escaped(title)}</th>'
            for title, members in runs
        )
        head = f"<tr>{titles}</tr>{head}"
    rows = zip(*(column.cells for column in columns), strict=True)
    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in rows)
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def as_html(table: Table) -> str:
    lead, *below = (
        f"<p>{_escaped(paragraph)}</p>" for paragraph in (table.lead, *table.notes, table.assumes)
    )
    return f"<div>{lead}{_html_table(printed_columns(table))}{''.join(below)}</div>"
