"""The sentences in which every result states its guarantee."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..metrics.base import CAPPED
from ..report.cells import label_text

HELD_OUT, ANCHORED, BOTH = "held out", "anchored", "held out and anchored"

_FEATURES = "features that were not learned from these rows outside the model"
_NOT_LEARNED = {
    HELD_OUT: "a model, features and threshold that were not learned from these rows",
    BOTH: (
        f"{_FEATURES}. The held-out rows must come from the same population as the training rows, "
        "and have played no part in the model or its threshold"
    ),
}
CAP_WARNING = (
    "Some predictions miss by more than the whole target_range, and count only up to the cap. "
    "Nothing here bounds the uncapped value."
)
CONTRADICTION = (
    "NOT PROVED: the training rows and the held-out rows contradict each other, so an assumption "
    "has failed. Only the held-out rows are used. That mends a drift between the two, but not a "
    "leak of held-out rows into training."
)


def assumptions(method: str) -> str:
    learned = _NOT_LEARNED.get(method, _FEATURES)
    return f"Assumes independent rows, no oversampling, and {learned}."


def lead(claim: str, method: str, proved: bool) -> str:
    """`claim` starts in lower case."""
    if proved:
        return claim[0].upper() + claim[1:]
    if method == BOTH:
        return f"{CONTRADICTION} Without a leak, {claim}"
    return f"NOT PROVED: the published constants claim that, {claim}"


def plot_title(subject: str, delta: float, proved: bool = True) -> str:
    title = f"{subject}, δ = {delta:g}"
    return title if proved else f"{title}, NOT PROVED"


def decision_rule(positive: Any, threshold: float | None) -> list[str]:
    """No sentence for a regression."""
    if positive is None:
        return []
    rule = "" if threshold is None else f", decided at or above a threshold of {threshold:g}"
    return [f"The positive label is {label_text(positive)}{rule}."]


def cap_warning(metrics: Iterable[str]) -> list[str]:
    return [CAP_WARNING] if any(metric.startswith(CAPPED) for metric in metrics) else []
