cimport cython
from libc.float cimport DBL_EPSILON, FLT_EPSILON

from .arena cimport Arena
from .malfare cimport Malfare
from .rows cimport Rows


cdef struct Point:
    double *coef
    double *risks
    double *shifted     # risks plus shifts
    double *gradients   # a row a group
    double value        # the malfare of `shifted`
    bint rough          # evaluated in single precision, so that it can certify nothing
    double value_noise  # an allowance for rounding in `value` and `shifted`
    double slope_noise  # the same for an entry of `gradients`


cdef inline double rough_noise(const Point *point) noexcept nogil:
    """What `value_noise` would be in single precision."""
    return point.value_noise * (FLT_EPSILON / DBL_EPSILON)


@cython.final
cdef class Objective:
    cdef readonly Rows rows
    cdef readonly double radius
    cdef Py_ssize_t n_features, n_groups
    cdef Malfare malfare
    cdef const double *shifts
    cdef const double *penalty
    cdef object held

    cdef Objective on(self, Rows rows)
    cdef Point *new_point(self, Arena arena) except NULL
    cdef void copy_point(self, Point *out, const Point *point) noexcept nogil
    cdef double reach(self, const double *coef) noexcept nogil
    cdef void finish(self, Point *point) noexcept nogil
    cdef double minorant(self, const Point *point, const double *multipliers,
                         double *slope) noexcept nogil
