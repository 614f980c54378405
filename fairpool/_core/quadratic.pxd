cimport cython

from .arena cimport Arena
from .face cimport Face
from .objective cimport Objective
from .team cimport Team


cdef struct Goal:
    const double *direction   # NULL to minimise
    double threshold
    double min_tilt


cdef enum Obstacle:
    NOTHING
    PLANE
    BOUNDARY
    SIGN_CHANGE


@cython.final
cdef class QuadraticSolver:
    # The problem, which the caller fills in.
    cdef double *slopes
    cdef Py_ssize_t n_planes
    # The answer.
    cdef double *coef
    cdef double *step
    cdef double *levels
    cdef double *plane_weights
    cdef Py_ssize_t *working
    cdef Py_ssize_t n_working
    cdef double quadratic, tilt

    cdef Py_ssize_t n_features, max_working, n_orthogonal
    cdef const double *origin
    cdef Goal goal
    cdef double radius, noise, ball_multiplier, direction_scale, force
    cdef bint on_boundary
    cdef double *signs
    cdef double *pull
    cdef double *no_direction
    cdef double *move
    cdef double *whitened_move
    cdef double *climb
    cdef double *rates
    cdef double *residual
    cdef double *basis
    cdef double *triangle
    cdef double *loads
    cdef double *climb_loads
    cdef Face face
    cdef Team team
    cdef Arena arena

    cdef void start(self, const double *hessian, const double *origin, Goal goal,
                    double noise) noexcept nogil
    cdef void add_plane(self) noexcept nogil
    cdef void work_on_top_plane(self) noexcept nogil
    cdef void solve(self) noexcept nogil
    cdef double value(self) noexcept nogil
    cdef void project(self, double *vector, Py_ssize_t count, double *loads) noexcept nogil
    cdef void orthogonalise(self) noexcept nogil
    cdef void aim(self) noexcept nogil
    cdef void find_multipliers(self) noexcept nogil
    cdef Obstacle first_obstacle(self, double *fraction, Py_ssize_t *which) noexcept nogil
    cdef double advance(self, double fraction) noexcept nogil
    cdef void hold(self, Obstacle obstacle, Py_ssize_t which) noexcept nogil
    cdef bint release_constraint(self) noexcept nogil
    cdef bint free_coordinates(self) noexcept nogil
    cdef void update_step(self) noexcept nogil
