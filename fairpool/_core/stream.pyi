from .._arrays import Flags, Floats, Indices
from .._matrices import Matrix

class Stream:
    n_rows: int
    n_features: int
    n_groups: int
    n_entries: int
    is_dense: bool
    group_sizes: Indices
    def __init__(
        self,
        X: Matrix,
        targets: Floats,
        order: Indices,
        sizes: Indices,
        loss: str,
        offsets: Floats,
        intercept: bool,
        largest: Floats,
    ) -> None: ...
    def of_features(self, flags: Flags) -> Stream: ...
    def thinned(self, step: int) -> Stream: ...
