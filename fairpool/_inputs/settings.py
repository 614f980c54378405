"""Checks of the scalar arguments."""

from __future__ import annotations

import math
import numbers
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np

from .limits import MAX_MAGNITUDE, MAX_THREADS

Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"


def as_number(value: Any, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    return float(value)


def as_finite(value: Any, name: str) -> float:
    number = as_number(value, name)
    if not math.isfinite(number):
        raise ValueError(f"{name} must be finite, not {value!r}.")
    return number


def as_positive(value: Any, name: str) -> float:
    number = as_number(value, name)
    if not 1 / MAX_MAGNITUDE <= number <= MAX_MAGNITUDE:
        raise ValueError(
            f"{name} must be positive and finite (from {1 / MAX_MAGNITUDE:.0e} to "
            f"{MAX_MAGNITUDE:.0e}), not {value!r}."
        )
    return number


def as_radius(value: Any) -> float | None:
    return None if value is None else as_positive(value, "radius")


def as_ridge(value: Any) -> float | None:
    if value is None:
        return None
    if not 0 <= as_number(value, "ridge") <= MAX_MAGNITUDE:
        raise ValueError(f"ridge must be finite, and 0 or more, not {value!r}.")
    return float(value)


def as_power(value: Any) -> float:
    p = as_number(value, "p")
    if not p >= 1:
        raise ValueError(f"p must be at least 1 (math.inf gives minimax), not {value!r}.")
    return p


def as_probability(value: Any, name: str) -> float:
    number = as_number(value, name)
    if not 1e-300 < number < 1:
        raise ValueError(f"{name} must lie strictly between 0 and 1, not {value!r}.")
    return number


def as_count(value: Any, name: str, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} must be from {least:,} to {most:,}, not {value!r}.")
    return int(value)


def as_thread_count(value: Any) -> int | None:
    return None if value is None else as_count(value, "n_threads", 1, MAX_THREADS)


def as_flag(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def as_choice(value: Any, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")
    return value


def as_interval(value: Any, name: str) -> tuple[float, float]:
    if np.shape(value) != (2,):
        raise TypeError(f"{name} must be a pair (low, high), not {value!r}.")
    low, high = (as_finite(end, f"each end of {name}") for end in value)
    as_positive(high - low, f"the width of {name}, high - low,")
    return low, high


def as_generator(random_state: Seed) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError) as error:
        raise type(error)(
            "random_state must be None, a non-negative integer or a NumPy generator, "
            f"not {random_state!r}."
        ) from None
