"""The plots of results, and the style that the poster's figures share with them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._runtime import import_extra

import_extra("matplotlib", "plot")

from matplotlib.axes import Axes
from matplotlib.figure import Figure

if TYPE_CHECKING:
    from ._arrays import Flags, Floats
    from .bounds.certificate import Certificate
    from .pooling import PoolingReport

# Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE, ORANGE, GREEN, RED, PINK, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
BLACK, GREY = "#000000", "#999999"


def style(ax: Axes, xlabel: str, ylabel: str, title: str = "") -> None:
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.set_title(title, fontsize="medium")
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.92")
    ax.set_axisbelow(True)


def panels(
    rows: int, columns: int, width: float, height: float, **sharing: Any
) -> tuple[Figure, Any]:
    """A figure that is not registered with pyplot, and its grid of axes."""
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def legend_below(figure: Figure, columns: int) -> None:
    """One legend for all of a figure's axes."""
    entries = {
        label: handle
        for ax in figure.axes
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=columns, frameon=False
    )


def _group_axes(ax: Axes | None, labels: list[str], xlabel: str, title: str) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        height = min(2 + 0.4 * len(labels), 24)
        ax = pyplot.subplots(figsize=(8.5, height), layout="constrained")[1]
    style(ax, xlabel, "group", title)
    step = -(-len(labels) // 60)
    ax.set_yticks(range(0, len(labels), step), labels[::step], parse_math=False, usetex=False)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    return ax


def _side_legend(ax: Axes) -> None:
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")


def _right_edge(*shown: Floats) -> float:
    """Just beyond what is informative: the ends that say nothing run off there."""
    return 1.2 * float(np.concatenate(shown).max()) or 1.0


def _open_ends(
    ax: Axes, rows: Floats, start: Floats, edge: float, which: Flags, label: str
) -> None:
    if which.any():
        ax.hlines(rows[which], start[which], edge, GREY, linestyles="dotted")
        ax.plot(np.full(which.sum(), edge), rows[which], ">", color=GREY, label=label)


def plot_certificate(certificate: Certificate, ax: Axes | None) -> Axes:
    empirical, lower, upper = certificate.empirical, certificate.lower, certificate.upper
    status = "" if certificate.proved else ", NOT PROVED"
    title = f"{certificate.method} intervals, δ = {certificate.delta:g}{status}"
    ax = _group_axes(ax, certificate._labels(), certificate._quantity, title)
    rows, closed = np.arange(len(upper), dtype=float), upper < certificate.metric_range[1]
    if closed.any():
        ax.hlines(rows[closed], lower[closed], upper[closed], BLUE, linewidth=4, label="true risk")
    label = "says nothing" if certificate.vacuous[~closed].all() else "no upper limit"
    _open_ends(ax, rows, lower, _right_edge(empirical, upper[closed]), ~closed, label)
    ax.plot(empirical, rows, "o", color=BLACK, markerfacecolor="white", label="empirical")
    _side_legend(ax)
    return ax


def plot_pooling(report: PoolingReport, ax: Axes | None) -> Axes:
    labels = [
        f"{name} ({verdict})"
        for name, verdict in zip(report._labels(), report.verdict, strict=True)
    ]
    ax = _group_axes(ax, labels, report._quantity, f"To pool or not, δ = {report.delta:g}")
    uppers = np.array([report.pooled_upper, report.separate_upper])
    closed = uppers < report.metric_range[1]
    edge = _right_edge(report.pooled_risk, report.separate_risk, uppers[closed])
    rows = np.arange(len(labels)) + np.array([[-0.17], [0.17]])
    risks = np.array([report.pooled_risk, report.separate_risk])
    for k, (name, colour, marker) in enumerate([("pooled", BLUE, "o"), ("separate", ORANGE, "s")]):
        at, limit = rows[k, closed[k]], uppers[k, closed[k]]
        ax.plot(risks[k], rows[k], marker, color=colour, label=f"{name}, estimated")
        ax.hlines(at, risks[k, closed[k]], limit, colour, linewidth=1)
        ax.plot(
            limit, at, "|", color=colour, markersize=11, mew=2.5, label=f"{name}, proved at most"
        )
    _open_ends(ax, rows, risks, edge, ~closed, "no limit proved")
    _side_legend(ax)
    return ax
