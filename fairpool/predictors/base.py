"""What is read from a fitted model, whichever library it comes from."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._arrays import Floats, Labels
from .._inputs.limits import MAX_MAGNITUDE
from .._inputs.numeric import Layout
from .._score import LinearScore
from ..model import Model


class LinearModel(NamedTuple):
    score: LinearScore
    classes: Labels | None  # a higher score favours the second
    layout: Layout
    fit: Model | None = None  # the fairpool fit behind it, if there is one
    chosen_by: str | None = None  # what looked at the rows besides that fit
    n_layouts: int = 1  # among which a search chose
    cut: float = 0.0  # the score at which its own decision changes
    cut_is_log_odds: bool = False  # whether that was given as a probability


def is_from(library: str, value: Any, *kinds: str) -> bool:
    """Whether `value`'s own class is the library's, and one of `kinds` if any are named."""
    kind = type(value)
    return kind.__module__.partition(".")[0] == library and (not kinds or kind.__name__ in kinds)


def as_coefficients(values: Any) -> Floats:
    coefficients = np.array(values, dtype=float)
    if not np.all(np.abs(coefficients) <= MAX_MAGNITUDE):
        raise ValueError(
            f"model has coefficients that are NaN or over {MAX_MAGNITUDE:g}. Fit it again."
        )
    return coefficients
