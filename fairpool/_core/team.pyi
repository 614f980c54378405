from contextvars import ContextVar
from typing import Protocol

class _Request(Protocol):
    def is_set(self) -> bool: ...

HAS_OPENMP: bool
stop_requests: ContextVar[tuple[_Request, ...]]

class Stopped(BaseException): ...

def checkpoint() -> None: ...
