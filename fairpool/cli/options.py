"""The options that several commands share."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from .._inputs.settings import as_count

DEFAULT = "default: %(default)s"


def add_command(commands: Any, name: str, summary: str, example: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"example:\n  fairpool {name} {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    return parser


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help=DEFAULT)


def seed_of(options: argparse.Namespace) -> int:
    return as_count(options.seed, "--seed", 0, 2**63)


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--n-jobs", type=int, default=-1, help="processes; default: all cores")


def add_columns(parser: argparse.ArgumentParser, flag: str, meaning: str, **more: Any) -> None:
    parser.add_argument(
        flag, nargs="+", action="extend", default=[], metavar="COL", help=meaning, **more
    )


def add_audit_options(parser: argparse.ArgumentParser) -> None:
    """Those of both commands that audit a file."""
    add = parser.add_argument
    add_columns(parser, "--groups", "several give their intersections", required=True)
    add("--out", type=Path, metavar="PATH", help="save the audit: .html, .json or .csv")
    add("--desired", metavar="LABEL", help="the decision that people hope for: tests four-fifths")
    add("--positive", metavar="LABEL", help="default: the later of the two labels when sorted")
    add(
        "--reference",
        nargs="+",
        metavar="LABEL",
        help="the group to compare with; default: largest",
    )
    add("--delta", type=float, default=0.05, help=f"the chance of any error; {DEFAULT}")
    add(
        "--target-range",
        type=float,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="for a numeric outcome: its limits, known beforehand",
    )
    add_file_options(parser)


def add_file_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="CSV or TSV, gzipped or not, or Parquet")
    add("--encoding", help="of a file that is not UTF-8, such as cp1252 or utf-16")
    add(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="'.' or ','; the other is then read as a separator of thousands",
    )
