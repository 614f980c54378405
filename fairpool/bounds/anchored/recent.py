"""The last few results of some work on the rows, for the folds or recipes that ask again."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Result = TypeVar("Result")

KEPT = 2  # the usual recipe's and one other, since a packing is as large as the table


class Recent(Generic[Result]):
    def __init__(self) -> None:
        self._kept: dict[Hashable, Result] = {}

    def get(self, key: Hashable, make: Callable[[], Result]) -> Result:
        """The longest unused is freed before another is made."""
        if key not in self._kept and len(self._kept) == KEPT:
            del self._kept[next(iter(self._kept))]
        self._kept[key] = self._kept.pop(key) if key in self._kept else make()
        return self._kept[key]
