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
    cdef const Point *point     # where the model is made

    # The solver's planes: first those of single groups, then tangents that mix the groups.
    cdef Py_ssize_t n_single    # one a group, or none
    cdef Py_ssize_t max_mixed   # the room for tangents
    cdef double *single         # each single plane's multiplier
    cdef double *mixed          # each tangent's multipliers, a row a plane
    cdef double *linearised     # the shifted risks after the step, by their gradients

    # The malfare's own curvature.
    cdef bint curved            # whether it has any
    cdef double *hessian        # the risks' Hessian with it added
    cdef double *spreads        # a row a group: its gradient less its share of the tangent's
    cdef double *stiffness      # the root of the curvature along each, by which it is scaled
    cdef double *bends          # how far the step moves each group's multiplier

    cdef void solve(self, const Point *point, const double *hessian, Goal goal,
                    double *multipliers) noexcept nogil
    cdef void break_ties(self) noexcept nogil
    cdef void lay_plane(self, const double *values, const double *step) noexcept nogil
    cdef const double *add_malfare_curvature(self, const double *hessian) noexcept nogil
    cdef double bend(self) noexcept nogil
    cdef void read_multipliers(self, double *multipliers) noexcept nogil
