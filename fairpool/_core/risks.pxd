cimport cython

from .arena cimport Arena
from .objective cimport Objective, Point
from .rows cimport Rows
from .team cimport Team


@cython.final
cdef class RowReader:
    cdef Objective objective
    cdef Rows rows
    cdef Team team
    cdef Arena arena
    cdef bint is_shared          # whether the team splits each pass
    cdef double *scratch         # the kernels', a block a thread
    cdef Py_ssize_t wave         # chunks that are summed side by side
    cdef double *chunk_sums      # their gradients and losses
    cdef Py_ssize_t n_parts      # of a Hessian, which are summed side by side
    cdef double *hessian_parts   # all but the first, which goes straight to the output

    cdef void evaluate(self, Point **points, int count, bint with_gradient) noexcept nogil
    cdef void sum_chunk(self, Py_ssize_t index, const double **coefs, int count, bint rough,
                        bint with_gradient, int thread) noexcept nogil
    cdef void add_penalty(self, Point *point) noexcept nogil
    cdef void hessian(self, const double *coef, const double *multipliers, int thinning,
                      double *out) noexcept nogil
    cdef void add_penalty_curvature(self, const double *multipliers, double *out) noexcept nogil
    cdef void hessian_part(self, Py_ssize_t part, const double *coef, const double *multipliers,
                           int thinning, int thread, double *out) noexcept nogil
