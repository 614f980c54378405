cimport cython

from .arena cimport Arena
from .stream cimport GroupBlock, Stream
from .team cimport Team


cdef struct Moments:
    # Of the rows, each weighted by the loss's curvature there. The Hessian is the features'
    # covariance plus `total · means meansᵀ`.
    double total
    double *means
    double *spreads   # the covariance's diagonal


cdef struct Sweep:
    const double *coef          # NULL keeps the scores of the last sweep
    const double *multipliers   # of the groups; NULL adds up no rows
    bint twice                  # whether to weigh the rows by curvature, and not by slope


@cython.final
cdef class Sweeper:
    cdef Stream stream
    cdef Team team
    cdef Arena arena
    cdef Py_ssize_t n_parts     # of the rows, which are summed side by side
    cdef Py_ssize_t stride      # between two parts' sums
    cdef double *sums           # per part: an entry a column, and then the total weight
    cdef double *squares
    cdef double *scores         # per row
    cdef double *losses         # per block
    cdef double constant        # that the intercept and the offsets add to each score

    cdef void find_risks(self, const double *coef, const double *multipliers, double *risks,
                         double *slope) noexcept nogil
    cdef void find_slope(self, const double *multipliers, double *slope) noexcept nogil
    cdef void find_moments(self, const double *multipliers, Moments *moments) noexcept nogil
    cdef double rounding(self) noexcept nogil
    cdef void sweep(self, Sweep sweep) noexcept nogil
    cdef void sweep_part(self, Sweep sweep, Py_ssize_t part) noexcept nogil
    cdef void sweep_block(self, Sweep sweep, Py_ssize_t index, double *sums,
                          double *squares) noexcept nogil
    cdef void read_sums(self, double *out) noexcept nogil
