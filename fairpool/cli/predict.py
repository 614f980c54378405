"""`fairpool predict`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from .options import add_command, add_file_options


def add_to(commands: Any) -> argparse.ArgumentParser:
    summary = "apply a saved model to a file, which is read as train read its own"
    example = "applicants.csv --model model.json --out decisions.csv"
    parser = add_command(commands, "predict", summary, example)
    parser.add_argument("--model", type=Path, required=True, metavar="PATH", help="from train")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="PATH", help="a .csv, with a line for each row"
    )
    add_file_options(parser)
    return parser


def run(options: argparse.Namespace) -> None:
    from .predicting import predict

    predict(options)
