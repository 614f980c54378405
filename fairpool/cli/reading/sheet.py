"""A file's columns, as text unless the file gives them types."""

from __future__ import annotations

import dataclasses
import difflib
from collections.abc import Sequence
from typing import Any

from ..._arrays import Flags
from ...report.cells import counted

MOST_LISTED = 12


@dataclasses.dataclass
class Sheet:
    columns: dict[str, Any]  # of pyarrow, by name
    decimal: str | None
    remarks: list[str]  # all that the user should know of how it was read
    is_comma_separated: bool = False  # which a file with decimal commas seldom is

    def refusal(self, name: str, rows: Flags, trouble: str, remedy: str) -> ValueError:
        """About the first of `rows`."""
        row, others = int(rows.argmax()), int(rows.sum()) - 1
        value = self.columns[name][row].as_py()
        held = "is empty" if value is None else f"holds {value!r}"
        more = f" The same goes for {counted(others, 'other row')}." if others else ""
        return ValueError(
            f"In row {row + 1:,} below the header, the column {name!r} {held}, {trouble}.{more} "
            f"{remedy}"
        )


def listed(names: Sequence[Any], most: int = MOST_LISTED) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more


def no_such_column(name: str, header: Sequence[str]) -> ValueError:
    folded = {each.casefold(): each for each in header if each}
    near = [folded[each] for each in difflib.get_close_matches(name.casefold(), folded)]
    hint = f"Did you mean {' or '.join(map(repr, near))}?"
    return ValueError(
        f"There is no column {name!r}. {hint if near else f'The columns are {listed(header)}.'}"
    )
