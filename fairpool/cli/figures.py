"""`fairpool figures`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from .options import add_command, add_jobs, add_seed, seed_of


def add_to(commands: Any) -> argparse.ArgumentParser:
    summary = "write the poster's figures and their numbers"
    parser = add_command(commands, "figures", summary, "--out figures --quick")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--quick", action="store_true", help="a small version, in seconds")
    add_seed(parser)
    add_jobs(parser)
    return parser


def run(options: argparse.Namespace) -> None:
    from ..experiments.figures import write_figures

    paths = write_figures(
        options.out, quick=options.quick, seed=seed_of(options), n_jobs=options.n_jobs
    )
    print(*paths, sep="\n")
