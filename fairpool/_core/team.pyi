from contextvars import ContextVar
from typing import Protocol

class _Request(Protocol):
    def is_set(self) -> bool: ...

HAS_OPENMP: bool
stop_requests: ContextVar[tuple[_Request, ...]]

class Stopped(BaseException): ...

class Team:
    def __init__(self, n_threads: int | None = None) -> None: ...

def checkpoint() -> None: ...
