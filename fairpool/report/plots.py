"""A table as a plot, with a line for each group."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from .cells import label_text
from .style import BLACK, BLUE, GREY, ORANGE, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .._arrays import Flags, Floats
    from .table import Table

MAX_TICKS = 60
MAX_HEIGHT = 24  # inches, of one panel


def _new_axes(table: Table) -> Any:
    from matplotlib import pyplot

    count, height = len(table.panels), min(1.6 + 0.35 * len(table.groups), MAX_HEIGHT)
    size = 8.5, count * height + 0.8
    return pyplot.subplots(count, figsize=size, layout="constrained", squeeze=False)[1][:, 0]


def _label_groups(ax: Axes, labels: list[str], quantity: str, title: str) -> None:
    style(ax, quantity, "group")
    ax.set_title(title, fontsize="medium", parse_math=False, usetex=False)
    step = -(-len(labels) // MAX_TICKS)
    ax.set_yticks(range(0, len(labels), step), labels[::step], parse_math=False, usetex=False)
    ax.set_ylim(len(labels) - 0.5, -0.5)


def _side_legend(ax: Axes) -> None:
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")


def _footnote(ax: Axes, text: str) -> None:
    place: dict[str, Any] = {"xycoords": ("axes fraction", ax.xaxis.label), "va": "top"}
    offset: dict[str, Any] = {"xytext": (0, -6), "textcoords": "offset points"}
    ax.annotate(textwrap.fill(text, 90), (0, 0), fontsize="x-small", **place, **offset)


def _right_edge(*shown: Floats) -> float:
    """Just beyond what is informative: the ends that say nothing run off there."""
    return 1.2 * float(np.nanmax(np.concatenate([*shown, [0]]))) or 1.0


def _open_ends(
    ax: Axes, rows: Floats, start: Floats, edge: float, which: Flags, label: str
) -> None:
    if which.any():
        ax.hlines(rows[which], start[which], edge, GREY, linestyles="dotted")
        ax.plot(np.full(which.sum(), edge), rows[which], ">", color=GREY, label=label)


def _draw_intervals(ax: Axes, table: Table, panel: int) -> None:
    empirical, lower, upper = (
        table.columns[key][table.rows_of(panel)] for key in ("empirical", "lower", "upper")
    )
    low, high = table.panels[panel].limits
    rows, closed = np.arange(len(upper), dtype=float), upper < high
    if closed.any():
        ax.hlines(rows[closed], lower[closed], upper[closed], BLUE, linewidth=4, label="true value")
    label = "says nothing" if np.all(lower[~closed] <= low) else "no upper limit"
    edge = min(_right_edge(empirical[np.isfinite(empirical)], upper[closed]), high)
    _open_ends(ax, rows, lower, edge, ~closed, label)
    ax.plot(empirical, rows, "o", color=BLACK, markerfacecolor="white", label="empirical")


def plot_intervals(table: Table, axes: Any) -> Any:
    """Draw the columns `empirical`, `lower` and `upper`, on one of `axes` for each panel."""
    axes = _new_axes(table) if axes is None else np.ravel(axes)
    if len(axes) != len(table.panels):
        raise ValueError(
            f"This plot needs {len(table.panels)} axes, one a metric: not {len(axes)}."
        )
    labels = list(map(label_text, table.groups.tolist()))
    for k, (ax, panel) in enumerate(zip(axes, table.panels, strict=True)):
        _label_groups(ax, labels, panel.quantity, table.title if k == 0 else "")
        _draw_intervals(ax, table, k)
        _side_legend(ax)
    _footnote(axes[-1], table.assumes)
    return axes


def plot_pooling(table: Table, ax: Axes | None) -> Axes:
    """Draw the columns `*_risk` and `*_upper` of the pooled and the separate models."""
    columns, (panel,) = table.columns, table.panels
    ax = _new_axes(table)[0] if ax is None else ax
    verdicts = zip(table.groups.tolist(), columns["verdict"], strict=True)
    labels = [f"{label_text(group)} ({verdict})" for group, verdict in verdicts]
    _label_groups(ax, labels, panel.quantity, table.title)
    risks = np.array([columns["pooled_risk"], columns["separate_risk"]])
    uppers = np.array([columns["pooled_upper"], columns["separate_upper"]])
    closed = uppers < panel.limits[1]
    rows = np.arange(len(labels)) + np.array([[-0.17], [0.17]])
    for k, (name, colour, marker) in enumerate([("pooled", BLUE, "o"), ("separate", ORANGE, "s")]):
        at, limit = rows[k, closed[k]], uppers[k, closed[k]]
        ax.plot(risks[k], rows[k], marker, color=colour, label=f"{name}, estimated")
        ax.hlines(at, risks[k, closed[k]], limit, colour, linewidth=1)
        ax.plot(
            limit, at, "|", color=colour, markersize=11, mew=2.5, label=f"{name}, proved at most"
        )
    _open_ends(ax, rows, risks, _right_edge(*risks, uppers[closed]), ~closed, "no limit proved")
    _side_legend(ax)
    _footnote(ax, table.assumes)
    return ax
