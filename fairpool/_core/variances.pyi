from .._arrays import Floats, Indices
from .._matrices import Matrix

def column_variances(X: Matrix, rows: Indices, means: Floats) -> Floats: ...
