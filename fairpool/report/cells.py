"""Labels and numbers as a person reads them."""

from __future__ import annotations

import decimal
import math
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

from .table import Shown, Table

MAX_PRINTED_GROUPS = 60
NO_VALUE = "-"
ROUNDINGS = {-1: decimal.ROUND_FLOOR, 0: decimal.ROUND_HALF_EVEN, 1: decimal.ROUND_CEILING}


class Column(NamedTuple):
    heading: str
    cells: list[str]
    is_text: bool = False
    section: str = ""


def label_text(label: Any) -> str:
    """A label on one line. One that could pass for another, or for none, is quoted."""
    if isinstance(label, tuple):
        return ", ".join(repr(part) if "," in str(part) else label_text(part) for part in label)
    text = str(label)
    if not unicodedata.is_normalized("NFC", text):
        return ascii(text)
    is_plain = text.isprintable() and text == text.strip() and text[:1] not in ("", "'", '"')
    return text if is_plain else repr(text)


def counted(count: Any, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def confidence(delta: float) -> str:
    return f"{100 * (1 - delta):.10g}%" if delta >= 1e-6 else f"1 - {delta:g}"


def number_cells(values: Iterable[float], outwards: int = 0, digits: int = 4) -> list[str]:
    """`outwards` is 1 for upper ends and -1 for lower ones, which must not be rounded inwards."""
    numbers = [float(value) for value in values]
    largest = max((abs(number) for number in numbers if math.isfinite(number)), default=0)
    plain = largest == 0 or 1e-4 <= largest < 1e9

    def cell(number: float) -> str:
        if not math.isfinite(number):
            return NO_VALUE if math.isnan(number) else str(number)
        if number == 0 and not plain:
            return "0"
        return format(decimal.Decimal(str(number + 0.0)), f".{digits}f" if plain else ".3e")

    with decimal.localcontext() as context:
        context.rounding = ROUNDINGS[outwards]
        return [cell(number) for number in numbers]


def interval_text(lower: float, upper: float, digits: int = 4) -> str:
    return f"[{number_cells([lower], -1, digits)[0]}, {number_cells([upper], 1, digits)[0]}]"


def _estimated_count(count: float) -> str:
    if math.isfinite(count):
        return f"about {count:,.0f}"
    return "" if math.isnan(count) else "no number"


def _cells(shown: Shown, rows: list[int], highest: float) -> list[str]:
    values = shown.values[rows].tolist()
    match shown.style:
        case "text":
            return list(map(str, values))
        case "count":
            return [f"{count:,}" for count in values]
        case "estimated count":
            return list(map(_estimated_count, values))
        case "limit":
            cells = zip(values, number_cells(values, 1), strict=True)
            return [cell if value < highest else "none" for value, cell in cells]
        case "number" | "lower" | "upper":
            return number_cells(values, {"lower": -1, "number": 0, "upper": 1}[shown.style])


def _panel_columns(table: Table, panel: int, most_groups: int) -> list[Column]:
    count, half = len(table.groups), most_groups // 2
    shortened = count > most_groups
    groups = [*range(half), *range(count - half, count)] if shortened else list(range(count))
    rows, highest = [panel * count + k for k in groups], table.panels[panel].limits[1]
    columns = [Column("group", list(map(label_text, table.groups[groups].tolist())), is_text=True)]
    columns += [
        Column(shown.heading, _cells(shown, rows, highest), shown.style == "text", shown.section)
        for shown in table.shown
    ]
    for column in columns if shortened else ():
        column.cells.insert(half, "...")
    return columns


def all_columns(table: Table) -> list[Column]:
    """Of a table with one panel."""
    return _panel_columns(table, 0, len(table.groups))


def printed_columns(table: Table) -> list[Column]:
    """The cells to print. Of many groups, the middle ones are left out."""
    if not table.is_long:
        return _panel_columns(table, 0, MAX_PRINTED_GROUPS)
    parts = []
    for k, panel in enumerate(table.panels):
        columns = _panel_columns(table, k, MAX_PRINTED_GROUPS // 3)
        names = [panel.metric] + [""] * (len(columns[0].cells) - 1)
        parts.append([Column("metric", names, is_text=True), *columns])
    return [
        alike[0]._replace(cells=[cell for column in alike for cell in column.cells])
        for alike in zip(*parts, strict=True)
    ]


def sections(columns: list[Column]) -> list[tuple[str, list[int]]]:
    """Each run of columns under one heading."""
    runs: list[tuple[str, list[int]]] = []
    for k, column in enumerate(columns):
        if not runs or runs[-1][0] != column.section:
            runs.append((column.section, []))
        runs[-1][1].append(k)
    return runs
