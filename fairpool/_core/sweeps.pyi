from .._arrays import Floats
from .stream import Stream

def curvature_moments(
    stream: Stream, coef: Floats, multipliers: Floats, n_threads: int | None
) -> tuple[float, Floats, Floats]: ...
