"""The `fairpool` command. Each subcommand is a module with `add_to` and `run`."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from . import audit, coverage, demo, figures, predict, train
from .messages import one_line

COMMANDS = (audit, train, predict, demo, figures, coverage)
OBJECTS_BETWEEN_COLLECTIONS = 200_000  # more than the imports create


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fairpool: {one_line(message)}. See '{self.prog} --help'.\n")


def _show_warning(message: Warning | str, *origin: object) -> None:
    print(f"fairpool: warning: {one_line(message)}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _Parser(
        prog="fairpool",
        description="Audit predictions, or train a fair model, with proved bounds for each group.",
        epilog="example: fairpool train loans.csv --outcome repaid --groups sex --out report.html",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in COMMANDS:
        command.add_to(commands).set_defaults(run=command.run)
    options = parser.parse_args(arguments)
    # Most objects belong to the imported modules, and searching those for cycles is wasted.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may not suit the terminal
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning  # type: ignore[assignment]
            options.run(options)
    except BrokenPipeError:  # whoever reads the output, such as head, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        parser.exit(128 + signal.SIGPIPE)
    except (ImportError, MemoryError, OSError, TypeError, ValueError) as error:
        parser.exit(1, f"fairpool: {one_line(error) or type(error).__name__}\n")
    except KeyboardInterrupt:
        parser.exit(128 + signal.SIGINT, "fairpool: interrupted.\n")
