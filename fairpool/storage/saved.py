"""A base for results and models: equal by value, and saved to a file that loads as an equal."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from .._stored import Stored


def _same(one: Any, other: Any) -> bool:
    """Like `==`, but NaN equals NaN, and arrays are equal as wholes, dtype and all."""
    if isinstance(one, np.ndarray) != isinstance(other, np.ndarray):
        return False
    if isinstance(one, np.ndarray):
        return one.dtype == other.dtype and _same(one.tolist(), other.tolist())
    if isinstance(one, tuple | list) and isinstance(other, tuple | list):
        return len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return _same(list(one.items()), list(other.items()))
    return bool(one == other or (one != one and other != other))


class Saved(Stored):
    """For frozen dataclasses declared with `eq=False`."""

    _suffixes: ClassVar[tuple[str, ...]] = (".json",)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the form that the path's ending names. If that fails, an earlier file stays whole.

        `fairpool.load` reads `.json` back. A result can also be a page, `.html`, or a `.csv`.
        """
        from .files import as_destination, write_whole

        destination = as_destination(path, self._suffixes)
        write_whole(destination, self._as_file(destination.suffix.lower()))

    def _as_file(self, suffix: str) -> str:
        from .document import as_json

        return as_json(self, {})

    def _values(self: Any) -> list[Any]:
        return [getattr(self, field.name) for field in dataclasses.fields(self)]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Saved) or type(other) is not type(self):
            return NotImplemented
        return _same(self._values(), other._values())

    def __hash__(self) -> int:
        arrays = [value for value in self._values() if isinstance(value, np.ndarray)]
        numbers = [array[np.isfinite(array)] for array in arrays if array.dtype.kind in "if"]
        return hash((type(self), *(tuple(each.tolist()) for each in numbers)))
