from .._arrays import Floats
from .objective import Objective

class Minimum:
    coef: Floats
    risks: Floats
    value: float
    lower_bound: float
    passes: int

def minimise(
    objective: Objective,
    start: Floats,
    tolerance: float,
    n_threads: int | None,
    threshold: float = ...,
) -> Minimum: ...
