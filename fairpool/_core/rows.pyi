import numpy as np
from numpy.typing import NDArray

from .._arrays import Flags, Floats, Indices
from .._matrices import Matrix

KERNEL_NAMES: tuple[str, ...]
ROWS_PER_TILE: int

def kernel_name() -> str: ...
def summarise_columns(
    X: Matrix, rows: Indices, n_threads: int | None
) -> tuple[Floats, Floats, Floats]: ...
def packed_bytes(
    X: Matrix, order: Indices, sizes: Indices, offsets: Floats, intercept: bool
) -> int: ...

class Rows:
    n_rows: int
    n_features: int
    n_groups: int
    def __init__(
        self,
        X: Matrix,
        targets: Floats,
        order: Indices,
        sizes: Indices,
        loss: str,
        offsets: Floats,
        intercept: bool,
        n_threads: int | None,
    ) -> None: ...
    def of_groups(self, flags: Flags) -> Rows: ...
    def unpacked(self) -> tuple[Floats, Floats, Indices, str]: ...
    def compacted(self, n_threads: int | None) -> Rows: ...
    def target_moments(self) -> Floats: ...
    def signed_means(
        self, group: int, signs: NDArray[np.uint32], n_threads: int | None
    ) -> Floats: ...

def repack(X: Floats, targets: Floats, sizes: Indices, loss: str) -> Rows: ...
