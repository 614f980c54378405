cimport cython

from .arena cimport Arena
from .kernels cimport Kernels
from .team cimport Team


@cython.final
cdef class Face:
    cdef Py_ssize_t size, n_features, n_vectors
    cdef Py_ssize_t *members
    cdef char *is_member
    cdef const double *hessian
    cdef double *factor
    cdef double *inverse_pivots
    cdef double *column
    cdef const double **sources
    cdef double **whitened
    cdef const Kernels *kernels
    cdef Team team
    cdef Arena arena

    cdef void reset(self, const double *hessian, const double *coef, bint everything) noexcept nogil
    cdef void set_pivot(self, Py_ssize_t place, double square) noexcept nogil
    cdef void add(self, Py_ssize_t feature) noexcept nogil
    cdef void remove(self, Py_ssize_t place) noexcept nogil
    cdef void track(self, Py_ssize_t slot, const double *source) noexcept nogil
    cdef void untrack(self, Py_ssize_t slot) noexcept nogil
    cdef void whiten(self, const double *source, double *out) noexcept nogil
    cdef void unwhiten(self, const double *whitened, double *out) noexcept nogil
