from .._arrays import Floats
from .penalty import Penalty
from .softening import Softening
from .status import Status
from .stream import Stream

DEFAULT_MAX_PASSES: int

class WideMinimum:
    coef: Floats
    risks: Floats
    penalty: float
    value: float
    lower_bound: float
    passes: int
    status: Status

def minimise_wide(
    stream: Stream,
    softening: Softening,
    penalty: Penalty,
    start: Floats,
    tolerance: float,
    flattest: float,
    n_threads: int | None,
    max_passes: int = ...,
) -> WideMinimum: ...
