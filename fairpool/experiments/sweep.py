"""Running independent, seeded tasks through whichever joblib backend is active."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from .._runtime import progress_bar, run_tasks

Record: TypeAlias = dict[str, Any]


def sweep(
    task: Callable[..., list[Record]],
    arguments: Sequence[tuple[Any, ...]],
    label: str,
    n_jobs: int | None,
    progress: bool | None,
) -> list[Record]:
    """The records of all tasks, in order. A task must keep to one thread."""
    tasks = [functools.partial(task, *each) for each in arguments]
    with progress_bar(progress, len(tasks), label) as advance:
        # These tasks spend much of their time in Python, where threads would take turns.
        parts = run_tasks(tasks, n_jobs, advance, prefer="processes")
    return [record for part in parts for record in part]
