cimport cython

from .arena cimport Arena
from .objective cimport Objective, Point
from .status cimport Status


@cython.final
cdef class Minimum:
    cdef readonly double lower_bound
    cdef readonly Py_ssize_t passes
    cdef readonly Status status
    cdef readonly Objective objective
    cdef Point *point
    cdef double *multipliers
    cdef Arena arena
