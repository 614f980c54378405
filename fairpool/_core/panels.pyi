from .._arrays import Floats, Indices
from .._matrices import Matrix

def project(
    X: Matrix, rows: Indices, centre: Floats, forms: Floats, counts: Indices, n_threads: int | None
) -> Floats: ...

class SquaredRisks:
    def __init__(
        self,
        X: Matrix,
        targets: Floats,
        order: Indices,
        sizes: Indices,
        offsets: Floats,
        constants: Floats,
        n_threads: int | None,
    ) -> None: ...
    def weighted(self, weights: Floats) -> tuple[Floats, Floats, float]: ...
    def moments(self) -> Floats: ...
