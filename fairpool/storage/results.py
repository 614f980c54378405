"""A base for results, which can be saved as a page or a CSV too."""

from __future__ import annotations

from ..report.forms import Tabular
from ..report.spreadsheet import as_csv
from .document import as_json
from .saved import Saved


class Result(Saved, Tabular):
    _suffixes = (".html", ".json", ".csv")

    def _as_file(self, suffix: str) -> str:
        if suffix == ".html":
            return self._page().as_html()
        table = self._table()
        if suffix == ".csv":
            return as_csv(table)
        return as_json(self, {"states": table.lead, "assumes": table.assumes})
