"""Reading a file with DuckDB, and finding its header by the columns that the user named."""

from __future__ import annotations

import contextlib
import functools
import glob
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb
import pyarrow
import pyarrow.compute as compute

from ...report.cells import counted
from .faults import explain, find_fault
from .recoding import as_utf8
from .sheet import Sheet, no_such_column
from .spelling import as_label

MOST_ROWS_ABOVE_HEADER = 30
_WORKBOOKS = (".xls", ".xlsx", ".xlsm", ".ods", ".numbers")
# All text, so that 007 stays 007. DuckDB may not guess that # starts a comment, or ' a quotation.
_AS_TYPED = """header = false, all_varchar = true, comment = '', quote = '"' """
_OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


def read_sheet(
    path: Path, named: Sequence[str], only_those: bool, encoding: str | None, decimal: str | None
) -> Sheet:
    """The `named` columns must be there. Any row that is left out gets a remark."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    if path.suffix.lower() in _WORKBOOKS:
        raise ValueError(f"{path} is a workbook. Save its sheet as CSV, and pass that.")
    is_parquet = path.suffix.lower() in (".parquet", ".pq")
    sheet = Sheet({}, decimal, [])
    with contextlib.ExitStack() as stack:
        is_recoded = encoding is not None and not is_parquet
        source = stack.enter_context(as_utf8(path, str(encoding))) if is_recoded else path
        connection = stack.enter_context(duckdb.connect(config=_OFFLINE))
        # DuckDB draws its bar, for a read of over two seconds, on standard output.
        connection.execute(f"SET enable_progress_bar = {sys.stdout.isatty()}")
        try:
            relation, skipped = _open(connection, source, is_parquet)
            skipped += _fill(sheet, relation, None if is_parquet else source, named, only_those)
        except duckdb.Error as error:
            raise ValueError(f"{path} {explain(error, None if is_parquet else source)}") from None
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # how DuckDB reports Ctrl-C
                raise KeyboardInterrupt from None
            raise
    count = len(sheet.columns[named[0]])
    if count == 0:
        raise ValueError(f"{path} has no rows below its header.")
    if skipped:
        sheet.remarks.insert(0, f"Skipped {counted(skipped, 'line')} above the header.")
    sheet.remarks.insert(0, f"Read {counted(count, 'row')} from {path.name!r}.")
    return sheet


def _open(connection: Any, path: Path, is_parquet: bool) -> tuple[Any, int]:
    """The rows, and how many lines DuckDB skips to reach them."""
    name = glob.escape(str(path.absolute())).replace("'", "''")
    if is_parquet:
        return connection.sql(f"FROM read_parquet('{name}', hive_partitioning = false)"), 0
    # Sniffed once, since each query of a relation would sniff it again.
    found = (
        f"SELECT Delimiter, Escape, SkipRows, len(Columns) FROM sniff_csv('{name}', {_AS_TYPED})"
    )
    [(separator, escape, skipped, width)] = connection.sql(found).fetchall()
    escape = escape if escape == "\\" else '"'
    dialect = f"delim = '{separator}', escape = '{escape}', skip = {skipped}, {_AS_TYPED}"
    columns = {f"column{k}": "VARCHAR" for k in range(width)}
    options = f"{dialect}, columns = {columns}, auto_detect = false, hive_partitioning = false"
    return connection.sql(f"FROM read_csv('{name}', {options})"), skipped


def _fill(
    sheet: Sheet, relation: Any, text_file: Path | None, named: Sequence[str], only_those: bool
) -> int:
    """Returns the number of rows above the header."""
    first_row, header = 0, list(map(as_label, relation.columns))
    if text_file is not None:
        first_row, header = _find_header(relation, named)
    if absent := [name for name in named if as_label(name) not in header]:
        # One stray line makes DuckDB take the file for a single column, or skip all above it.
        if text_file is not None and (fault := find_fault(text_file)):
            raise ValueError(f"The file {fault}")
        raise no_such_column(absent[0], header)
    places = {name: header.index(as_label(name)) for name in named}
    if not only_those:
        places |= {name: k for k, name in enumerate(header) if name and k not in places.values()}
    places = dict(sorted(places.items(), key=lambda pair: pair[1]))
    for name, place in places.items():
        if header.count(header[place]) > 1:
            raise ValueError(f"Several columns are named {name!r}. Give each a name of its own.")
    chosen = ", ".join(f"#{place + 1} AS c{k}" for k, place in enumerate(places.values()))
    table = relation.select(chosen).to_arrow_table().slice(first_row)
    if all(column.null_count for column in table.columns):
        table = _without_empty_rows(sheet, table, relation, first_row)
    if not only_those and "" in header:
        sheet.remarks.append(f"Left out {counted(header.count(''), 'column')} with no name.")
    sheet.columns.update(zip(places, table.columns, strict=True))
    return max(first_row - 1, 0)


def _find_header(relation: Any, named: Sequence[str]) -> tuple[int, list[str]]:
    """The first row of data, and the names. A spreadsheet pads a title to look like a row."""
    top = relation.limit(MOST_ROWS_ABOVE_HEADER + 1).fetchall()
    rows = [[as_label(cell or "") for cell in row] for row in top] or [[]]
    wanted = set(map(as_label, named))
    header = max(rows, key=lambda row: (len(wanted & set(row)), 2 * row.count("") < len(row)))
    return rows.index(header) + 1, header


def _without_empty_rows(sheet: Sheet, table: Any, relation: Any, first_row: int) -> Any:
    """Only rows that are empty in all of the file's columns, wanted or not."""
    nulls = relation.select("COLUMNS(*) IS NULL").to_arrow_table().slice(first_row)
    is_empty = functools.reduce(compute.and_, nulls.columns)
    kept: pyarrow.Table = table.filter(compute.invert(is_empty))
    if len(kept) < len(table):
        sheet.remarks.append(f"Left out {counted(len(table) - len(kept), 'empty row')}.")
    return kept
