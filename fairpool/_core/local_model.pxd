cimport cython

from .arena cimport Arena
from .objective cimport Objective, Point
from .quadratic cimport Goal, QuadraticSolver
from .team cimport Team


@cython.final
cdef class LocalModel:
    cdef QuadraticSolver solver
    cdef Objective objective
    cdef Team team
    cdef Arena arena
    cdef const Point *point
    cdef Py_ssize_t n_single, max_mixed
    cdef bint curved
    cdef double *single
    cdef double *mixed
    cdef double *linearised
    cdef double *hessian
    cdef double *spreads
    cdef double *stiffness
    cdef double *bends

    cdef void solve(self, const Point *point, const double *hessian, Goal goal,
                    double *multipliers) noexcept nogil
    cdef void break_ties(self) noexcept nogil
    cdef void lay_plane(self, const double *values, const double *step) noexcept nogil
    cdef const double *add_malfare_curvature(self, const double *hessian) noexcept nogil
    cdef double bend(self) noexcept nogil
    cdef void read_multipliers(self, double *multipliers) noexcept nogil
