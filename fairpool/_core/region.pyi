from .minimum import Minimum

class Region:
    def __init__(self, minimum: Minimum, threshold: float, n_threads: int | None) -> None: ...
