"""The one shape in which every result reaches a reader."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Literal, NamedTuple, TypeAlias

from .._arrays import Labels

# The ends of an interval are rounded outwards. A "limit" is an upper end that may say nothing.
Style: TypeAlias = Literal["text", "count", "estimated count", "number", "lower", "upper", "limit"]


class Panel(NamedTuple):
    """One quantity, with a row for each group."""

    metric: str
    quantity: str  # in words
    limits: tuple[float, float]


class Shown(NamedTuple):
    """A column as a person reads it."""

    heading: str
    values: Labels
    style: Style
    section: str = ""  # a heading above this column and its like neighbours


class Table(NamedTuple):
    """Its rows run through the groups, panel after panel."""

    groups: Labels
    group_names: tuple[Hashable, ...] | None
    panels: list[Panel]
    columns: dict[str, Labels]  # for programs
    facts: dict[str, Any]  # for programs too: what holds for the whole table
    shown: list[Shown]
    title: str  # a few words, for a plot
    lead: str
    notes: list[str]
    assumes: str
    is_long: bool = False  # whether its rows name their metric, however many panels it has

    @property
    def is_proved(self) -> bool:
        return bool(self.facts.get("proved", True))

    def rows_of(self, panel: int) -> slice:
        return slice(panel * len(self.groups), (panel + 1) * len(self.groups))
