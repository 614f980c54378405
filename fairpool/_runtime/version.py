"""Which fairpool this is."""

import functools


@functools.cache
def installed_version() -> str:
    from importlib import metadata

    return metadata.version("fairpool")
