cimport cython

cimport fairpool._core.tuning as tuning
from .arena cimport Arena
from .face cimport Face
from .local_model cimport LocalModel
from .objective cimport Objective, Point
from .quadratic cimport Goal


cdef struct Standing:
    double value    # the objective
    double height   # direction·coef


cdef struct Record:
    double gap       # the smallest so far
    Py_ssize_t age   # passes since it was last beaten


cdef inline bint stalled(Record *record, double gap, double least_gain,
                         Py_ssize_t patience) noexcept nogil:
    """Note a pass's gap. When none has gained for long, rounding has won."""
    if gap < record.gap - least_gain:
        record[0] = Record(gap, 0)
    record.age += 1
    return record.age > patience


cdef enum Verdict:
    MOVED       # the trial point is now the current one
    RETREATED   # a shorter step is on trial
    LOST        # the same, but an old Hessian is the likely cause


@cython.final
cdef class Descent:
    cdef Objective objective
    cdef Arena arena
    cdef Goal goal
    cdef double negligible            # a change in the objective too small to matter
    cdef Point *current               # the last point accepted
    cdef Standing recent[tuning.RECENT_POINTS]   # the last few accepted, in a ring
    cdef Py_ssize_t moves             # points accepted since `begin`

    # The step on trial.
    cdef Point *trial                 # where it ends
    cdef double *step                 # trial.coef - current.coef
    cdef double step_fraction         # what the retreats have left of the model's step
    cdef Py_ssize_t retreats          # how often it has been shortened
    cdef double predicted_gain        # the fall in merit that the model gives for its whole step
    cdef double tilt                  # the model's rate of exchange: objective per unit of height
    cdef double height_price          # that rate in the merit: capped, and a little lower

    # An entry a group.
    cdef double *multipliers          # the model's dual solution
    cdef double *spoiler_shares       # the malfare's subgradient at the last trial refused
    cdef double *spoiler_weights      # raised for groups that spoiled a step, and fading since
    cdef double *hessian_weights      # what `curvature_weights` last returned

    # The curvature.
    cdef bint learns                  # false if the caller gives a new Hessian after each move
    cdef double *hessian              # of the weighted risks, with the BFGS updates since
    cdef Face face                    # if not None, the model's, which follows those updates
    cdef double hessian_total_weight  # the sum of the groups' weights that it stands for
    cdef Py_ssize_t hessian_age       # moves since it was last computed afresh
    cdef double *gradient_change      # over the step just taken
    cdef double *modelled_change      # what the Hessian made of that: hessian·step

    cdef void begin(self, Goal goal, double negligible) noexcept nogil
    cdef const double *curvature_weights(self) noexcept nogil
    cdef void adopt_hessian(self, const double *weights) noexcept nogil
    cdef void multiply_hessian(self, double factor) noexcept nogil
    cdef void add_to_hessian(self, double sign, const double *vector) noexcept nogil
    cdef double match_total_weight(self) noexcept nogil
    cdef Standing standing(self, const Point *point) noexcept nogil
    cdef double merit(self, Standing standing) noexcept nogil
    cdef void propose(self, LocalModel model, double base_height, double slack) noexcept nogil
    cdef Verdict judge(self) noexcept nogil
    cdef bint worth_a_leap(self, Standing standing) noexcept nogil
    cdef void retreat(self, double rise) noexcept nogil
    cdef void weigh_spoilers(self) noexcept nogil
    cdef void learn_curvature(self) noexcept nogil
    cdef double ending_curvature_share(self, double mean_curvature) noexcept nogil
