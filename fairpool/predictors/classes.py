"""The two labels of a classifier, and which of them counts as positive."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._arrays import Flags
from .._inputs.coding import sorting_order
from .._inputs.labels import Coded


class Classes(NamedTuple):
    labels: tuple[Any, Any]  # in the model's order, or sorted
    positive_place: int
    was_chosen: bool  # whether the user named the positive label

    @classmethod
    def among(cls, labels: list[Any], positive: Any) -> Classes:
        """By default, the later label when sorted is positive."""
        if len(labels) != 2:
            raise ValueError(
                f"There must be two classes, and the model and y have {len(labels)}: {labels[:5]}."
            )
        chosen = max(labels) if positive is None else positive
        place = place_of(chosen, labels, "positive")
        return cls((labels[0], labels[1]), place, was_chosen=positive is not None)

    @property
    def positive(self) -> Any:
        return self.labels[self.positive_place]

    @property
    def negative(self) -> Any:
        return self.labels[1 - self.positive_place]

    def include(self, labels: list[Any] | None) -> bool:
        return labels is not None and all(label in self.labels for label in labels)

    def are_positive(self, coded: Coded, name: str) -> Flags:
        found = coded.labels.tolist()
        if strays := [label for label in found if label not in self.labels]:
            raise ValueError(
                f"{name} holds the label {strays[0]!r}, but the two classes are "
                f"{list(self.labels)}. Use the same two labels throughout."
            )
        if self.positive not in found:
            return np.zeros(len(coded.codes), dtype=bool)
        return np.asarray(coded.codes == found.index(self.positive))


def place_of(label: Any, labels: list[Any], name: str) -> int:
    if np.ndim(label) != 0 or label not in labels:
        hint = " Without y, positive can name the label 1." if labels == [0, 1] else ""
        raise ValueError(f"{name}={label!r} does not occur. The labels are {labels}.{hint}")
    return labels.index(label)


def classes_of(seen: list[Any], positive: Any) -> Classes:
    """For a model that names no classes, from the labels that the rows show."""
    if not seen and positive is not None and positive not in (0, 1):
        return Classes((f"not {positive}", positive), 1, was_chosen=True)
    if len(seen) < 2 and all(label in (0, 1) for label in seen):
        seen = [False, True] if seen and isinstance(seen[0], bool) else [0, 1]
    if len(seen) == 1:
        raise ValueError(
            f"The rows show only one class, {seen[0]!r}, so the other has no name. Give y and the "
            "decisions as True and False, with True for the positive class."
        )
    return Classes.among([seen[k] for k in sorting_order(seen, "y, with the decisions,")], positive)
