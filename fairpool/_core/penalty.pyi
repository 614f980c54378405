from .._arrays import Floats

class Penalty:
    def __init__(self, ridge: Floats, lasso: Floats, radius: float) -> None: ...
