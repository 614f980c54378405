from .._arrays import Floats
from .objective import Objective

def objective_values(
    objective: Objective, coefs: Floats, n_threads: int | None
) -> tuple[Floats, Floats]: ...
def weighted_hessian(
    objective: Objective,
    coef: Floats,
    multipliers: Floats,
    n_threads: int | None,
    thinning: int = 1,
) -> Floats: ...
def risks_and_gradient(
    objective: Objective, coef: Floats, multipliers: Floats, n_threads: int | None
) -> tuple[Floats, Floats]: ...
