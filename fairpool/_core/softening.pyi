from .._arrays import Floats

class Softening:
    def __init__(self, p: float, weights: Floats) -> None: ...
