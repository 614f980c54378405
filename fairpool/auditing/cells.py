"""The one loop over cells: each metric on each group, by each route that is open to it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._arrays import Flags, Floats, Indices, Labels
from .._runtime import Progress
from ..bounds import anchored, budget, held_out, wording
from ..bounds.certificate import Certificate
from ..bounds.intervals import Intervals
from ..bounds.scored import ScoredRows, Tally
from ..metrics.base import Bounded, Limits, Smooth
from .evidence import Evidence, Trained


class _Route(NamedTuple):
    """One metric's intervals from one kind of rows."""

    tally: Tally
    intervals: Intervals
    source: Labels


class _Cells(NamedTuple):
    """One metric's cells, and what each end of each route may spend."""

    metric: Bounded
    limits: Limits
    held_tally: Tally
    trained_tally: Tally
    held_alphas: Floats
    anchored_alphas: Floats  # 0 where that route is closed


def prove(
    evidence: Evidence, metrics: Sequence[Bounded], delta: float, progress: Progress
) -> list[Certificate]:
    """A certificate for each metric. With probability `1 - delta`, they all hold at once."""
    total = budget.event_probability(delta, len(metrics), budget.ENDS)
    cells = [_lay_out(evidence, metric, total) for metric in metrics]
    held = [_held_out_route(evidence.held_out, each) for each in cells]
    if evidence.trained is None:
        return _certificates(evidence, metrics, held, delta, wording.HELD_OUT)
    trained = _anchored_routes(evidence.trained, cells, progress)
    if evidence.held_out is None:
        return _certificates(evidence, metrics, trained, delta, wording.ANCHORED)
    if any(map(_contradict, held, trained)):
        return _certificates(evidence, metrics, held, delta, wording.BOTH, proved=False)
    return _certificates(
        evidence, metrics, list(map(_narrower, held, trained)), delta, wording.BOTH
    )


def _lay_out(evidence: Evidence, metric: Bounded, total: float) -> _Cells:
    """`total` is split by the groups' sizes alone, and so an empty cell wastes its part."""
    limits, count = metric.limits(evidence.target_range), len(evidence.groups)
    held_tally = trained_tally = Tally(np.zeros(count, np.intp), np.zeros(count))
    is_held = np.zeros(count, bool)
    if evidence.held_out is not None and evidence.held_out.give(metric):
        held_tally, is_held = evidence.held_out.tally(metric, limits), evidence.held_out.sizes > 0
    if (trained := evidence.trained) is not None and trained.give(metric):
        trained_tally = trained.rows.tally(metric, limits)
    is_reserved = evidence.reserved & isinstance(metric, anchored.NEEDS)
    held_alphas, anchored_alphas = budget.split_between_routes(total, is_held, is_reserved)
    anchored_alphas *= trained_tally.sizes > 0
    return _Cells(metric, limits, held_tally, trained_tally, held_alphas, anchored_alphas)


def _held_out_route(rows: ScoredRows | None, cells: _Cells) -> _Route:
    tally, (low, high) = cells.held_tally, cells.limits
    if rows is not None and tally.sizes.any():
        intervals = held_out.intervals(cells.metric, rows, tally, cells.limits, cells.held_alphas)
    else:
        count = len(tally.sizes)
        intervals = Intervals(tally.means, np.full(count, low), np.full(count, high), cells.limits)
    return _Route(tally, intervals, np.where(tally.sizes > 0, "held out", "none"))


def _claim(trained: Trained, groups: Indices, cells: list[_Cells]) -> anchored.Claim:
    members = anchored.Members(trained.places, trained.rows.sizes, trained.rows.order())
    alphas = {
        each.metric: each.anchored_alphas[groups]
        for each in cells
        if each.anchored_alphas.any() and isinstance(each.metric, anchored.NEEDS)
    }
    return anchored.Claim(
        members.take(groups),
        trained.score,
        alphas,
        trained.recipe,
        trained.cut,
        is_smooth=all(isinstance(each.metric, Smooth) for each in cells),
        row_scores=trained.scores,
    )


def _anchored_routes(trained: Trained, cells: list[_Cells], progress: Progress) -> list[_Route]:
    ends = np.array([[each.limits] for each in cells], float).repeat(len(trained.places), axis=1)
    is_open = np.array([each.anchored_alphas > 0 for each in cells])
    metrics, groups = np.flatnonzero(is_open.any(axis=1)), np.flatnonzero(is_open.any(axis=0))
    claim = _claim(trained, groups, cells)
    (ends[metrics[:, None], groups],) = trained.bound.intervals([claim], progress)
    return [_anchored_route(trained, *parts) for parts in zip(cells, ends, is_open, strict=True)]


def _anchored_route(trained: Trained, cells: _Cells, ends: Floats, is_open: Flags) -> _Route:
    sizes, totals, capped = cells.trained_tally
    tally = Tally(sizes * is_open, totals * is_open, capped)
    has_held_rows = (cells.held_tally.sizes > 0) & (len(trained.rows.codes) > trained.n_training)
    source = np.where(is_open, np.where(has_held_rows, "all", "training"), "none")
    return _Route(tally, Intervals(tally.means, ends[:, 0], ends[:, 1], cells.limits), source)


def _contradict(held: _Route, trained: _Route) -> bool:
    lowers, uppers = zip(held.intervals.cut(), trained.intervals.cut(), strict=True)
    return bool(np.any(np.maximum(*lowers) > np.minimum(*uppers)))


def _narrower(held: _Route, trained: _Route) -> _Route:
    held_width, trained_width = (np.ptp(each.intervals.cut(), axis=0) for each in (held, trained))
    take_trained = (trained_width < held_width) | (held.tally.sizes == 0)

    def chosen(of_trained: Labels, of_held: Labels) -> Labels:
        return np.where(take_trained, of_trained, of_held)

    return _Route(
        Tally(
            chosen(trained.tally.sizes, held.tally.sizes),
            chosen(trained.tally.totals, held.tally.totals),
            held.tally.capped or trained.tally.capped,
        ),
        Intervals(
            chosen(trained.intervals.empirical, held.intervals.empirical),
            chosen(trained.intervals.lower, held.intervals.lower),
            chosen(trained.intervals.upper, held.intervals.upper),
            held.intervals.metric_range,
        ),
        chosen(trained.source, held.source),
    )


def _certificates(
    evidence: Evidence,
    metrics: Sequence[Bounded],
    routes: list[_Route],
    delta: float,
    method: str,
    proved: bool = True,
) -> list[Certificate]:
    return [
        Certificate._of(
            route.intervals,
            groups=evidence.groups,
            group_names=evidence.group_names,
            sizes=route.tally.sizes,
            source=route.source,
            method=method,
            metric=metric.reported_name(route.tally.capped),
            quantity=metric.quantity(evidence.target_range),
            delta=delta,
            proved=proved,
            positive=evidence.positive,
            threshold=evidence.threshold,
        )
        for metric, route in zip(metrics, routes, strict=True)
    ]
