"""What the per-group results share: text, HTML, data frame and JSON forms."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Labels, ReadOnlyArrays
from ._runtime import import_extra

MAX_PRINTED_GROUPS = 60


class Column(NamedTuple):
    heading: str
    cells: list[str]
    is_text: bool = False
    section: str = ""  # a heading above this column and its like neighbours


def label_text(label: Any) -> str:
    """A label on one line, with control characters spelled out."""
    if isinstance(label, tuple):
        parts = (label_text(part) for part in label)
        return ", ".join(repr(part) if "," in part else part for part in parts)
    text = str(label)
    return text if text.isprintable() else repr(text)


def number_cells(values: Any, outwards: int = 0, digits: int = 4) -> list[str]:
    """`outwards` is 1 for upper ends and -1 for lower ones, which must not be rounded inwards."""
    import decimal

    sizes = [abs(value) for value in values if value]
    plain = all(1e-4 <= size < 1e5 for size in sizes)
    layout = f".{digits}f" if plain else ".3e"
    with decimal.localcontext() as context:
        context.rounding = (decimal.ROUND_FLOOR, decimal.ROUND_HALF_EVEN, decimal.ROUND_CEILING)[
            outwards + 1
        ]
        return [
            format(decimal.Decimal(str(value)), layout) if value or plain else "0"
            for value in values
        ]


def interval_text(lower: float, upper: float, digits: int = 4) -> str:
    return f"[{number_cells([lower], -1, digits)[0]}, {number_cells([upper], 1, digits)[0]}]"


def _sections(columns: list[Column]) -> list[tuple[str, list[int]]]:
    runs: list[tuple[str, list[int]]] = []
    for k, column in enumerate(columns):
        if not runs or runs[-1][0] != column.section:
            runs.append((column.section, []))
        runs[-1][1].append(k)
    return runs


def text_table(columns: list[Column]) -> str:
    widths = [max(map(len, [column.heading, *column.cells])) for column in columns]
    sections = _sections(columns)

    def span(members: list[int]) -> int:
        return sum(widths[k] + 2 for k in members) - 2

    for title, members in sections:
        widths[members[0]] += max(0, len(title) - span(members))
    lines = [
        "  ".join(
            cell.ljust(width) if column.is_text else cell.rjust(width)
            for cell, column, width in zip(row, columns, widths, strict=True)
        )
        for row in zip(*([column.heading, *column.cells] for column in columns), strict=True)
    ]
    if len(sections) > 1:
        titles = (title.center(span(members), "-" if title else " ") for title, members in sections)
        lines.insert(0, "  ".join(titles))
    return "\n".join(line.rstrip() for line in lines)


def _html_text(text: str) -> str:
    import html

    # Notebooks read $...$ as mathematics, unless the signs stand in different elements.
    return html.escape(text).replace("$", "<span>$</span>")


def _html_table(columns: list[Column]) -> str:
    def row(tag: str, cells: Any) -> str:
        return "".join(
            f'<{tag} style="text-align:{"left" if column.is_text else "right"}">'
            f"{_html_text(cell)}</{tag}>"
            for cell, column in zip(cells, columns, strict=True)
        )

    head = f"<tr>{row('th', (column.heading for column in columns))}</tr>"
    if len(sections := _sections(columns)) > 1:
        titles = "".join(
            f'<th colspan="{len(members)}" style="text-align:center">{_html_text(title)}</th>'
            for title, members in sections
        )
        head = f"<tr>{titles}</tr>{head}"
    rows = zip(*(column.cells for column in columns), strict=True)
    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in rows)
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def _strict_json(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_strict_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, bool | int | float | str) else str(value)


class GroupTable(ReadOnlyArrays):
    """A result with a row for each group. Its other arrays become the columns of a frame."""

    groups: Labels
    sizes: Any
    group_names: tuple[Hashable, ...] | None

    def _columns(self) -> list[Column]:
        raise NotImplementedError

    def _captions(self) -> tuple[str, list[str]]:
        """The sentence above the table, and those below it."""
        raise NotImplementedError

    def _labels(self) -> list[str]:
        return [label_text(label) for label in self.groups.tolist()]

    def _shown_columns(self) -> list[Column]:
        columns = [
            Column("group", self._labels(), is_text=True),
            Column("rows", [f"{size:,}" for size in self.sizes]),
            *self._columns(),
        ]
        if len(self.groups) <= MAX_PRINTED_GROUPS:
            return columns
        half = MAX_PRINTED_GROUPS // 2
        return [c._replace(cells=[*c.cells[:half], "...", *c.cells[-half:]]) for c in columns]

    def __repr__(self) -> str:
        import textwrap

        lead, notes = self._captions()
        table = text_table(self._shown_columns())
        below = "\n".join(textwrap.fill(note, 88) for note in notes)
        return f"{textwrap.fill(lead, 88)}\n\n{table}\n\n{below}".rstrip()

    def _repr_html_(self) -> str:
        lead, notes = self._captions()
        below = "".join(f"<p>{_html_text(note)}</p>" for note in notes)
        return f"<div><p>{_html_text(lead)}</p>{_html_table(self._shown_columns())}{below}</div>"

    def to_frame(self) -> Any:
        """A pandas frame indexed by group, with a level for each column that defines the groups."""
        pandas = import_extra("pandas", "frames")
        labels = self.groups.tolist()
        names = self.group_names
        if all(isinstance(label, tuple) for label in labels):
            fitting = names if names and len(names) == len(labels[0]) else None
            index = pandas.MultiIndex.from_tuples(labels, names=fitting)
        else:
            index = pandas.Index(labels, name=names[0] if names else "group")
        columns = {
            "size" if name == "sizes" else name: value
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray) and name != "groups"
        }
        return pandas.DataFrame(columns, index=index)

    def to_dict(self) -> dict[str, Any]:
        """Every attribute, in types that strict JSON allows."""
        return {name: _strict_json(value) for name, value in vars(self).items()}
