from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats
from .region import Region

def maximise(
    region: Region,
    directions: Floats,
    rtol: float,
    max_passes: int,
    n_threads: int | None,
    on_progress: Callable[[int], None] | None = None,
) -> tuple[Floats, Floats, Floats, NDArray[np.intc], NDArray[np.intc]]: ...
