from .._arrays import Flags, Floats
from .penalty import Penalty
from .softening import Softening
from .status import Status
from .stream import Stream

class Search:
    coef: Floats
    risks: Floats
    penalty_value: float
    value: float
    lower_bound: float
    tolerance: float
    n_threads: int
    passes: int
    status: Status
    stream: Stream
    def __init__(
        self,
        stream: Stream,
        softening: Softening,
        penalty: Penalty,
        tolerance: float,
        flattest: float,
        n_threads: int | None,
    ) -> None: ...
    def start_at(self, coef: Floats) -> None: ...
    def start_touching(self, coef: Floats, value: float, slope: Floats) -> None: ...
    def run(self, passes: int) -> None: ...
    def latest(self) -> Floats: ...
    def tangent(self) -> tuple[Floats, float, Floats]: ...
    def curvatures(self) -> Floats: ...
    def likely_support(self) -> Flags: ...
    def among(self, flags: Flags) -> Search: ...
