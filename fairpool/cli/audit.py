"""`fairpool audit`."""

from __future__ import annotations

import argparse
import importlib
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .messages import in_terms_of_flags
from .options import add_audit_options, add_command


def add_to(commands: Any) -> argparse.ArgumentParser:
    parser = add_command(
        commands,
        "audit",
        "audit a column of predictions that were made on unseen rows",
        "scores.csv --prediction score --outcome status --groups race sex \\\n"
        "      --threshold 600 --positive repaid --desired repaid --out report.html",
    )
    meaning = "decisions, probabilities, or scores that rise towards the positive label"
    parser.add_argument("--prediction", required=True, metavar="COL", help=meaning)
    parser.add_argument("--outcome", metavar="COL", help="without it, only the selection rate")
    parser.add_argument(
        "--threshold", type=float, metavar="T", help="the least score that is decided positive"
    )
    add_audit_options(parser)
    return parser


def run(options: argparse.Namespace) -> None:
    from ..auditing.job import audit
    from . import jobs
    from .reading import columns

    jobs.check_destinations(options.file, (options.out, jobs.AUDIT_SUFFIXES))
    named = [options.prediction, *filter(None, [options.outcome]), *options.groups]
    with ThreadPoolExecutor() as threads:  # pyarrow converts a column on one core
        threads.submit(importlib.import_module, "scipy.special")  # slow, and needed by the bounds
        sheet = jobs.read(options, named, only_those=True)
        converting = (
            threads.submit(columns.read_predictions, sheet, options.prediction),
            threads.submit(jobs.outcomes, sheet, options),
            threads.submit(columns.read_groups, sheet, options.groups),
        )
    predictions, outcomes, groups = (each.result() for each in converting)
    words = {
        "X, the column of predictions,": f"the column {options.prediction!r}",
        "y": f"the column {options.outcome!r}" if options.outcome else "--outcome",
    }
    settings = jobs.settings(options, predictions if outcomes is None else outcomes)
    with in_terms_of_flags(words):
        result = audit(
            test=(predictions, outcomes, groups), threshold=options.threshold, **settings
        )
    jobs.hand_over(jobs.with_origin(result, sheet, options), options.out)
