"""Holding BLAS to one thread, and leaving it as it was.

Its idle threads would compete with ours, ignore `n_threads` and change the last digits.

MKL, and OpenBLAS built on OpenMP, have a setting for each thread, so each caller changes its own.
The other libraries have one for the process, so overlapping callers must share one change.
"""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from .._core.team import checkpoint

Result = TypeVar("Result")

CHECKPOINT_SECONDS = 0.05


class _Libraries(NamedTuple):
    """threadpoolctl's controllers of the BLAS libraries, by the scope of their setting."""

    per_thread: Any
    per_process: Any


@functools.cache
def _libraries() -> _Libraries:
    from threadpoolctl import ThreadpoolController

    blas = ThreadpoolController().select(user_api="blas")
    per_thread = [each["filepath"] for each in blas.info() if _is_set_per_thread(each)]
    others = [each["filepath"] for each in blas.info() if not _is_set_per_thread(each)]
    return _Libraries(blas.select(filepath=per_thread), blas.select(filepath=others))


def _is_set_per_thread(library: dict[str, Any]) -> bool:
    if library["internal_api"] == "openblas":
        return bool(library["threading_layer"] == "openmp")
    return bool(library["internal_api"] == "mkl")


def _thread_counts() -> list[int]:
    return [library.num_threads for library in _libraries().per_process.lib_controllers]


def _set_thread_counts(counts: list[int]) -> None:
    libraries = _libraries().per_process
    for library, count in zip(libraries.lib_controllers, counts, strict=True):
        library.set_num_threads(count)
    # Once a thread has set OpenBLAS, threadpoolctl ignores all others until that thread leaves a
    # `with` block. This one limits nothing, and so serves only to hand control back.
    with libraries.limit(limits=None):
        pass


class _SharedLimit:
    """The first caller in limits the process, and the last one out, on any thread, restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers: set[object] = set()
        # Kept until they are back, so that the next caller ends a restoring that Ctrl-C cut short.
        self._counts_before: list[int] = []

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        caller = object()
        try:
            with self._lock:
                self._callers.add(caller)
                if len(self._callers) == 1:
                    self._counts_before = self._counts_to_restore()
                    _set_thread_counts([1] * len(self._counts_before))
            yield
        finally:
            with self._lock:
                self._callers.discard(caller)
                if not self._callers:
                    _set_thread_counts(self._counts_to_restore())
                    self._counts_before = []

    def _counts_to_restore(self) -> list[int]:
        """A count that is no longer 1 was set by somebody else since, and stands."""
        counts = _thread_counts()
        pairs = zip(self._counts_before or counts, counts, strict=True)
        return [before if now == 1 else now for before, now in pairs]


_shared_limit = _SharedLimit()


class _SerialBlas(threading.local):
    """Inside `with serial_blas:`, this thread's BLAS calls use no other thread. It may nest."""

    def __init__(self) -> None:
        self._depth, self._limits = 0, contextlib.ExitStack()

    def __enter__(self) -> None:
        if self._depth == 0:
            with contextlib.ExitStack() as limits:
                limits.enter_context(_shared_limit.held())
                limits.enter_context(_libraries().per_thread.limit(limits=1))
                self._limits = limits.pop_all()
        self._depth += 1

    def __exit__(self, *error: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._limits.close()


serial_blas = _SerialBlas()


def interruptibly(function: Callable[..., Result], *arguments: Any) -> Result:
    """Run a long LAPACK call, with serial BLAS, on another thread.

    Nothing can cut that call short, but Ctrl-C or a request to stop need not wait for its end.
    """
    from concurrent.futures import ThreadPoolExecutor, wait

    def call() -> Result:
        with _libraries().per_thread.limit(limits=1):
            return function(*arguments)

    with _shared_limit.held():
        pool = ThreadPoolExecutor(1)
        future = pool.submit(call)
        pool.shutdown(wait=False)
        while not wait([future], CHECKPOINT_SECONDS).done:
            checkpoint()
    return future.result()
