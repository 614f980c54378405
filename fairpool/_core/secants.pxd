cimport cython

from .arena cimport Arena
from .kernels cimport Kernels
from .sweeps cimport Moments


@cython.final
cdef class Secants:
    cdef const Kernels *kernels
    cdef Arena arena
    cdef Py_ssize_t count          # of coefficients

    # The guess that the secants correct: a diagonal plus one outer product.
    cdef Moments moments           # with the ridge added to the spreads
    cdef double *diagonal          # of that guess
    cdef double *softness          # the reciprocal of that diagonal
    cdef double *give              # the reciprocal of each spread on the face, and 0 off it
    cdef double *mean_give         # give·means
    cdef double mean_stiffness
    cdef double scale              # of the guess's inverse, from the latest secant

    # The secants, in a ring.
    cdef Py_ssize_t room, n_learnt
    cdef double *steps
    cdef double *changes           # of the gradient
    cdef double *curvatures        # step·change
    cdef double *shares            # workspace, an entry a secant

    cdef void adopt_moments(self, const double *ridge, const double *floors) noexcept nogil
    cdef void find_least_diagonal(self, const double *floors) noexcept nogil
    cdef void keep_to(self, const double *face) noexcept nogil
    cdef void learn(self, const double *step, const double *change) noexcept nogil
    cdef void forget(self) noexcept nogil
    cdef void solve(self, double *vector) noexcept nogil
    cdef double dot(self, const double *left, const double *right) noexcept nogil
    cdef void add(self, double *out, double factor, const double *vector) noexcept nogil
