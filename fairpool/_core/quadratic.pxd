cimport cython

from .arena cimport Arena
from .face cimport Face
from .objective cimport Objective
from .team cimport Team


cdef struct Goal:
    const double *direction   # NULL to minimise
    double threshold          # the most that the objective may be
    double min_tilt           # a floor on the tilt, from duality


cdef enum Obstacle:
    NOTHING
    PLANE
    BOUNDARY
    SIGN_CHANGE


@cython.final
cdef class QuadraticSolver:
    # The problem, which the caller fills in.
    cdef double *slopes               # a row a plane
    cdef double *levels               # each plane's value at `coef`, kept so as that moves
    cdef Py_ssize_t n_planes

    # The answer.
    cdef double *coef
    cdef double *step                 # coef - origin
    cdef double quadratic             # step·hessian·step / 2
    cdef double tilt                  # the objective that a unit of direction·coef is worth
    cdef Py_ssize_t *working          # the planes tied at the top
    cdef double *plane_weights        # their multipliers, which sum to 1
    cdef Py_ssize_t n_working

    # Constant during a solve.
    cdef Py_ssize_t n_features, max_working
    cdef const double *origin
    cdef Goal goal
    cdef double radius
    cdef double noise                 # levels that differ by less are equal
    cdef double direction_scale       # a rough whitened length of the direction; 0 in a fit
    cdef double *no_direction         # zeros: a fit's direction

    # The ball's face.
    cdef bint on_boundary             # whether it is in the working set
    cdef double *signs                # its normal
    cdef double ball_multiplier

    # One iteration. "Whitened" is in the coordinates of `face`.
    cdef double *pull                 # hessian·step
    cdef double squared_gradient      # of the model, whitened: the scale of a gain
    cdef double *climb                # the whitened direction, less what the constraints forbid
    cdef double *move                 # from `coef` to the optimum of the working set
    cdef double *whitened_move
    cdef double *rates                # each plane's rise over the move
    cdef double *residual             # each coordinate's urge to move

    # Jumps, and the one on trial.
    cdef int jumps                    # made in this solve
    cdef Py_ssize_t walk              # obstacles met since the last attempt
    cdef Py_ssize_t due_walk          # how many the next attempt waits for
    cdef double *landing              # where it ends
    cdef double *landing_levels       # `levels` there
    cdef double landing_quadratic     # `quadratic` there
    cdef double *softness             # one over the Hessian's diagonal

    # The working constraints, whitened, as `triangle` times an orthonormal `basis`.
    cdef double *basis
    cdef double *triangle
    cdef Py_ssize_t n_orthogonal      # how many of them are up to date
    cdef double *loads                # what projecting took out of the move, along each vector
    cdef double *climb_loads          # the same for the direction
    cdef double *sweep_loads          # the same for one sweep of a projection

    cdef Face face
    cdef Team team
    cdef Arena arena

    cdef void start(self, const double *hessian, const double *origin, Goal goal,
                    double noise) noexcept nogil
    cdef void choose_face(self, const double *hessian) noexcept nogil
    cdef void add_plane(self) noexcept nogil
    cdef void work_on_top_plane(self) noexcept nogil
    cdef void solve(self) noexcept nogil
    cdef double value(self) noexcept nogil
    cdef bint interrupted(self) noexcept nogil
    cdef void project(self, double *vector, Py_ssize_t count, double *loads) noexcept nogil
    cdef void orthogonalise(self) noexcept nogil
    cdef void aim(self) noexcept nogil
    cdef void find_multipliers(self) noexcept nogil
    cdef Obstacle first_obstacle(self, double *fraction, Py_ssize_t *which) noexcept nogil
    cdef bint jump_if_due(self) noexcept nogil
    cdef bint jump(self) noexcept nogil
    cdef bint gains_by_landing(self) noexcept nogil
    cdef double advance(self, double fraction) noexcept nogil
    cdef void hold(self, Obstacle obstacle, Py_ssize_t which) noexcept nogil
    cdef bint release_constraint(self) noexcept nogil
    cdef bint free_coordinates(self) noexcept nogil
    cdef void free_above(self, double cutoff) noexcept nogil
    cdef void find_pull(self, const double *coef) noexcept nogil
    cdef void find_step(self, const double *coef) noexcept nogil
