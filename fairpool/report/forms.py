"""Every form of a result, from its one table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._arrays import Labels
from .data import as_dict, as_frame
from .notebook import as_html
from .page import Page, page_of
from .table import Table
from .text import as_text


def columns_and_facts(values: Mapping[str, Any]) -> tuple[dict[str, Labels], dict[str, Any]]:
    """A result's attributes, parted into those with an entry for each group and the rest."""
    rest = {name: value for name, value in values.items() if name not in ("groups", "group_names")}
    columns = {name: value for name, value in rest.items() if isinstance(value, np.ndarray)}
    return columns, {name: value for name, value in rest.items() if name not in columns}


class Tabular:
    def _table(self) -> Table:
        raise NotImplementedError

    def _page(self) -> Page:
        return page_of(self._table())

    def __repr__(self) -> str:
        return as_text(self._table())

    def _repr_html_(self) -> str:
        return as_html(self._table())

    def to_frame(self) -> Any:
        """A pandas frame indexed by group, with a level for each column that defines the groups.

        Its `attrs["assumes"]` says what the guarantee rests on.
        """
        return as_frame(self._table())

    def to_dict(self) -> dict[str, Any]:
        """The same columns and the settings, in types that strict JSON allows."""
        return as_dict(self._table())
