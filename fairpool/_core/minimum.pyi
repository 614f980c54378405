from .._arrays import Floats
from .objective import Objective
from .status import Status

DEFAULT_MAX_PASSES: int

class Minimum:
    coef: Floats
    risks: Floats
    value: float
    lower_bound: float
    passes: int
    status: Status

def minimise(
    objective: Objective,
    start: Floats,
    tolerance: float,
    n_threads: int | None,
    threshold: float = ...,
    max_passes: int = ...,
) -> Minimum: ...
def approach(
    objective: Objective,
    start: Floats,
    last_gain: float,
    n_threads: int | None,
    hessian: Floats | None,
) -> Floats: ...
