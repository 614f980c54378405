"""The commands, from starting Python to the saved page, beside only reading the same file."""

from __future__ import annotations

import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path

from audits import scored_table
from interfaces import table_of_towns
from oracles import tables
from workloads import timed

import fairpool as fp

FAIRPOOL = Path(sysconfig.get_path("scripts"), "fairpool")
READERS = {
    "pandas": "import sys, pandas; pandas.read_csv(sys.argv[1])",
    "DuckDB": "import sys, duckdb; duckdb.read_csv(sys.argv[1]).to_arrow_table()",
}


def seconds(command: list, folder: str, quick: bool) -> float:
    def work() -> None:
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    return timed(work, seconds=20, most=1 if quick else 5)[0]


def compare(case: str, arguments: list, reader: str, folder: str, quick: bool) -> dict:
    ours = seconds([FAIRPOOL, *arguments, "--out", "report.html"], folder, quick)
    theirs = seconds([sys.executable, "-c", READERS[reader], arguments[1]], folder, quick)
    return {"case": case, "s": ours, "reader": reader, "reader s": theirs, "ratio": ours / theirs}


def write_scores(path: Path, n_rows: int) -> None:
    table = scored_table(n_rows, n_groups=6)
    regions = "region " + table["group"].astype(str)
    table[["score", "outcome"]].round(4).assign(region=regions).to_csv(path, index=False)


def run(quick: bool) -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as folder:
        n_rows, scores = 10_000 if quick else 5_000_000, Path(folder, "scores.csv")
        write_scores(scores, n_rows)
        audit = ["audit", scores, "--prediction", "score", "--outcome", "outcome"]
        audit += ["--groups", "region"]
        subprocess.run([FAIRPOOL, *audit, "--out", "a.json"], cwd=folder, capture_output=True)
        assert fp.load(Path(folder, "a.json")).sizes.sum() == n_rows
        yield compare(f"audit, {n_rows:,} rows", audit, "DuckDB", folder, quick)
        if tables.available() and not quick:
            train = ["train", tables.path_of("adult").resolve(), "--outcome", "income"]
            train += ["--groups", "race", "--ignore", "split", "fnlwgt", "education"]
            yield compare("train, Adult by race", train, "pandas", folder, quick)
        if not quick:
            towns = Path(folder, "towns.csv")
            table_of_towns(60_000, 5_000).to_csv(towns, index=False)
            train = ["train", towns, "--outcome", "repaid", "--groups", "region"]
            yield compare("train, 60,000 rows and 5,000 levels", train, "pandas", folder, quick)
        yield {"case": "demo", "s": seconds([FAIRPOOL, "demo"], folder, quick)}
