"""Sizes that are refused before anything is allocated."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

MAX_ROWS = 1_000_000_000
MAX_FEATURES = 100_000  # of a dense table
MAX_SPARSE_FEATURES = 1_000_000
MAX_GROUPS = 100_000
MAX_DRAWS = 10_000_000
# The poster's bounds hold every draw of every feature, and each supremum holds a whole Hessian.
MAX_CLASS_FEATURES = 5_000
MAX_THREADS = 1_024
# Squares and products of numbers this large still fit in a float64.
MAX_MAGNITUDE = 1e50

# Python and NumPy alone take more memory than this, so less is not worth looking up the limit.
TRIFLING_BYTES = 2**24
OWN_CGROUPS = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")


class TooLargeError(ValueError, MemoryError):
    """The input is past a documented limit, or the work would not fit in memory."""


def require_at_most(count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise TooLargeError(f"{what}: {count:,} is past the limit of {limit:,}. {remedy}")


def require_memory(n_floats: float, work: str, remedy: str, held_bytes: int = 0) -> None:
    """`n_floats` are about to be allocated, beside `held_bytes` that are in use already."""
    if 8 * n_floats <= TRIFLING_BYTES:
        return
    needed = 8 * n_floats + held_bytes
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    allowed = min([installed, *_container_limits()])
    if needed > allowed:
        holder = "this machine has" if allowed == installed else "this container is limited to"
        raise TooLargeError(
            f"{work} needs about {needed / 2**30:,.1f} GiB of memory, and {holder} "
            f"{allowed / 2**30:,.1f} GiB. {remedy}"
        )


def _container_limits() -> Iterator[int]:
    """The memory limits, in bytes, of this process's control group and of those above it."""
    try:
        memberships = OWN_CGROUPS.read_text().splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, group = membership.split(":", 2)
        if controllers == "":  # version 2
            root, name = CGROUP_ROOT, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = CGROUP_ROOT / controllers, "memory.limit_in_bytes"
        else:
            continue
        path = PurePosixPath(group.lstrip("/"))
        for folder in (path, *path.parents):
            # A container may see only some of these folders, and "max" stands for no limit.
            with contextlib.suppress(OSError, ValueError):
                yield int((root / folder / name).read_text())
