"""`fairpool demo`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from .options import DEFAULT, add_command, add_seed, seed_of


def add_to(commands: Any) -> argparse.ArgumentParser:
    summary = "show the bounds on simulated rows, and leave a report to open"
    parser = add_command(commands, "demo", summary, "--rows 2000")
    parser.add_argument("--rows", type=int, default=10_000, help=DEFAULT)
    parser.add_argument(
        "--out", type=Path, default="fairpool-demo.html", metavar="PATH", help=DEFAULT
    )
    add_seed(parser)
    return parser


def run(options: argparse.Namespace) -> None:
    from ..experiments.demo import demo, loan_audit

    seed = seed_of(options)
    for paragraph in demo(options.rows, seed):
        print(paragraph, end="\n\n", flush=True)
    loan_audit(seed).save(options.out)
    print(f"The report of an audit of simulated loans is ready to open:\n{options.out.resolve()}")
