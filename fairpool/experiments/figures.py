"""Drawing the poster's figures from their records, and writing both."""

from __future__ import annotations

import csv
import itertools
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..datasets import GROUPS, LogisticExperiment, RegressionExperiment
from ..metrics import METRICS, choose_from
from ..report.style import BLACK, BLUE, GREEN, GREY, ORANGE, PINK, RED, legend_below, panels, style
from . import curves, geometry
from .sweep import Record, sweep

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

POWERS = (1, 2, math.inf)
LINES = {
    "pooled": (BLUE, "o-"),
    "separate": (ORANGE, "s--"),
    "uniform": (ORANGE, "s-"),
    "restricted": (BLUE, "o-"),
    "restricted, published": (PINK, "^--"),
    "anchored": (GREEN, "D-"),
    "actual gap": (BLACK, ".:"),
}


class Effort(NamedTuple):
    sizes: tuple[int, ...]
    risk_repetitions: int
    bound_repetitions: int
    n_draws: int


FULL = Effort((100, 300, 1_000, 3_000, 10_000, 30_000, 100_000), 40, 6, 1000)
QUICK = Effort((100, 500, 2_500), 3, 1, 100)


def _where(records: list[Record], **wanted: Any) -> list[Record]:
    return [each for each in records if all(each[key] == value for key, value in wanted.items())]


def _plane(records: list[Record]) -> tuple[list[float], list[float]]:
    return [each["beta_1"] for each in records], [each["beta_2"] for each in records]


def _draw_ball(ax: Axes, title: str) -> None:
    ax.fill([1, 0, -1, 0], [0, 1, 0, -1], color="0.95", edgecolor=GREY, label="the ball $H$")
    ax.set_aspect("equal")
    style(ax, r"$\beta_1$", r"$\beta_2$", title)


def _draw_band(ax: Axes, records: list[Record], key: str, name: str) -> None:
    """The mean over the repetitions, in a band that holds the middle 80% of them."""
    sizes = sorted({each["rows"] for each in records})
    values = np.array([[each[key] for each in _where(records, rows=size)] for size in sizes])
    colour, line = LINES[name]
    low, high = np.quantile(values, [0.1, 0.9], axis=1)
    ax.fill_between(sizes, low, high, color=colour, alpha=0.18, linewidth=0)
    ax.plot(sizes, values.mean(axis=1), line, color=colour, markersize=4, label=name)
    ax.set(xscale="log", yscale="log")


def _share(group: int) -> str:
    return f"group {group} ({LogisticExperiment.shares[group - 1]:.0%} of the rows)"


def draw_classes(records: list[Record]) -> Figure:
    figure, axes = panels(1, 1, 6.4, 6.4)
    ax = axes[0, 0]
    _draw_ball(ax, "Classes of the group of 500, among 10,000 rows")
    theoretical = _plane(_where(records, set="theoretical"))
    ax.fill(*theoretical, color=ORANGE, alpha=0.55, label="theoretical class $H^*_i$")
    for sample in sorted({each["sample"] for each in records}):
        for constants, colour, line in (("proved", BLUE, "-"), ("published", PINK, "--")):
            outline = _plane(_where(records, set=constants, sample=sample))
            label = rf"empirical classes $\hat H_i$, {constants}"
            ax.plot(*outline, line, color=colour, linewidth=0.7, label=label)
    ax.plot(*_plane(_where(records, set="fit")), "+", color=BLACK, label="the fits")
    legend_below(figure, 2)
    return figure


def draw_maximisers(records: list[Record]) -> Figure:
    figure, axes = panels(1, 3, 11, 4.5, sharey=True)
    sizes = RegressionExperiment().sizes(geometry.N_ROWS)
    for ax, group, size in zip(axes[0], GROUPS, sizes, strict=True):
        own = _where(records, group=group)
        ball, inside = (
            np.mean([each[key] for each in own]) for key in ("ball_supremum", "supremum")
        )
        averages = rf"$A(H)$ = {ball:.4f},  $A(\hat H_i)$ = {inside:.4f}"
        _draw_ball(ax, f"group {group}, {size:,} rows\n{averages}")
        corners, boundary = (
            _plane(_where(own, place=place)) for place in ("corner", "restriction")
        )
        ax.plot(*boundary, ".", color=BLUE, markersize=3, label="on the restriction's boundary")
        ax.plot(*corners, "s", color=RED, label="on a corner of the ball")
    legend_below(figure, 3)
    return figure


def draw_risks(records: list[Record]) -> Figure:
    figure, axes = panels(2, 3, 11, 6.2)
    sizes = sorted({each["rows"] for each in records})
    # The lines cross where they are close, so the lower row magnifies the larger samples.
    shown = records, [each for each in records if each["rows"] >= sizes[len(sizes) // 2]]
    for ax, (part, group) in zip(axes.flat, itertools.product(shown, GROUPS), strict=True):
        for model in ("pooled", "separate"):
            _draw_band(ax, _where(part, group=group, model=model), "true_risk", model)
        ax.set_yscale("linear")
        title = _share(group) if part is records else "the larger samples, magnified"
        style(ax, "rows in all groups", "true log loss", title)
    legend_below(figure, 2)
    return figure


def draw_bounds(records: list[Record]) -> Figure:
    figure, axes = panels(3, 3, 11, 9, sharex=True, sharey=True)
    quantity = choose_from(METRICS, records[0]["metric"], "metric").title
    for ax, (p, group) in zip(axes.flat, itertools.product(POWERS, GROUPS), strict=True):
        own = _where(records, p=p, group=group)
        for name in dict.fromkeys(each["series"] for each in own):
            _draw_band(ax, _where(own, series=name), "value", name)
        style(
            ax, "rows in all groups", f"deviation of the {quantity}", f"p = {p:g}, {_share(group)}"
        )
        ax.label_outer()
    legend_below(figure, 5)
    return figure


def write_figures(
    folder: Path | str,
    *,
    quick: bool = False,
    seed: int = 0,
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> list[Path]:
    """Write each figure as a PNG with its numbers as CSV, and return the PNGs' paths.

    The numbers depend on `seed` and `quick` alone, not on `n_jobs` or the joblib backend.
    """
    folder, effort = Path(folder), QUICK if quick else FULL
    folder.mkdir(parents=True, exist_ok=True)
    tasks = list(itertools.product([seed], effort.sizes, range(effort.risk_repetitions)))
    risks = sweep(curves.pooled_and_separate, tasks, "pooled or separate", n_jobs, progress)
    repetitions = range(effort.bound_repetitions)
    cases = list(itertools.product([seed], effort.sizes, repetitions, POWERS, [effort.n_draws]))
    bounds = sweep(curves.gaps_and_bounds, cases, "bounds", n_jobs, progress)
    figures = {
        "classes": (draw_classes, geometry.classes(seed, effort.n_draws, n_samples=8)),
        "maximisers": (draw_maximisers, geometry.maximisers(seed, effort.n_draws)),
        "pooled_or_separate": (draw_risks, risks),
        "bounds_log_loss": (draw_bounds, _where(bounds, metric="log_loss")),
        "bounds_brier": (draw_bounds, _where(bounds, metric="brier")),
    }
    for name, (draw, records) in figures.items():
        draw(records).savefig(folder / f"{name}.png", dpi=90, bbox_inches="tight")
        with (folder / f"{name}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, records[0])
            writer.writeheader()
            writer.writerows(records)
    return [folder / f"{name}.png" for name in figures]
