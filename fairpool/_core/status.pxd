cpdef enum Status:
    CONVERGED = 0       # the gap is within the tolerance
    STALLED = 1         # the gap has stopped closing, as when rounding is all that is left
    OUT_OF_PASSES = 2   # the budget of passes over the rows ran out first
