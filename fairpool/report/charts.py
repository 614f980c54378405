"""Where a page draws each group's interval. Places are percentages of the axis."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._arrays import Floats, Indices, Labels
from .cells import label_text
from .scale import Scale

MOST_GROUPS = 24  # a chart then fits on a screen, and two on a sheet
MOST_STEPS = 5  # whose labels fit across a phone
# An interval this many times as wide as the median runs off the axis, lest it squash the others.
WIDEST_IN_FULL = 3


class Series(NamedTuple):
    """What there is to draw, for every group."""

    groups: Labels
    sizes: Indices
    empirical: Floats
    lower: Floats
    upper: Floats
    verdict: Labels | None = None
    baseline: Floats | None = None

    def only(self, rows: Indices) -> Series:
        return Series._make(None if values is None else values[rows] for values in self)


class Bar(NamedTuple):
    label: str
    span: str
    verdict: str
    left: float
    right: float
    runs_off: tuple[bool, bool]
    point: float | None
    baseline: float | None


class Chart(NamedTuple):
    heading: str
    caption: str
    ticks: list[tuple[float, str]]
    bars: list[Bar]
    band: tuple[float, float] | None  # the reference group's interval
    rule: float | None  # a line to pass


def chart_of(
    heading: str, caption: str, series: Series, scale: Scale, rule: float | None = None
) -> Chart:
    if (count := len(series.groups)) > MOST_GROUPS:
        series = series.only(_most_telling(series))
        caption += (
            f" Shown: {MOST_GROUPS} of the {count:,} groups, taking first those that stand out "
            "and then the largest. The table has them all."
        )
    ticks = _ticks(*_extent(series, rule))

    def place(value: float) -> float:
        return round(100 * float(np.clip((value - ticks[0]) / np.ptp(ticks), 0, 1)), 2)

    def bar(k: int) -> Bar:
        lower, upper, point = series.lower[k], series.upper[k], series.empirical[k]
        baseline = math.nan if series.baseline is None else series.baseline[k]
        return Bar(
            label=label_text(labels[k]),
            span=scale.span(lower, upper) if series.sizes[k] else "no rows",
            verdict="" if series.verdict is None else str(series.verdict[k]),
            left=place(lower),
            right=place(upper),
            runs_off=(lower < ticks[0], upper > ticks[-1]),
            point=place(point) if math.isfinite(point) else None,
            baseline=place(baseline) if math.isfinite(baseline) else None,
        )

    labels = series.groups.tolist()
    bars = [bar(k) for k in range(len(labels))]
    return Chart(
        heading=heading,
        caption=caption.strip(),
        ticks=[(place(tick), scale.tick(tick)) for tick in ticks],
        bars=bars,
        band=next(((each.left, each.right) for each in bars if each.verdict == "reference"), None),
        rule=None if rule is None else place(rule),
    )


def _most_telling(series: Series) -> Indices:
    verdict = np.full(len(series.groups), "") if series.verdict is None else series.verdict
    stands_out = np.isin(verdict, ["higher", "lower", "fail"])
    return np.sort(np.lexsort([-series.sizes, ~stands_out, verdict != "reference"])[:MOST_GROUPS])


def _extent(series: Series, rule: float | None) -> tuple[float, float]:
    """The least and the greatest value that the axis must hold."""
    widths = series.upper - series.lower
    widths = widths[np.isfinite(widths) & (widths > 0)]
    reach = WIDEST_IN_FULL * np.median(widths) if len(widths) else 0
    lower = np.fmax(series.lower, series.empirical - reach)[series.sizes > 0]
    upper = np.fmin(series.upper, series.empirical + reach)[series.sizes > 0]
    baseline = np.empty(0) if series.baseline is None else series.baseline
    values = np.concatenate([lower, upper, baseline, [0.0, rule or 0.0]])
    values = values[np.isfinite(values)]
    return (values.min(), values.max()) if np.ptp(values) > 0 else (0.0, 1.0)


def _ticks(low: float, high: float) -> Floats:
    """Round numbers, from at most `low` to at least `high`."""
    power = 10.0 ** math.floor(math.log10((high - low) / MOST_STEPS))
    step = next(power * k for k in (1, 2, 5, 10) if high - low <= MOST_STEPS * power * k)
    return step * np.arange(math.floor(low / step), math.ceil(high / step) + 1)
