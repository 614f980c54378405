from collections.abc import Collection

from .._arrays import Floats, Indices
from .team import Team

FORMULAS: tuple[str, ...]
ROWS_PER_PANEL: int
RATES_PER_PICK: int

_Majorant = tuple[str, float, float]

class GroupedRows:
    def __init__(
        self,
        squares: Floats,
        spare_squares: Floats,
        scores: Floats,
        targets: Floats,
        groups: Indices,
        n_groups: int,
    ) -> None: ...

class Candidates:
    def __init__(
        self,
        majorants: Collection[_Majorant],
        variances: Floats,
        sizes: Indices,
        rates: Floats,
        slopes: Floats,
        *,
        shape_costs: Floats,
        spare_costs: Floats,
        rate_costs: Floats,
    ) -> None: ...
    def add_terms(
        self,
        rows: GroupedRows,
        picks: Indices,
        counts: Indices,
        sums: Floats,
        team: Team,
    ) -> None: ...
    def solve(
        self, picks: Indices, counts: Indices, sums: Floats, alphas: Floats, team: Team
    ) -> Floats: ...

def one_row(
    majorant: _Majorant, score: float, target: float, noise: float, rates: Floats, slopes: Floats
) -> tuple[tuple[float, float, float], list[float]]: ...
