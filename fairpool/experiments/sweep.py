"""Running independent, seeded tasks through whichever joblib backend is active."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import joblib

from .._runtime import progress_bar

Record: TypeAlias = dict[str, Any]


def sweep(
    task: Callable[..., list[Record]],
    arguments: Sequence[tuple[Any, ...]],
    label: str,
    n_jobs: int | None,
    progress: bool | None,
) -> list[Record]:
    """The records of all tasks, in order. A task must keep to one thread."""
    records: list[Record] = []
    # In batches, because not every backend can report results as they finish.
    batch = 4 * joblib.effective_n_jobs(n_jobs)
    with progress_bar(progress, len(arguments), label) as advance, joblib.Parallel(n_jobs) as run:
        for first in range(0, len(arguments), batch):
            for part in run(
                joblib.delayed(task)(*each) for each in arguments[first : first + batch]
            ):
                records += part
            advance(min(first + batch, len(arguments)))
    return records
