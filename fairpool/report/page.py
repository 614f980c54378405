"""One self-contained HTML page, with no script and nothing to fetch."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, NamedTuple

from .cells import Column, all_columns, sections
from .charts import Chart, Series, chart_of
from .scale import Scale
from .table import Table


class Finding(NamedTuple):
    standing: Literal["proved", "undecided", "estimate"]
    text: str
    items: tuple[str, ...] = ()
    estimate: str = ""  # an aside, which the page sets apart from what is proved


class Topic(NamedTuple):
    heading: str
    introduction: str
    findings: list[Finding]


class Grid(NamedTuple):
    """A table in full. Its columns in the section "estimated" are set apart."""

    heading: str
    caption: str
    columns: list[Column]


class Page(NamedTuple):
    title: str
    subtitle: str
    warning: str | None  # why nothing here is proved, if that is so
    summary: list[str]
    key: list[Finding]  # what each standing means
    topics: list[Topic]
    charts: list[Chart]
    grids: list[Grid]
    guarantee: list[str]
    provenance: list[tuple[str, str]]

    def as_html(self) -> str:
        import jinja2

        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return templates.get_template("page.html").render(page=self, sections=sections)


def page_of(table: Table) -> Page:
    """For a result of one quantity, which has no findings to put in words."""
    (panel,), columns, charts = table.panels, table.columns, []
    heading = sentence_case(panel.quantity)
    if "lower" in columns:
        values = (columns[name] for name in ("sizes", "empirical", "lower", "upper"))
        series = Series._make(
            [table.groups, *values, columns.get("verdict"), columns.get("baseline")]
        )
        charts.append(chart_of(heading, "", series, Scale.suiting(series.empirical)))
    return Page(
        title=heading,
        subtitle=f"{len(table.groups):,} groups",
        warning=None if table.is_proved else table.lead,
        summary=[table.lead] if table.is_proved else [],
        key=[],
        topics=[],
        charts=charts,
        grids=[Grid(heading, "", all_columns(table))],
        guarantee=[*table.notes, table.assumes],
        provenance=[],
    )


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]
