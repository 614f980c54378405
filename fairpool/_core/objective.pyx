"""The malfare of the groups' shifted risks on the l1 ball, and its certified linear minorants."""
cimport cython
from libc.float cimport DBL_EPSILON
from libc.math cimport fabs

from .kernels cimport slope_bound
from .malfare cimport power_mean
from .vectors cimport clear, copy, dot, norm_max


@cython.final
cdef class Objective:
    """A problem's constant data, which threads share.

    `penalty`, an entry a feature, adds `penalty·coef² / 2` to every group's risk.
    """

    def __cinit__(self, Rows rows, double p, const double[::1] weights, const double[::1] shifts,
                  double radius, const double[::1] penalty=None):
        self.rows, self.radius = rows, radius
        self.n_features, self.n_groups = rows.n_features, rows.n_groups
        self.held = weights, shifts, penalty
        self.malfare = Malfare(p, &weights[0], rows.n_groups)
        self.shifts = &shifts[0]
        if penalty is not None:
            self.penalty = &penalty[0]

    cdef Objective on(self, Rows rows):
        """The same objective, on another packing of its rows."""
        weights, shifts, penalty = self.held
        return Objective(rows, self.malfare.p, weights, shifts, self.radius, penalty)

    cdef Point *new_point(self, Arena arena) except NULL:
        cdef Point *point = <Point *>arena.take(1, sizeof(Point))
        point.coef = arena.doubles(self.n_features)
        point.risks = arena.doubles(self.n_groups)
        point.shifted = arena.doubles(self.n_groups)
        point.gradients = arena.doubles(self.n_groups * self.n_features)
        return point

    cdef void copy_point(self, Point *out, const Point *point) noexcept nogil:
        copy(out.coef, point.coef, self.n_features)
        copy(out.risks, point.risks, self.n_groups)
        copy(out.shifted, point.shifted, self.n_groups)
        copy(out.gradients, point.gradients, self.n_groups * self.n_features)
        out.value, out.rough = point.value, point.rough
        out.value_noise, out.slope_noise = point.value_noise, point.slope_noise

    cdef double reach(self, const double *coef) noexcept nogil:
        """How large a score would be if none of its terms cancelled."""
        cdef double total = 0
        cdef Py_ssize_t k
        for k in range(self.n_features):
            total += fabs(coef[k]) * self.rows.magnitudes[k]
        return total

    cdef void finish(self, Point *point) noexcept nogil:
        """Complete a point whose risks are known."""
        cdef double risk = norm_max(point.risks, self.n_groups), top = 0
        cdef double loss_slope = slope_bound(self.rows.loss, risk)
        cdef Py_ssize_t j
        for j in range(self.n_groups):
            point.shifted[j] = point.risks[j] + self.shifts[j]
            top = max(top, point.shifted[j])
        point.value = power_mean(self.malfare, point.shifted)
        point.value_noise = DBL_EPSILON * (
            16 * (risk + top) + loss_slope * (self.reach(point.coef) + loss_slope)
        )
        point.slope_noise = (
            DBL_EPSILON * loss_slope * norm_max(self.rows.magnitudes, self.n_features)
        )

    cdef double minorant(self, const Point *point, const double *multipliers,
                         double *slope) noexcept nogil:
        """Fill `slope` and return `offset`: on the ball, `offset + slope·coef <= objective`.

        By convexity this holds at any point, for any dual-feasible multipliers. Every
        certificate rests on it, and so on nothing that a solver did.
        """
        cdef Py_ssize_t d = self.n_features
        clear(slope, d)
        self.rows.kernels.combine(slope, 1, multipliers, point.gradients, d, self.n_groups, d)
        return (
            dot(multipliers, point.shifted, self.n_groups) - dot(slope, point.coef, d)
            - 2 * point.value_noise - self.radius * point.slope_noise
        )
