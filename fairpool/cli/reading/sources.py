"""A file as DuckDB's relation, with what is known of its form."""

from __future__ import annotations

import glob
from pathlib import Path
from typing import Any, NamedTuple

# All text, so that 007 stays 007. DuckDB may not guess that # starts a comment, or ' a quotation.
_AS_TYPED = """header = false, all_varchar = true, comment = '', quote = '"' """


class Source(NamedTuple):
    relation: Any
    width: int
    separator: str | None = None  # None for Parquet
    skipped: int = 0  # the lines that DuckDB passes over to reach the rows
    line_break: str = "\n"

    @property
    def is_broken(self) -> str:
        """SQL for whether one of a row's cells holds a line break."""
        tests = (f"contains({each}, '{self.line_break}')" for each in self.relation.columns)
        return f"coalesce({' OR '.join(tests)}, false)"


def open_parquet(connection: Any, path: Path) -> Source:
    relation = connection.sql(f"FROM read_parquet({_literal(path)}, hive_partitioning = false)")
    return Source(relation, len(relation.columns))


def open_csv(connection: Any, path: Path) -> Source:
    # Sniffed once, since each query of a relation would sniff it again.
    wanted = "Delimiter, Escape, NewLineDelimiter, SkipRows, len(Columns)"
    found = connection.sql(f"SELECT {wanted} FROM sniff_csv({_literal(path)}, {_AS_TYPED})")
    [(separator, escape, ending, skipped, width)] = found.fetchall()
    escape = escape if escape == "\\" else '"'
    dialect = f"delim = '{separator}', escape = '{escape}', skip = {skipped}, {_AS_TYPED}"
    columns = {f"column{k}": "VARCHAR" for k in range(width)}
    options = f"{dialect}, columns = {columns}, auto_detect = false, hive_partitioning = false"
    relation = connection.sql(f"FROM read_csv({_literal(path)}, {options})")
    return Source(relation, width, separator, skipped, "\r" if ending == r"\r" else "\n")


def _literal(path: Path) -> str:
    name = glob.escape(str(path.absolute())).replace("'", "''")
    return f"'{name}'"
