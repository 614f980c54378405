cimport cython

from .arena cimport Arena
from .local_model cimport LocalModel
from .objective cimport Objective, Point
from .quadratic cimport Goal

cdef enum:
    MEMORY = 3
    SPELL = 20
    PATIENCE = 100


cdef struct Standing:
    double value    # the objective
    double height   # direction·coef


cdef struct Record:
    double gap
    Py_ssize_t age   # passes since it was last beaten


cdef inline bint stalled(Record *record, double gap, double least_gain) noexcept nogil:
    """Note a pass's gap. When none has gained for long, rounding has won."""
    if gap < record.gap - least_gain:
        record[0] = Record(gap, 0)
    record.age += 1
    return record.age > PATIENCE


cdef enum Verdict:
    MOVED
    RETREATED
    LOST


@cython.final
cdef class Descent:
    cdef Objective objective
    cdef Arena arena
    cdef Point *current
    cdef Point *trial
    cdef double *hessian
    cdef double *multipliers
    cdef double *step
    cdef double *change
    cdef double *expected
    cdef double *blame
    cdef double *caution
    cdef double *emphasis
    cdef Goal goal
    cdef Standing recent[MEMORY]
    cdef double negligible, mass, tilt, price, promise, fraction
    cdef Py_ssize_t age, retreats, moves

    cdef void begin(self, Goal goal, double negligible) noexcept nogil
    cdef const double *curvature_weights(self) noexcept nogil
    cdef void adopt_hessian(self, const double *weights) noexcept nogil
    cdef double match_mass(self) noexcept nogil
    cdef Standing standing(self, const Point *point) noexcept nogil
    cdef double merit(self, Standing standing) noexcept nogil
    cdef void propose(self, LocalModel model, double base_height, double slack) noexcept nogil
    cdef Verdict judge(self) noexcept nogil
    cdef bint worth_a_leap(self, Standing standing) noexcept nogil
    cdef void retreat(self, double rise) noexcept nogil
    cdef void learn_curvature(self) noexcept nogil
