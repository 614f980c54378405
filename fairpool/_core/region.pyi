from .minimum import Minimum
from .rows import Rows

def region_floats(rows: Rows) -> float: ...

class Region:
    def __init__(self, minimum: Minimum, threshold: float, n_threads: int | None) -> None: ...
