import enum

class Status(enum.IntEnum):
    CONVERGED = 0
    STALLED = 1
    OUT_OF_PASSES = 2
