"""The quasi-Newton iteration that the fit and the supremum share.

The caller alternates `propose`, an evaluation of `trial`, and `judge`. Steps are judged by the
exact penalty `max(objective, threshold) - price · direction·coef`, which for a fit is the
objective itself.
"""
cimport cython
from libc.math cimport INFINITY, isfinite

from .malfare cimport subgradient
from .objective cimport rough_noise
from .vectors cimport add_scaled, clear, copy, dot, norm_one, rescale

# Just enough to make the Hessian of collinear features definite in floating point.
cdef double RELATIVE_RIDGE = 1e-12
# How far past the threshold a supremum's step may land, in units of the centre's slack.
cdef double MAX_OVERSHOOT = 100


@cython.final
cdef class Descent:
    def __cinit__(self, Objective objective):
        cdef Py_ssize_t d = objective.n_features, g = objective.n_groups
        self.objective, self.arena = objective, Arena()
        self.current = objective.new_point(self.arena)
        self.trial = objective.new_point(self.arena)
        self.hessian = self.arena.doubles(d * d)
        self.multipliers, self.blame = self.arena.doubles(g), self.arena.doubles(g)
        self.step, self.change = self.arena.doubles(d), self.arena.doubles(d)
        self.expected = self.arena.doubles(d)
        self.caution, self.emphasis = self.arena.doubles(g), self.arena.doubles(g)

    cdef void begin(self, Goal goal, double negligible) noexcept nogil:
        """Start at `current`. An objective that differs by `negligible` is as good."""
        cdef Py_ssize_t i
        self.goal, self.negligible, self.moves = goal, negligible, 0
        clear(self.caution, self.objective.n_groups)
        for i in range(MEMORY):
            self.recent[i] = self.standing(self.current)

    cdef const double *curvature_weights(self) noexcept nogil:
        """Each group's weight in the Hessian: its multiplier, or more if it spoiled a step."""
        cdef Py_ssize_t j
        # Without a ball, only this bounds a step along features that the worst groups lack.
        cdef double floor = 1e-4 if self.objective.radius == INFINITY else 0
        for j in range(self.objective.n_groups):
            self.emphasis[j] = max(self.multipliers[j], self.caution[j],
                                   floor * self.objective.malfare.weights[j])
        return self.emphasis

    cdef void adopt_hessian(self, const double *weights) noexcept nogil:
        """Call this after writing to `hessian` the groups' Hessians, with these weights."""
        cdef Py_ssize_t k, d = self.objective.n_features
        cdef double radius = self.objective.radius, floor, magnitude
        for k in range(d):
            magnitude = self.objective.rows.magnitudes[k]
            # Where the loss is flat, crossing the whole ball should cost next to nothing.
            floor = self.negligible / radius / radius
            if radius == INFINITY:
                floor = 1e-20 * magnitude * magnitude if magnitude > 0 else 1
            self.hessian[k * (d + 1)] *= 1 + RELATIVE_RIDGE
            self.hessian[k * (d + 1)] += max(floor, 1e-280)
        self.mass, self.age = norm_one(weights, self.objective.n_groups), 0

    cdef double match_mass(self) noexcept nogil:
        """Rescale the Hessian to the present weights, as if the groups were alike."""
        cdef double mass = norm_one(self.curvature_weights(), self.objective.n_groups)
        cdef double factor = mass / self.mass
        if not 1e-3 < factor < 1e3:
            return 1
        rescale(self.hessian, factor, self.objective.n_features * self.objective.n_features)
        self.mass = mass
        return factor

    cdef Standing standing(self, const Point *point) noexcept nogil:
        if self.goal.direction == NULL:
            return Standing(point.value, 0)
        return Standing(point.value,
                        dot(self.goal.direction, point.coef, self.objective.n_features))

    cdef double merit(self, Standing standing) noexcept nogil:
        return max(self.goal.threshold, standing.value) - self.price * standing.height

    cdef void propose(self, LocalModel model, double base_height, double slack) noexcept nogil:
        """Put the model's optimum in `trial`.

        A supremum passes the height and the slack of its centre. They cap the price, which
        would otherwise be without limit at a vertex.
        """
        cdef Py_ssize_t d = self.objective.n_features
        cdef Standing target
        for _ in range(3):  # at a clamp, the multipliers and the curvature depend on each other
            model.solve(self.current, self.hessian, self.goal, self.multipliers)
            if 0.8 < self.match_mass() < 1.25:
                break
        copy(self.trial.coef, model.solver.coef, d)
        copy(self.step, model.solver.step, d)
        target = Standing(model.solver.value(), self.standing(self.trial).height)
        self.price = self.tilt = model.solver.tilt
        if self.price > self.goal.min_tilt:
            if self.price * (target.height - base_height) > MAX_OVERSHOOT * slack:
                self.price = MAX_OVERSHOOT * slack / (target.height - base_height)
            self.price *= 0.9
        self.promise = self.merit(self.standing(self.current)) - self.merit(target)
        self.fraction, self.retreats = 1, 0

    cdef Verdict judge(self) noexcept nogil:
        """Move to the evaluated `trial`, or shorten the step. LOST blames the Hessian."""
        cdef Standing standing = self.standing(self.trial)
        cdef double merit = self.merit(standing), allowed = -INFINITY
        cdef Py_ssize_t i
        # Beating the worst recent point is enough: good steps often overshoot a curved boundary.
        for i in range(MEMORY):
            allowed = max(allowed, self.merit(self.recent[i]))
        allowed += 2 * (rough_noise(self.current) if self.current.rough
                        else self.current.value_noise)
        allowed -= 1e-4 * self.fraction * max(self.promise, 0.0)
        if not (isfinite(standing.value) and (merit <= allowed or self.worth_a_leap(standing))):
            self.retreat(merit - self.merit(self.standing(self.current)))
            return LOST if self.age > 0 and self.retreats > 1 else RETREATED
        self.learn_curvature()
        if self.retreats == 0:
            rescale(self.caution, 0.6, self.objective.n_groups)
        self.current, self.trial = self.trial, self.current
        self.recent[self.moves % MEMORY] = standing
        self.moves += 1
        self.age += 1
        return MOVED

    cdef bint worth_a_leap(self, Standing standing) noexcept nogil:
        """In a long search, every other spell also takes steps that lower the Lagrangian.

        The penalty can charge a group a million times its multiplier, and then allows only a
        crawl along that group's boundary.
        """
        cdef Py_ssize_t g = self.objective.n_groups
        if self.moves // SPELL % 2 == 0:
            return False
        return (
            dot(self.multipliers, self.trial.shifted, g)
            - dot(self.multipliers, self.current.shifted, g)
        ) < self.tilt * (standing.height - self.standing(self.current).height)

    cdef void retreat(self, double rise) noexcept nogil:
        """Shorten the step to the bottom of the parabola through what is known."""
        cdef Py_ssize_t j, d = self.objective.n_features, g = self.objective.n_groups
        cdef double promised = self.fraction * self.promise
        cdef double factor = promised / (2 * (rise + promised))
        factor = min(factor, 0.5) if factor > 0.1 and self.retreats < 2 else 0.1
        self.fraction *= factor
        self.retreats += 1
        rescale(self.step, factor, d)
        copy(self.trial.coef, self.current.coef, d)
        add_scaled(self.trial.coef, 1, self.step, d)
        # The groups that spoiled the step count for more in the next Hessians.
        subgradient(self.objective.malfare, self.trial.shifted, self.blame)
        for j in range(g):
            self.caution[j] = max(self.caution[j], min(
                1e3 * self.blame[j],
                1e-5 * self.blame[j] + 2 * max(self.caution[j], self.multipliers[j]),
            ))

    cdef void learn_curvature(self) noexcept nogil:
        """The BFGS update for the step just taken, damped to stay definite."""
        cdef Py_ssize_t k, d = self.objective.n_features, g = self.objective.n_groups
        clear(self.change, d)
        clear(self.expected, d)
        self.objective.rows.kernels.combine(self.change, 1, self.curvature_weights(),
                                            self.trial.gradients, d, g, d)
        self.objective.rows.kernels.combine(self.change, -1, self.emphasis,
                                            self.current.gradients, d, g, d)
        self.objective.rows.kernels.combine(self.expected, 1, self.step, self.hessian, d, d, d)
        cdef double seen = dot(self.change, self.step, d)
        cdef double modelled = dot(self.expected, self.step, d), blend
        if not modelled > 1e-12 * self.current.value_noise:
            return
        if self.moves == 0 and 0.1 * modelled < seen < 10 * modelled:
            # The long first step changes the curvature in every direction, not just its own.
            rescale(self.hessian, seen / modelled, d * d)
            rescale(self.expected, seen / modelled, d)
            modelled = seen
        if seen < 0.1 * modelled:
            blend = 0.9 * modelled / (modelled - seen)
            rescale(self.change, blend, d)
            add_scaled(self.change, 1 - blend, self.expected, d)
            seen = 0.1 * modelled
        for k in range(d):
            add_scaled(self.hessian + k * d, self.change[k] / seen, self.change, d)
            add_scaled(self.hessian + k * d, -self.expected[k] / modelled, self.expected, d)
