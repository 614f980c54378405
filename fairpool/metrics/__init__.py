"""The registry of metrics: one file a family, and one object a metric."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeVar

from .._inputs.settings import as_choice
from . import probabilities, rates, regression
from .base import Metric

METRICS: tuple[Metric, ...] = (*rates.METRICS, *probabilities.METRICS, *regression.METRICS)

_Kind = TypeVar("_Kind")


def offered(kind: type[_Kind], classifies: bool) -> list[_Kind]:
    """The metrics of one task that have what a bound needs."""
    return [each for each in METRICS if each.classifies == classifies and isinstance(each, kind)]


_Chosen = TypeVar("_Chosen", bound=Metric)


def choose_from(metrics: Iterable[_Chosen], name: Any, argument: str) -> _Chosen:
    by_name = {metric.name: metric for metric in metrics}
    return by_name[as_choice(name, argument, by_name)]


def finest_first(metrics: Iterable[_Chosen]) -> list[_Chosen]:
    """The order in which a default is sought: losses first, from scores down to decisions."""
    fineness = ["scores", "probabilities", "decisions"]
    return sorted(metrics, key=lambda metric: (not metric.is_loss, fineness.index(metric.reads)))
