"""Why a text file cannot be read, or would lose rows, in the words that follow its name."""

from __future__ import annotations

import csv
import itertools
import statistics
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ...report.cells import counted
from .recoding import open_text
from .spelling import as_label

_SEPARATORS = ",;\t|"
_SAMPLED_LINES = 100


def find_fault(path: Path, named: Sequence[str], *, in_header: bool = False) -> str | None:
    """A wrong encoding, or the first line that does not fit the rest, if there is either."""
    try:
        with open_text(path, "utf-8") as file:
            sample = list(itertools.islice(file, _SAMPLED_LINES))
            if not sample:
                return "is empty."
            if any("\0" in line for line in sample):
                return "is not UTF-8 text. If it is text at all, try --encoding utf-16."
            separator = max(_SEPARATORS, key="".join(sample).count)
            top = list(csv.reader(sample, delimiter=separator))
            width = statistics.mode([len(row) for row in top if row] or [0])
            if (fault := _header_fault(top, width, named)) or in_header:
                return fault
            if fault := _row_fault(itertools.chain(sample, file), separator, width):
                return fault
            if isinstance(file.newlines, tuple):
                return "mixes kinds of line ending. Pass --encoding utf-8, which evens them out."
    except UnicodeError:
        return (
            "is not UTF-8 text. Name its encoding: --encoding cp1252 for Excel's CSV in Western "
            "Europe and the Americas, or --encoding utf-16 for its Unicode text."
        )
    except (EOFError, csv.Error, zlib.error) as error:
        return f"is damaged: {error}."
    return None


def hide_rows(records: Iterable[str], separator: str, width: int) -> bool:
    """Whether most of the further lines in these records have the fields of a whole row."""
    further = [line for record in records for line in record.splitlines()[1:]]
    return 2 * sum(line.count(separator) == width - 1 for line in further) > len(further)


def stray_quote(place: str) -> str:
    return (
        f'has a quotation mark (") in {place} that is not closed on that line, and so hides the '
        "rows after it. Remove the mark, or any line break inside the cell."
    )


def _header_fault(top: list[list[str]], width: int, named: Sequence[str]) -> str | None:
    wanted = set(map(as_label, named))
    header = next((row for row in top if wanted <= set(map(as_label, row))), None)
    if header is None or len(header) == width:
        return None
    remedy = (
        "Name every column, such as R's row names, and keep one table to a file."
        if len(header) < width
        else "Remove the names, or the separator at its end, that have no column."
    )
    return f"has {counted(len(header), 'field')} in its header, and {width} in its rows. {remedy}"


def _row_fault(lines: Iterator[str], separator: str, width: int) -> str | None:
    rows = csv.reader(lines, delimiter=separator)
    line, is_below_title = 1, False
    try:
        for row in rows:
            is_below_title = is_below_title or len(row) == width
            is_misfit = is_below_title and len(row) not in (0, width)
            is_broken = rows.line_num > line
            if is_broken and (is_misfit or hide_rows([separator.join(row)], separator, width)):
                return stray_quote(f"line {line:,}")
            if is_misfit:
                return (
                    f"has {counted(len(row), 'field')} in line {line:,}, where other lines have "
                    f"{width}. Mend or remove it. It starts {row[0][:40]!r}."
                )
            line = rows.line_num + 1
    except csv.Error:  # a cell has outgrown the module's limit
        return stray_quote(f"line {line:,}")
    return None
