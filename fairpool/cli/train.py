"""`fairpool train`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from .options import DEFAULT, add_audit_options, add_columns, add_command, add_seed


def add_to(commands: Any) -> argparse.ArgumentParser:
    parser = add_command(
        commands,
        "train",
        "fit a fair model on the other columns, audit it, and tell whether to pool the groups",
        "loans.csv --outcome status --groups race sex --ignore id \\\n"
        "      --desired repaid --out report.html --model model.json",
    )
    add = parser.add_argument
    add(
        "--outcome", required=True, metavar="COL", help="two labels, or with --target-range numbers"
    )
    add_columns(parser, "--ignore", "columns that the model must not use")
    add_columns(parser, "--categories", "columns of numbers that are codes, not quantities")
    add(
        "--p",
        type=float,
        default=1.0,
        help=f"1 averages the groups, inf takes the worst; {DEFAULT}",
    )
    add("--model", type=Path, metavar="PATH", help="save the model as .json, for predict")
    add_audit_options(parser)
    add_seed(parser)
    return parser


def run(options: argparse.Namespace) -> None:
    from .training import train

    train(options)
