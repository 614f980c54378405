"""The `fairpool` command."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from ._inputs.settings import as_count


def _demo(options: argparse.Namespace) -> None:
    from .experiments.demo import demo

    for paragraph in demo(options.rows, options.seed):
        print(paragraph, end="\n\n", flush=True)


def _figures(options: argparse.Namespace) -> None:
    from .experiments.figures import write_figures

    paths = write_figures(
        options.out, quick=options.quick, seed=options.seed, n_jobs=options.n_jobs
    )
    print(*paths, sep="\n")


def _coverage(options: argparse.Namespace) -> None:
    from .experiments.coverage import coverage_study, coverage_table

    rates = coverage_study(
        as_count(options.resamples, "--resamples", 1, 1_000_000),
        n_rows=options.rows,
        delta=options.delta,
        seed=options.seed,
        n_jobs=options.n_jobs,
    )
    print(coverage_table(rates))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fairpool", description="Simulations of group-fair training and its certificates."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    demo = commands.add_parser("demo", help="fit and certify the poster's logistic experiment")
    demo.add_argument("--rows", type=int, default=10_000, help="default: %(default)s")
    figures = commands.add_parser("figures", help="write the poster's figures and their numbers")
    figures.add_argument("--out", type=Path, required=True, metavar="DIR")
    figures.add_argument("--quick", action="store_true", help="a small version, in seconds")
    coverage = commands.add_parser("coverage", help="measure how often each guarantee holds")
    coverage.add_argument("--resamples", type=int, default=200, help="default: %(default)s")
    coverage.add_argument("--rows", type=int, default=4000, help="default: %(default)s")
    coverage.add_argument("--delta", type=float, default=0.05, help="default: %(default)s")
    for command, run in ((demo, _demo), (figures, _figures), (coverage, _coverage)):
        command.set_defaults(run=run)
        command.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    for command in (figures, coverage):
        command.add_argument("--n-jobs", type=int, default=-1, help="processes; default: all cores")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        as_count(options.seed, "--seed", 0, 2**63)
        options.run(options)
    except (ImportError, OSError, ValueError) as error:
        parser.exit(1, f"fairpool: {error}\n")
