"""Running independent tasks through joblib, and stopping them when the caller gives up.

joblib kills its own worker processes after an error. It cannot kill a thread or a Dask worker, so
each task carries a request to stop, which the compiled core and `checkpoint` look at.
"""

from __future__ import annotations

import importlib
import time
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

from .._core.team import checkpoint, stop_requests

Result = TypeVar("Result")

# A backend that cannot report results as they finish gets this many tasks a worker at a time.
TASKS_PER_BATCH = 4
# A Dask worker must ask its scheduler about a request, which takes longer than a small fit.
CLUSTER_POLL_SECONDS = 0.2


class _LocalRequest:
    """A request to stop that threads share. Unlike a `threading.Event`, it can be pickled."""

    def __init__(self) -> None:
        self._is_set = False

    def set(self) -> None:
        self._is_set = True

    def is_set(self) -> bool:
        return self._is_set


class _ClusterRequest:
    """A request to stop that a Dask scheduler keeps."""

    def __init__(self, client: Any) -> None:
        self._event = importlib.import_module("distributed").Event(client=client)
        self._is_set = False
        self._next_poll = 0.0

    def set(self) -> None:
        self._event.set()

    def is_set(self) -> bool:
        if not self._is_set and time.monotonic() >= self._next_poll:
            self._is_set = self._event.is_set()
            self._next_poll = time.monotonic() + CLUSTER_POLL_SECONDS
        return self._is_set

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_next_poll": 0.0}  # another machine has another clock


def run_tasks(
    tasks: Sequence[Callable[[], Result]],
    n_jobs: int | None,
    progress: Callable[[int], None],
    prefer: Literal["threads", "processes"] = "threads",
) -> list[Result]:
    """The results of picklable tasks, in order, under whichever joblib backend is active.

    `progress` is called on this thread with the number of tasks done. After Ctrl-C or an error,
    the running tasks stop at their next solve, poll or `checkpoint`.
    """
    import joblib

    backend, _ = joblib.parallel.get_active_backend(prefer=prefer)
    request = _ClusterRequest(backend.client) if hasattr(backend, "client") else _LocalRequest()
    requests = (*stop_requests.get(), request)  # this call may itself be part of a task
    calls = [joblib.delayed(_run)(task, place, requests) for place, task in enumerate(tasks)]
    if backend.supports_return_generator:
        return_as, batches = "generator_unordered", [calls]
    else:
        size = TASKS_PER_BATCH * joblib.effective_n_jobs(n_jobs)
        return_as, batches = "list", [calls[k : k + size] for k in range(0, len(calls), size)]

    results: dict[int, Result] = {}
    try:
        with joblib.Parallel(n_jobs, prefer=prefer, return_as=return_as) as parallel:
            for batch in batches:
                for place, result in parallel(batch):
                    results[place] = result
                    progress(len(results))
    except BaseException:
        request.set()
        raise
    return [results[place] for place in range(len(tasks))]


def _run(task: Callable[[], Result], place: int, requests: tuple[Any, ...]) -> tuple[int, Result]:
    token = stop_requests.set(requests)
    try:
        checkpoint()
        return place, task()
    finally:
        stop_requests.reset(token)
