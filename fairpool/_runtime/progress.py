"""A progress bar, for when somebody is watching."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TypeAlias

Progress: TypeAlias = Callable[[float], None]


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
