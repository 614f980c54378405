"""The objective near one point, as planes and a Hessian for the quadratic solver.

The risks are linearised inside the malfare, and their curvature is added outside it. Where the
malfare is smooth, its tangent plane and its own curvature make this Newton's model. Where it
has a corner (p = 1 at the clamp, p = inf) or nearly one, further planes are laid as the step
runs into them.
"""
cimport cython
from libc.math cimport INFINITY, sqrt

cimport fairpool._core.tuning as tuning
from .malfare cimport make_dual_feasible, subgradient, unit_multiplier
from .vectors cimport add_scaled, clear, copy, dot, index_of_max, rescale

# Its multiples, modulo 1, spread evenly and never repeat.
cdef double GOLDEN_FRACTION = 0.6180339887498949


@cython.final
cdef class LocalModel:
    def __cinit__(self, Objective objective, Team team):
        cdef Py_ssize_t j, d = objective.n_features, g = objective.n_groups
        cdef double p = objective.malfare.p
        self.objective, self.team, self.arena = objective, team, Arena()
        self.n_single = g if p >= tuning.NEARLY_MINIMAX else 0
        if p < INFINITY:
            self.max_mixed = min(tuning.MIXED_PLANES_PER_GROUP * g, tuning.MAX_MIXED_PLANES)
        self.curved = 1 < p < INFINITY and g > 1
        self.solver = QuadraticSolver(objective, self.n_single + self.max_mixed, team)
        self.single = self.arena.doubles(self.n_single)
        for j in range(self.n_single):
            self.single[j] = unit_multiplier(objective.malfare, j)
        self.mixed = self.arena.doubles(self.max_mixed * g)
        self.linearised = self.arena.doubles(g)
        if self.curved:
            self.hessian, self.spreads = self.arena.doubles(d * d), self.arena.doubles(g * d)
            self.stiffness, self.bends = self.arena.doubles(g), self.arena.doubles(g)

    cdef void solve(self, const Point *point, const double *hessian, Goal goal,
                    double *multipliers) noexcept nogil:
        """Leave the model's optimum in `solver`, and the groups' multipliers there."""
        cdef Py_ssize_t j, k, d = self.objective.n_features, g = self.objective.n_groups
        cdef double missed
        self.point = point
        for j in range(self.n_single):
            self.solver.levels[j] = self.single[j] * point.shifted[j]
            for k in range(d):
                self.solver.slopes[j * d + k] = self.single[j] * point.gradients[j * d + k]
        self.solver.n_planes = self.n_single
        self.break_ties()
        if self.max_mixed:
            self.lay_plane(point.shifted, NULL)
            self.solver.n_planes += 1
        self.solver.start(self.add_malfare_curvature(hessian), point.coef, goal,
                          point.value_noise / tuning.PLANE_NOISE_PARTS)
        while not self.team.interrupted():
            self.solver.solve()
            missed = -self.bend()
            if self.solver.n_planes == self.n_single + self.max_mixed:
                break
            self.objective.rows.kernels.dot_rows(self.linearised, self.solver.step,
                                                 point.gradients, d, g, d)
            for j in range(g):
                # A risk stays positive, however far its tangent falls: a group must not be taken
                # for clamped, and so lose its curvature, on that account.
                self.linearised[j] = point.shifted[j] + max(
                    self.linearised[j], -tuning.MAX_RISK_FALL * point.risks[j]
                )
            self.lay_plane(self.linearised, self.solver.step)
            missed += self.solver.levels[self.solver.n_planes]
            missed -= self.solver.levels[self.solver.working[0]]
            if not missed > tuning.TOLERATED_MISS * self.solver.quadratic + point.value_noise:
                break
            self.solver.add_plane()
        self.read_multipliers(multipliers)

    cdef void break_ties(self) noexcept nogil:
        """More tied planes than dimensions, as at the zero model, make the active set cycle."""
        cdef Py_ssize_t j, tied = 0
        cdef double *levels = self.solver.levels
        cdef double top = levels[index_of_max(levels, self.n_single)]
        cdef double spread = tuning.TIE_SPREAD_IN_NOISE * self.point.value_noise
        for j in range(self.n_single):
            tied += levels[j] >= top - self.point.value_noise
        for j in range(self.n_single if tied > self.objective.n_features + 1 else 0):
            levels[j] -= spread * (j * GOLDEN_FRACTION % 1)

    cdef void lay_plane(self, const double *values, const double *step) noexcept nogil:
        """After the solver's last plane, write the tangent at `values`, and its level at `step`."""
        cdef Py_ssize_t d = self.objective.n_features, g = self.objective.n_groups
        cdef Py_ssize_t plane = self.solver.n_planes
        cdef double *multipliers = self.mixed + (plane - self.n_single) * g
        cdef double *slope = self.solver.slopes + plane * d
        subgradient(self.objective.malfare, values, multipliers)
        clear(slope, d)
        self.objective.rows.kernels.combine(slope, 1, multipliers, self.point.gradients, d, g, d)
        self.solver.levels[plane] = dot(multipliers, self.point.shifted, g) + (
            0 if step == NULL else dot(slope, step, d)
        )

    cdef const double *add_malfare_curvature(self, const double *hessian) noexcept nogil:
        """That curvature is the sum over the groups of `spread spreadᵀ`."""
        cdef Py_ssize_t j, top = 0, d = self.objective.n_features, g = self.objective.n_groups
        cdef const double *tangent = self.solver.slopes + self.n_single * d
        cdef double share, value = self.point.value
        if not self.curved:
            return hessian
        for j in range(g):
            share = self.point.shifted[j] / value if self.mixed[j] > 0 and value > 0 else 0
            self.stiffness[j] = 0
            if share > 0:
                self.stiffness[j] = sqrt(self.mixed[j] / value * min(
                    (self.objective.malfare.p - 1) / share, tuning.STIFFEST
                ))
            copy(self.spreads + j * d, self.point.gradients + j * d, d)
            add_scaled(self.spreads + j * d, -share, tangent, d)
            rescale(self.spreads + j * d, self.stiffness[j], d)
        copy(self.hessian, hessian, d * d)
        while top < d and not (top > 0 and self.team.interrupted()):
            self.objective.rows.kernels.add_outer_products(
                self.hessian + top * d, 1, self.spreads + top, self.spreads, d, g,
                min(tuning.MATRIX_ROWS_PER_POLL, d - top), d,
            )
            top += tuning.MATRIX_ROWS_PER_POLL
        return self.hessian

    cdef double bend(self) noexcept nogil:
        """The malfare's share of the quadratic term; `bends` gets each group's pull."""
        cdef Py_ssize_t j, d = self.objective.n_features, g = self.objective.n_groups
        if not self.curved:
            return 0
        self.objective.rows.kernels.dot_rows(self.bends, self.solver.step, self.spreads, d, g, d)
        cdef double total = dot(self.bends, self.bends, g) / 2
        for j in range(g):
            self.bends[j] *= self.stiffness[j]
        return total

    cdef void read_multipliers(self, double *multipliers) noexcept nogil:
        cdef Py_ssize_t i, plane, g = self.objective.n_groups
        cdef double weight
        clear(multipliers, g)
        for i in range(self.solver.n_working):
            plane, weight = self.solver.working[i], self.solver.plane_weights[i]
            if plane < self.n_single:
                multipliers[plane] += weight * self.single[plane]
            else:
                add_scaled(multipliers, weight, self.mixed + (plane - self.n_single) * g, g)
        if self.curved and self.point.value > 0:
            weight = dot(self.bends, self.point.shifted, g) / self.point.value
            add_scaled(multipliers, 1, self.bends, g)
            add_scaled(multipliers, -weight, self.mixed, g)
        make_dual_feasible(self.objective.malfare, multipliers)
