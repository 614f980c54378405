"""`fairpool coverage`."""

from __future__ import annotations

import argparse
from typing import Any

from .._inputs.settings import as_count
from .options import DEFAULT, add_command, add_jobs, add_seed, seed_of


def add_to(commands: Any) -> argparse.ArgumentParser:
    summary = "measure how often each guarantee holds"
    parser = add_command(commands, "coverage", summary, "--resamples 20")
    parser.add_argument("--resamples", type=int, default=200, help=DEFAULT)
    parser.add_argument("--rows", type=int, default=4000, help=DEFAULT)
    parser.add_argument("--delta", type=float, default=0.05, help=DEFAULT)
    add_seed(parser)
    add_jobs(parser)
    return parser


def run(options: argparse.Namespace) -> None:
    from ..experiments.coverage import coverage_study, coverage_table

    rates = coverage_study(
        as_count(options.resamples, "--resamples", 1, 1_000_000),
        n_rows=options.rows,
        delta=options.delta,
        seed=seed_of(options),
        n_jobs=options.n_jobs,
    )
    print(coverage_table(rates))
