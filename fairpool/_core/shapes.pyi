from .._arrays import Floats, Indices

def pool_axes(curvatures: Floats, bands_per_octave: float) -> tuple[Floats, Indices]: ...
def band_squares(vectors: Floats, counts: Indices) -> Floats: ...
def squared_distances(
    model: Floats,
    centres: Floats,
    sources: Indices,
    ridges: Floats,
    curvatures: Floats,
    counts: Indices,
) -> Floats: ...
def list_shapes(
    curvatures: Floats,
    spares: Floats,
    n_nulls: int,
    noises: Floats,
    caps: Floats,
    ignored: float,
    null_factors: Floats,
) -> Floats: ...
def find_heirs(grid: Floats, alike: float, noise_step: float, ignored: float) -> Indices: ...
def cost_shapes(heirs: Indices, shares: Floats, null_shares: Floats) -> Floats: ...
