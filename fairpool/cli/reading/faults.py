"""Why a file could not be read, in one sentence. This runs only once reading has failed."""

from __future__ import annotations

import csv
import itertools
import statistics
import zlib
from pathlib import Path

from ...report.cells import counted
from .recoding import open_text

_SEPARATORS = ",;\t|"
_SAMPLED_LINES = 100


def explain(error: Exception, text_file: Path | None) -> str:
    """The words that follow the file's name."""
    fault = None if text_file is None else find_fault(text_file)
    return fault or f"cannot be read: {str(error).splitlines()[0]}"


def find_fault(path: Path) -> str | None:
    """The first line that does not fit the rest, or a wrong encoding, if there is either."""
    try:
        with open_text(path, "utf-8") as file:
            sample = list(itertools.islice(file, _SAMPLED_LINES))
            if not sample:
                return "is empty."
            if any("\0" in line for line in sample):
                return "is not UTF-8 text. If it is text at all, try --encoding utf-16."
            separator = max(_SEPARATORS, key="".join(sample).count)
            widths = [len(row) for row in csv.reader(sample, delimiter=separator) if row]
            width = statistics.mode(widths or [0])
            rows = csv.reader(itertools.chain(sample, file), delimiter=separator)
            for row in itertools.dropwhile(lambda row: len(row) != width, rows):
                if row and len(row) != width:
                    return (
                        f"has {counted(len(row), 'field')} in line {rows.line_num:,}, where other "
                        f"lines have {width}. Mend or remove it. It starts {row[0][:40]!r}."
                    )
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
