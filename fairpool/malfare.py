"""Power-mean malfare: how the groups' risks combine into one objective."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from ._arrays import Floats, Indices, Labels
from ._core.malfare import power_means
from ._inputs.frames import require_aligned
from ._inputs.labels import in_group_order
from ._inputs.numeric import as_array
from ._inputs.settings import as_choice, as_positive, as_power
from ._stored import Stored

DEFAULT_WEIGHTS = "tempered"
# A group of this many rows has half the weight of a very large one. `bench/tempering.py` compares
# other values by cross-validation.
HALF_WEIGHT_ROWS = 400
RULES: dict[str, Callable[[Indices], Any]] = {
    "tempered": lambda sizes: sizes / (sizes + HALF_WEIGHT_ROWS),
    "equal": np.ones_like,
    "size": np.asarray,
}


def power_mean(values: Any, p: float, weights: Any = None) -> float:
    """`(Σ wᵢ·max(vᵢ, 0)^p)^(1/p)` for any `p >= 1`; at `p = inf`, the largest value.

    The weights must be positive and are scaled to sum to 1. They are equal by default.
    """
    array = as_array(values, "values")
    if array.ndim != 1 or len(array) == 0 or array.dtype.kind not in "biuf":
        raise ValueError("values must be a sequence of one number or more.")
    if np.isnan(array).any():
        raise ValueError(f"values has a NaN at position {np.isnan(array).argmax()}. Remove it.")
    shares = np.ones(len(array)) if weights is None else as_array(weights, "weights")
    if shares.shape != array.shape or shares.dtype.kind not in "iuf":
        raise ValueError(f"weights must be {len(array)} numbers, one for each of values.")
    require_aligned(values=values, weights=weights)
    if not np.all((shares > 0) & np.isfinite(shares)):
        raise ValueError(f"weights must be positive and finite, not {shares.tolist()}.")
    return float(row_means(array[np.newaxis], as_power(p), normalised(shares))[0])


def normalised(weights: Any) -> Floats:
    scaled = np.array(weights, dtype=float)
    scaled /= scaled.max()
    return np.asarray(scaled / scaled.sum())


def row_means(values: Floats, p: float, weights: Floats) -> Floats:
    """The power mean of each row, for checked arguments."""
    out = np.empty(len(values))
    power_means(np.ascontiguousarray(values, dtype=float), weights, p, out)
    return out


@dataclasses.dataclass(frozen=True, repr=False)
class PowerMean(Stored):
    """The malfare that a fit minimises.

    `p` runs from 1, a weighted average of the groups' risks, to `math.inf`, the worst of them.
    `weights` is one of:

    - "tempered": `m / (m + 400)` for a group of `m` rows. Large groups count alike, and a group
      with too few rows to learn from cannot drag the model after its noise.
    - "equal", or "size", which with `p=1` is ordinary pooled training.
    - a mapping from each group's label to a positive weight.
    """

    p: float = 1.0
    weights: str | Mapping[Any, float] = dataclasses.field(default=DEFAULT_WEIGHTS, hash=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "p", as_power(self.p))
        if isinstance(self.weights, str):
            as_choice(self.weights, "weights", RULES)
        elif hasattr(self.weights, "items"):
            weights = {
                label: as_positive(weight, f"the entry of weights for {label!r}")
                for label, weight in self.weights.items()
            }
            object.__setattr__(self, "weights", MappingProxyType(weights))
        else:
            raise TypeError(
                "weights must be 'tempered', 'equal', 'size' or a mapping from each group's label "
                f"to its weight, not {self.weights!r}."
            )

    def group_weights(self, groups: Labels, sizes: Indices) -> Floats:
        """The weights of these groups, summing to 1."""
        if isinstance(self.weights, str):
            return normalised(RULES[self.weights](sizes))
        return normalised(in_group_order(dict(self.weights), groups, "weights"))

    def among(self, groups: Labels) -> PowerMean:
        """The same malfare for rows that lack some of the groups."""
        if isinstance(self.weights, str):
            return self
        present = set(groups.tolist())
        return PowerMean(self.p, {k: w for k, w in self.weights.items() if k in present})

    def of(self, risks: Floats, groups: Labels, sizes: Indices) -> float:
        """The malfare of one risk for each group."""
        return power_mean(risks, self.p, self.group_weights(groups, sizes))

    def __getstate__(self) -> dict[str, Any]:
        weights = self.weights if isinstance(self.weights, str) else dict(self.weights)
        return super().__getstate__() | {"weights": weights}

    def __repr__(self) -> str:
        return "PowerMean(p={p:g}, weights={weights!r})".format(**self.__getstate__())


def as_malfare(value: Any) -> PowerMean:
    if not isinstance(value, PowerMean):
        raise TypeError(f"malfare must be a PowerMean, such as PowerMean(p=2), not {value!r}.")
    return value
