"""Sizes that are refused before anything is allocated."""

import os

MAX_ROWS = 1_000_000_000
MAX_FEATURES = 5_000
MAX_GROUPS = 100_000
MAX_DRAWS = 10_000_000
MAX_THREADS = 1_024
# Squares and products of numbers this large still fit in a float64.
MAX_MAGNITUDE = 1e50


class TooLargeError(ValueError, MemoryError):
    """The input is past a documented limit, or the work would not fit in memory."""


def require_at_most(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise TooLargeError(f"{what}: {count:,} is past the limit of {limit:,}. {remedy}")


def require_memory(n_floats: float, work: str, remedy: str) -> None:
    needed = 8 * n_floats
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if needed > installed:
        raise TooLargeError(
            f"{work} needs about {needed / 2**30:,.0f} GiB of memory, and this machine has "
            f"{installed / 2**30:,.0f} GiB. {remedy}"
        )
