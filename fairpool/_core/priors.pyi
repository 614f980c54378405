from .._arrays import Floats, Indices

class Mixture:
    def __init__(
        self, spreads: Floats, spread_shares: Floats, factors: Floats, factor_shares: Floats
    ) -> None: ...
    def divergences(
        self,
        variances: Floats,
        curvatures: Floats,
        counts: Indices,
        squares: Floats,
        shares: Floats,
        usual_distances: Floats,
    ) -> Floats: ...
