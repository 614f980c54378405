"""A table as a CSV that a spreadsheet opens as it was written."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .cells import label_text
from .table import Table

_BYTE_ORDER_MARK = "\ufeff"  # without it, Excel misreads accents
_FORMULA = re.compile(r"\s*[=+\-@]")
_MONTH = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|"
    "oct(ober)?|nov(ember)?|dec(ember)?"
)
# A digit, and nothing but what numbers, sums of money, dates and times are written with.
_NUMBER_OR_DATE = re.compile(
    rf"(?=.*\d)([\d.,:/%+\-\s()$€£¥]|(?<=[\d.])e|{_MONTH}|[ap]m)+", re.IGNORECASE
)
_SHOWN_AS_TYPED = re.compile(r"0|[1-9]\d{0,10}")


def _as_text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running `=1+1`, or rewriting `007` and `1-5`."""
    is_rewritten = _NUMBER_OR_DATE.fullmatch(text) and not _SHOWN_AS_TYPED.fullmatch(text)
    return f"'{text}" if is_rewritten or _FORMULA.match(text) else text


def label_cell(label: Any) -> Any:
    return label if type(label) in (int, float) else _as_text(label_text(label))


def _value_cell(value: Any) -> Any:
    return "" if isinstance(value, float) and math.isnan(value) else value


def as_csv(table: Table) -> str:
    """Every row carries the guarantee, so that it survives sorting and filtering."""
    count = len(table.groups) * len(table.panels)
    columns = {} if table.is_proved else {"warning": ["NOT PROVED"] * count}
    columns["metric"] = [panel.metric for panel in table.panels for _ in table.groups]
    columns["group"] = list(map(label_cell, table.groups.tolist())) * len(table.panels)
    for name, values in table.columns.items():
        columns["size" if name == "sizes" else name] = list(map(_value_cell, values.tolist()))
    columns["states"] = [" ".join([table.lead, *table.notes])] * count
    columns["assumes"] = [table.assumes] * count
    return columns_as_csv(columns)


def columns_as_csv(columns: Mapping[str, Iterable[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    writer.writerows(zip(*columns.values(), strict=True))
    return _BYTE_ORDER_MARK + text.getvalue()
