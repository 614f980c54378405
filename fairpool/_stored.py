"""A base for objects that users keep: immutable, and pickled as public values with a version."""

from __future__ import annotations

from typing import Any

import numpy as np

FORMAT = 1  # pickles of format 0 carry no number


def versioned(values: dict[str, Any]) -> dict[str, Any]:
    return {"format": FORMAT, **values}


def unversioned(state: dict[str, Any], kind: str) -> tuple[int, dict[str, Any]]:
    """The format of a stored state, and its values."""
    values = dict(state)
    version = values.pop("format", 0)
    if version > FORMAT:
        raise ValueError(
            f"This {kind} was stored in format {version}, and this fairpool reads formats up to "
            f"{FORMAT}. Upgrade fairpool."
        )
    return version, values


class Stored:
    """For frozen dataclasses. Their arrays are read-only, also after unpickling."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def __getstate__(self) -> dict[str, Any]:
        return versioned(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        version, values = unversioned(state, type(self).__name__)
        vars(self).update(self._from_format_0(values) if version == 0 else values)
        self.__post_init__()

    @classmethod
    def _from_format_0(cls, values: dict[str, Any]) -> dict[str, Any]:
        return values
