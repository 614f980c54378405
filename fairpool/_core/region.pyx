"""The set where the objective is at most a threshold, as every search in it starts out."""
cimport cython
from libc.float cimport DBL_EPSILON

cimport fairpool._core.tuning as tuning
from .kernels cimport is_quadratic
from .malfare cimport Malfare
from .minimum cimport Minimum
from .objective cimport rough_noise
from .risks cimport RowReader
from .rows cimport Rows
from .team cimport Team
from .vectors cimport add_scaled, clear, copy, dot, norm_max


cdef bint keeps_group_hessians(Rows rows):
    return is_quadratic(rows.loss) and (
        rows.n_groups * rows.n_features <= tuning.GROUP_HESSIANS_PER_TABLE * rows.n_rows
    )


def region_floats(Rows rows):
    """At most about so many numbers are allocated by a region and a search in it."""
    cdef double d = rows.n_features, entries = rows.n_rows * d
    cdef double hessians = 8 * d * (d + rows.n_groups)
    if keeps_group_hessians(rows):
        return hessians + rows.n_groups * d * d
    # Compacting unpacks the rows, and packs them a second time.
    return hessians + (2 * entries if entries <= tuning.MAX_COMPACTED_ENTRIES else 0)


@cython.final
cdef class Region:
    """Constant once built, so threads share it. `centre` is a point deep inside."""

    def __cinit__(self, Minimum minimum, double threshold, n_threads):
        cdef Objective objective = minimum.objective
        cdef Py_ssize_t j, d = objective.n_features, g = objective.n_groups
        cdef Team team = Team(n_threads)
        cdef bint expands = keeps_group_hessians(objective.rows)
        if not expands:
            objective = objective.on(objective.rows.compacted(n_threads))
        cdef RowReader reader = RowReader(objective, team, 1, True).prepare_hessians()
        self.objective, self.threshold, self.arena = objective, threshold, Arena()
        self.centre = objective.new_point(self.arena)
        objective.copy_point(self.centre, minimum.point)
        self.slack = max(threshold - self.centre.value, self.centre.value_noise, tuning.LEAST_SLACK)
        self.multipliers, self.hessian = self.arena.doubles(g), self.arena.doubles(d * d)
        self.latent_weights = self.arena.doubles(g)
        if expands:
            self.group_hessians = self.arena.doubles(g * d * d)
        with nogil:
            for j in range(g if self.group_hessians != NULL else 0):
                self.multipliers[j] = 1
                reader.hessian(self.centre.coef, self.multipliers, 1,
                               self.group_hessians + j * d * d)
                self.multipliers[j] = 0
            self.weigh_groups(minimum.multipliers)
            if self.group_hessians != NULL:
                self.mix_hessians(self.multipliers, self.hessian)
            else:
                reader.hessian(self.centre.coef, self.multipliers, 1, self.hessian)
        team.raise_if_interrupted()

    cdef void weigh_groups(self, const double *at_centre) noexcept nogil:
        """The groups' weights in the first Hessian, from their multipliers at the centre."""
        cdef Malfare malfare = self.objective.malfare
        cdef Py_ssize_t j
        for j in range(malfare.count):
            if malfare.p > 1:
                self.multipliers[j] = (tuning.CENTRE_MULTIPLIER_SHARE * at_centre[j]
                                       + tuning.CENTRE_WEIGHT_SHARE * malfare.weights[j])
            elif self.centre.shifted[j] + self.slack <= 0:
                self.multipliers[j] = at_centre[j]
            else:
                # Though it be clamped at the centre, a step to the boundary will wake this group.
                self.multipliers[j] = malfare.weights[j]
                self.latent_weights[j] = tuning.LATENT_WEIGHT_SHARE * malfare.weights[j]

    cdef bint expand(self, Point *point, double max_noise, double *step) noexcept nogil:
        """Complete a point from the risks' expansion at the centre, if that is exact enough.

        Expanding at the centre, and not at 0, avoids cancellation when targets are large.
        """
        cdef Py_ssize_t j, d = self.objective.n_features
        cdef const double *at_centre
        cdef double *gradient
        if self.group_hessians == NULL:
            return False
        copy(step, point.coef, d)
        add_scaled(step, -1, self.centre.coef, d)
        cdef double reach = self.objective.reach(step)
        cdef double value_noise = 8 * DBL_EPSILON * reach * reach + self.centre.value_noise
        cdef double slope_noise = self.centre.slope_noise + (
            8 * DBL_EPSILON * reach * norm_max(self.objective.rows.magnitudes, d)
        )
        if value_noise + self.objective.radius * slope_noise > max_noise:
            return False
        for j in range(self.objective.n_groups):
            gradient, at_centre = point.gradients + j * d, self.centre.gradients + j * d
            copy(gradient, at_centre, d)
            self.objective.rows.kernels.combine(gradient, 1, step, self.group_hessians + j * d * d,
                                                d, d, d)
            point.risks[j] = (
                self.centre.risks[j] + (dot(at_centre, step, d) + dot(gradient, step, d)) / 2
            )
        self.objective.finish(point)
        point.value_noise += value_noise
        point.slope_noise += slope_noise
        return True

    cdef bint allows_rough_pass(self, const Point *near) noexcept nogil:
        return (self.group_hessians == NULL
                and rough_noise(near) < self.slack / tuning.ROUGH_NOISE_PARTS)

    cdef void mix_hessians(self, const double *multipliers, double *out) noexcept nogil:
        cdef Py_ssize_t j, size = self.objective.n_features * self.objective.n_features
        clear(out, size)
        for j in range(self.objective.n_groups):
            if multipliers[j] > 0:
                self.objective.rows.kernels.combine(out, 1, multipliers + j,
                                                    self.group_hessians + j * size, size, 1, size)

    cdef double feasible_share(self, const Point *point) noexcept nogil:
        """How much of the way from the centre to `point` convexity proves to be in the set."""
        cdef double margin = 2 * max(point.value_noise, self.centre.value_noise)
        cdef double room = self.threshold - margin - self.centre.value
        if point.value <= self.threshold - 2 * point.value_noise:
            return 1
        if not (room > 0 and point.value > self.centre.value):
            return 0
        return min(1.0, room / (point.value - self.centre.value))
