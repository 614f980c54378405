"""Reading a file with DuckDB, and finding its header by the columns that the user named."""

from __future__ import annotations

import contextlib
import functools
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.compute as compute

from ...report.cells import counted
from .faults import find_fault, hide_rows, stray_quote
from .recoding import as_utf8
from .sheet import Sheet, listed, no_such_column
from .sources import Source, open_csv, open_parquet
from .spelling import as_label

MOST_ROWS_ABOVE_HEADER = 30
_WORKBOOKS = (".xls", ".xlsx", ".xlsm", ".ods", ".numbers")
_ZIP_SIGNATURE = b"PK\x03\x04"
# As a feature, a row's number gives away any outcome that the rows were once sorted by.
_PANDAS_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0(\.\d+)*")
_OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


def read_sheet(
    path: Path, named: Sequence[str], *, only_those: bool, encoding: str | None, decimal: str | None
) -> Sheet:
    """The `named` columns must be there. Any row that is left out gets a remark."""
    _require_table(path)
    with _opened(path, named, encoding) as (source, text_file):
        first_row, header = _find_header(source, named)
        if text_file is not None:
            _require_every_row(path, text_file, source, named, header)
        places = _places(header, named, only_those=only_those)
        table, of_rows = _fetch(path, source, list(places.values()), first_row)
    if len(table) == 0:
        raise ValueError(f"{path} has no rows below its header.")
    remarks = [f"Read {counted(len(table), 'row')} from {path.name!r}."]
    if above := source.skipped + max(first_row - 1, 0):
        remarks.append(f"Skipped {counted(above, 'line')} above the header.")
    remarks += of_rows
    if not only_those:
        remarks += _of_columns_left_out(header, places)
    columns = dict(zip(places, table.columns, strict=True))
    return Sheet(columns, decimal, remarks, source.separator == "," and source.width > 1)


def _require_table(path: Path) -> None:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    if path.suffix.lower() in _WORKBOOKS:
        raise ValueError(f"{path} is a workbook. Save its sheet as CSV, and pass that.")
    with path.open("rb") as file:
        if file.read(len(_ZIP_SIGNATURE)) == _ZIP_SIGNATURE:
            raise ValueError(f"{path} is a zip archive. Unpack it, and pass the table inside.")


@contextlib.contextmanager
def _opened(
    path: Path, named: Sequence[str], encoding: str | None
) -> Iterator[tuple[Source, Path | None]]:
    """The source, and unless it is Parquet its text in UTF-8. DuckDB's errors get their causes."""
    with contextlib.ExitStack() as stack:
        text_file = None
        if path.suffix.lower() not in (".parquet", ".pq"):
            text_file = path if encoding is None else stack.enter_context(as_utf8(path, encoding))
        connection = stack.enter_context(duckdb.connect(config=_OFFLINE))
        # DuckDB draws its bar, for a read of over two seconds, on standard output.
        connection.execute(f"SET enable_progress_bar = {sys.stdout.isatty()}")
        try:
            if text_file is None:
                yield open_parquet(connection, path), None
            else:
                yield open_csv(connection, text_file), text_file
        except duckdb.Error as error:
            fault = None if text_file is None else find_fault(text_file, named)
            unexplained = f"cannot be read: {str(error).splitlines()[0]}"
            raise ValueError(f"{path} {fault or unexplained}") from None
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # how DuckDB reports Ctrl-C
                raise KeyboardInterrupt from None
            raise


def _find_header(source: Source, named: Sequence[str]) -> tuple[int, list[str]]:
    """The first row of data, and the names. A spreadsheet pads a title to look like a row."""
    if source.separator is None:
        return 0, list(map(as_label, source.relation.columns))
    top = source.relation.limit(MOST_ROWS_ABOVE_HEADER + 1).fetchall()
    rows = [[as_label(cell or "") for cell in row] for row in top] or [[]]
    wanted = set(map(as_label, named))
    header = max(rows, key=lambda row: (len(wanted & set(row)), 2 * row.count("") < len(row)))
    return rows.index(header) + 1, header


def _require_every_row(
    path: Path, text_file: Path, source: Source, named: Sequence[str], header: list[str]
) -> None:
    """One stray line makes DuckDB take the file for a single column, or skip all above it."""
    skips_too_many = source.skipped > MOST_ROWS_ABOVE_HEADER
    fault = None
    if skips_too_many or not set(map(as_label, named)) <= set(header):
        fault = find_fault(text_file, named)
    elif source.skipped:
        fault = find_fault(text_file, named, in_header=True)
    if fault is None and skips_too_many:
        fault = (
            f"has {source.skipped:,} lines above its table, and a title may have "
            f"{MOST_ROWS_ABOVE_HEADER}. Remove them, and keep one table to a file."
        )
    if fault is not None:
        raise ValueError(f"{path} {fault}")


def _places(header: list[str], named: Sequence[str], *, only_those: bool) -> dict[str, int]:
    """The columns to read, in the file's order."""
    if absent := [name for name in named if as_label(name) not in header]:
        raise no_such_column(absent[0], header)
    places = {name: header.index(as_label(name)) for name in named}
    if not only_those:
        others = [(name, k) for k, name in enumerate(header) if k not in places.values()]
        places |= {name: k for name, k in others if name and not _PANDAS_INDEX.fullmatch(name)}
    for name, place in places.items():
        if header.count(header[place]) > 1:
            raise ValueError(f"Several columns are named {name!r}. Give each a name of its own.")
    return dict(sorted(places.items(), key=lambda pair: pair[1]))


def _of_columns_left_out(header: list[str], places: dict[str, int]) -> Iterator[str]:
    if "" in header:
        yield f"Left out {counted(header.count(''), 'column')} with no name."
    if indexes := [name for k, name in enumerate(header) if name and k not in places.values()]:
        yield f"Left out {listed(indexes)}, which pandas saves as the rows' index."


def _fetch(path: Path, source: Source, places: list[int], first_row: int) -> tuple[Any, list[str]]:
    """Those columns as a table of pyarrow, and remarks on its rows."""
    chosen = [f"#{place + 1} AS c{k}" for k, place in enumerate(places)]
    if source.separator is not None:
        chosen.append(f"{source.is_broken} AS broken")
    table = source.relation.select(", ".join(chosen)).to_arrow_table().slice(first_row)
    remarks = []
    if source.separator is not None:
        remarks += _of_broken_rows(path, source, source.separator, table["broken"])
        table = table.drop_columns("broken")
    if all(column.null_count for column in table.columns):
        filled = _without_empty_rows(table, source, first_row)
        if len(filled) < len(table):
            remarks.append(f"Left out {counted(len(table) - len(filled), 'empty row')}.")
        table = filled
    return table, remarks


def _of_broken_rows(path: Path, source: Source, separator: str, is_broken: Any) -> list[str]:
    """A line break in a cell is a note's own, or comes of a stray quotation mark."""
    count = compute.sum(is_broken).as_py()
    if not count:
        return []
    rows = source.relation.filter(source.is_broken).fetchall()[-count:]  # not the header's
    records = [separator.join(cell or "" for cell in row) for row in rows]
    row = compute.indices_nonzero(is_broken)[0].as_py() + 1
    place = f"row {row:,} below the header"
    if hide_rows(records, separator, source.width):
        raise ValueError(f"{path} {stray_quote(place)}")
    lines = sum(len(record.splitlines()) for record in records)
    return [
        f"Read {counted(lines, 'line')} as {counted(len(records), 'row')}, since quoted cells hold "
        f"line breaks, first in {place}."
    ]


def _without_empty_rows(table: Any, source: Source, first_row: int) -> Any:
    """Only rows that are empty in all of the file's columns, wanted or not."""
    nulls = source.relation.select("COLUMNS(*) IS NULL").to_arrow_table().slice(first_row)
    return table.filter(compute.invert(functools.reduce(compute.and_, nulls.columns)))
