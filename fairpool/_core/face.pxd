cimport cython

from .arena cimport Arena
from .kernels cimport Kernels
from .team cimport Team

cdef enum:
    PANEL = 8   # rows of the factor that are worked on together: the doubles in a cache line


@cython.final
cdef class Face:
    cdef Py_ssize_t n_features
    cdef Py_ssize_t size            # the number of members
    cdef Py_ssize_t *members        # their features, in the factor's order
    cdef char *is_member            # an entry a feature
    cdef const double *hessian
    cdef double *factor             # R
    cdef Py_ssize_t stride          # between its rows
    cdef double *inverse_pivots     # one over its diagonal
    cdef bint is_kept               # whether `reset` may keep it: it is whole, and told of changes
    cdef double *column             # scratch
    cdef Py_ssize_t n_vectors       # how many are tracked
    cdef const double **sources     # each of them, over all features
    cdef double **whitened          # and whitened, over the members
    cdef const Kernels *kernels
    cdef Team team
    cdef Arena arena

    cdef void reset(self, const double *hessian, const double *coef, bint everything) noexcept nogil
    cdef void enrol(self, Py_ssize_t feature) noexcept nogil
    cdef void refactorise(self) noexcept nogil
    cdef void factorise_panel(self, Py_ssize_t top, Py_ssize_t end) noexcept nogil
    cdef void set_pivot(self, Py_ssize_t place, double square) noexcept nogil
    cdef void add(self, Py_ssize_t feature) noexcept nogil
    cdef void remove(self, Py_ssize_t place) noexcept nogil
    cdef void follow_square(self, double sign, const double *vector) noexcept nogil
    cdef void follow_multiple(self, double factor) noexcept nogil
    cdef void track(self, Py_ssize_t slot, const double *source) noexcept nogil
    cdef void untrack(self, Py_ssize_t slot) noexcept nogil
    cdef void whiten(self, const double *source, double *out) noexcept nogil
    cdef void unwhiten(self, const double *whitened, double *out) noexcept nogil
