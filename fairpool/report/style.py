"""The look that the plots of results and the poster's figures share."""

from __future__ import annotations

from typing import Any

from .._runtime import import_extra

import_extra("matplotlib", "plot")

from matplotlib.axes import Axes
from matplotlib.figure import Figure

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
