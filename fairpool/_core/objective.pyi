from .._arrays import Floats
from .rows import Rows

class Objective:
    rows: Rows
    radius: float
    def __init__(
        self,
        rows: Rows,
        p: float,
        weights: Floats,
        shifts: Floats,
        radius: float,
        penalty: Floats | None = None,
    ) -> None: ...
