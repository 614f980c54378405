from .._arrays import Floats, Indices
from .terms import Candidates, GroupedRows

class Scout:
    def __init__(
        self,
        candidates: Candidates,
        sizes: Indices,
        edges: Indices,
        usual_shapes: Indices,
        margin: float,
    ) -> None: ...
    def shortlist(
        self, sample: GroupedRows, most: Indices, n_threads: int | None
    ) -> tuple[Indices, Indices, Floats]: ...
