cimport cython

from .arena cimport Arena
from .penalty cimport Penalty
from .secants cimport Secants


@cython.final
cdef class Stepper:
    cdef Penalty penalty
    cdef Secants secants
    cdef Arena arena
    cdef const double *coef    # where the step starts
    cdef double *gradient      # there, of the risks and the ridge
    cdef double *direction
    cdef double *face          # 1 for a coefficient that moves freely, and 0 for one bound for 0
    cdef double *signs         # that those keep; 0 where there is no corner to mind
    cdef double *outward       # the direction in which the norm grows most cheaply
    cdef double price          # of the norm: the ball's multiplier
    cdef bint on_boundary

    cdef void aim(self, const double *coef, const double *slope) noexcept nogil
    cdef void choose_face(self) noexcept nogil
    cdef double step_proximally(self, double price, double *end) noexcept nogil
    cdef void keep_to_boundary(self) noexcept nogil
    cdef double place(self, double fraction, double *end, double *step) noexcept nogil
