from .._arrays import Floats, Indices
from .team import Team
from .terms import Candidates, GroupedRows

class Scout:
    def __init__(self, candidates: Candidates, edges: Indices, usual_shapes: Indices) -> None: ...
    def shortlist(self, sample: GroupedRows, team: Team) -> tuple[Indices, Indices, Floats]: ...
