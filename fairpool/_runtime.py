"""What fairpool borrows from the process around it: BLAS threads, a progress bar, extras."""

from __future__ import annotations

import contextlib
import functools
import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

Progress: TypeAlias = Callable[[float], None]


class _SerialBlas:
    """Holds BLAS to one thread while any caller is inside, then restores it.

    Its idle threads would compete with ours, ignore `n_threads` and change the last digits.
    The setting belongs to the process, so overlapping callers must share one change.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._limit: Any = None

    @functools.cached_property
    def _libraries(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if self._callers == 0:
                self._limit = self._libraries.limit(limits=1)
            self._callers += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._callers -= 1
            if self._callers == 0:
                self._limit.restore_original_limits()


serial_blas = _SerialBlas()


def interruptibly(function: Callable[..., Any], *arguments: Any) -> Any:
    """Run a long LAPACK call on another thread, so that Ctrl-C need not wait for its end."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(function, *arguments).result()
    finally:
        pool.shutdown(wait=False)


@contextlib.contextmanager
def progress_bar(wanted: bool | None, total: int, label: str) -> Iterator[Progress]:
    """Yield a function that takes how much of `total` is done."""
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched if wanted is None else wanted):
        yield lambda done: None
        return
    from tqdm.auto import tqdm

    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(total=total, desc=label, delay=0 if wanted else 1.5, bar_format=layout) as bar:
        yield lambda done: bar.update(done - bar.n)


def import_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]}, from the '{extra}' extra (fairpool[{extra}]). "
            f'In a clone of fairpool, run: pip install ".[{extra}]"'
        ) from error
