"""The quasi-Newton iteration that the fit and the supremum share.

The caller alternates `propose`, an evaluation of `trial`, and `judge`. Steps are judged by the
merit `max(objective, threshold) - height_price · direction·coef`, an exact penalty, which for a
fit is the objective itself.
"""
cimport cython
from libc.math cimport INFINITY, fabs, isfinite, pow, sqrt

cimport fairpool._core.tuning as tuning
from .malfare cimport subgradient
from .objective cimport rough_noise
from .vectors cimport add_scaled, clear, copy, dot, norm_one, rescale


@cython.final
cdef class Descent:
    def __cinit__(self, Objective objective, bint learns=True):
        cdef Py_ssize_t d = objective.n_features, g = objective.n_groups
        self.objective, self.arena = objective, Arena()
        self.learns = learns
        self.current = objective.new_point(self.arena)
        self.trial = objective.new_point(self.arena)
        self.hessian = self.arena.doubles(d * d)
        self.step = self.arena.doubles(d)
        self.multipliers, self.hessian_weights = self.arena.doubles(g), self.arena.doubles(g)
        self.spoiler_shares, self.spoiler_weights = self.arena.doubles(g), self.arena.doubles(g)
        self.gradient_change, self.modelled_change = self.arena.doubles(d), self.arena.doubles(d)

    cdef void begin(self, Goal goal, double negligible) noexcept nogil:
        """Start at `current`. An objective that differs by `negligible` is as good."""
        cdef Py_ssize_t i
        self.goal, self.negligible, self.moves = goal, negligible, 0
        clear(self.spoiler_weights, self.objective.n_groups)
        for i in range(tuning.RECENT_POINTS):
            self.recent[i] = self.standing(self.current)

    cdef const double *curvature_weights(self) noexcept nogil:
        """Each group's weight in the Hessian: its multiplier, or more if it spoiled a step."""
        cdef Py_ssize_t j
        cdef double floor = tuning.LEAST_GROUP_WEIGHT if self.objective.radius == INFINITY else 0
        for j in range(self.objective.n_groups):
            self.hessian_weights[j] = max(self.multipliers[j], self.spoiler_weights[j],
                                          floor * self.objective.malfare.weights[j])
        return self.hessian_weights

    cdef void adopt_hessian(self, const double *weights) noexcept nogil:
        """Call this after writing to `hessian` the groups' Hessians, with these weights."""
        cdef Py_ssize_t k, d = self.objective.n_features
        cdef double radius = self.objective.radius, floor, magnitude
        for k in range(d):
            magnitude = self.objective.rows.magnitudes[k]
            # Where the loss is flat, crossing the whole ball should cost next to nothing.
            floor = self.negligible / radius / radius
            if radius == INFINITY:
                floor = tuning.UNBOUNDED_RIDGE * magnitude * magnitude if magnitude > 0 else 1
            self.hessian[k * (d + 1)] *= 1 + tuning.RELATIVE_RIDGE
            self.hessian[k * (d + 1)] += max(floor, tuning.LEAST_RIDGE)
        self.hessian_total_weight = norm_one(weights, self.objective.n_groups)
        self.hessian_age = 0
        if self.face is not None:
            self.face.is_kept = False

    cdef void multiply_hessian(self, double factor) noexcept nogil:
        rescale(self.hessian, factor, self.objective.n_features * self.objective.n_features)
        if self.face is not None:
            self.face.follow_multiple(factor)

    cdef void add_to_hessian(self, double sign, const double *vector) noexcept nogil:
        """Add or subtract `vector vectorᵀ`."""
        cdef Py_ssize_t d = self.objective.n_features
        self.objective.rows.kernels.add_outer_products(self.hessian, sign, vector, vector,
                                                       d, 1, d, d)
        if self.face is not None:
            self.face.follow_square(sign, vector)

    cdef double match_total_weight(self) noexcept nogil:
        """Rescale the Hessian to the present weights, as if the groups were alike."""
        cdef double total = norm_one(self.curvature_weights(), self.objective.n_groups)
        cdef double factor = total / self.hessian_total_weight
        if not tuning.LEAST_RESCALING < factor < tuning.MOST_RESCALING:
            return 1
        if fabs(factor - 1) <= tuning.TIED:
            return 1
        self.multiply_hessian(factor)
        self.hessian_total_weight = total
        return factor

    cdef Standing standing(self, const Point *point) noexcept nogil:
        if self.goal.direction == NULL:
            return Standing(point.value, 0)
        return Standing(point.value,
                        dot(self.goal.direction, point.coef, self.objective.n_features))

    cdef double merit(self, Standing standing) noexcept nogil:
        return max(self.goal.threshold, standing.value) - self.height_price * standing.height

    cdef void propose(self, LocalModel model, double base_height, double slack) noexcept nogil:
        """Put the model's optimum in `trial`.

        A supremum passes the height and the slack of its centre. They cap the price, which
        would otherwise be without limit at a vertex.
        """
        cdef Py_ssize_t d = self.objective.n_features
        cdef Standing target
        cdef double rescaling, rise, allowed_overshoot = tuning.MAX_OVERSHOOT * slack
        # At a clamp, the multipliers and the curvature depend on each other.
        for _ in range(tuning.MAX_MODEL_SOLVES):
            model.solve(self.current, self.hessian, self.goal, self.multipliers)
            if self.face is not None:
                self.face.is_kept = True
            rescaling = self.match_total_weight()
            if tuning.LEAST_SETTLED_RESCALING < rescaling < tuning.MOST_SETTLED_RESCALING:
                break
        copy(self.trial.coef, model.solver.coef, d)
        copy(self.step, model.solver.step, d)
        target = Standing(model.solver.value(), self.standing(self.trial).height)
        self.height_price = self.tilt = model.solver.tilt
        if self.height_price > self.goal.min_tilt:
            rise = target.height - base_height
            if self.height_price * rise > allowed_overshoot:
                self.height_price = allowed_overshoot / rise
            self.height_price *= tuning.PRICE_DISCOUNT
        self.predicted_gain = self.merit(self.standing(self.current)) - self.merit(target)
        self.step_fraction, self.retreats = 1, 0

    cdef Verdict judge(self) noexcept nogil:
        """Move to the evaluated `trial`, or shorten the step."""
        cdef Standing standing = self.standing(self.trial)
        cdef double merit = self.merit(standing), allowed = -INFINITY
        cdef Py_ssize_t i
        # Beating the worst recent point is enough: good steps often overshoot a curved boundary.
        for i in range(tuning.RECENT_POINTS):
            allowed = max(allowed, self.merit(self.recent[i]))
        allowed += 2 * (rough_noise(self.current) if self.current.rough
                        else self.current.value_noise)
        allowed -= tuning.SUFFICIENT_GAIN * self.step_fraction * max(self.predicted_gain, 0.0)
        if not (isfinite(standing.value) and (merit <= allowed or self.worth_a_leap(standing))):
            self.retreat(merit - self.merit(self.standing(self.current)))
            if self.hessian_age > 0 and self.retreats >= tuning.TRUSTED_RETREATS:
                return LOST
            return RETREATED
        if self.learns:
            self.learn_curvature()
        if self.retreats == 0:
            rescale(self.spoiler_weights, tuning.SPOILER_DECAY, self.objective.n_groups)
        self.current, self.trial = self.trial, self.current
        self.recent[self.moves % tuning.RECENT_POINTS] = standing
        self.moves += 1
        self.hessian_age += 1
        return MOVED

    cdef bint worth_a_leap(self, Standing standing) noexcept nogil:
        """In a long search, every other spell also takes steps that lower the Lagrangian.

        The penalty can charge a group a million times its multiplier, and then allows only a
        crawl along that group's boundary.
        """
        cdef Py_ssize_t g = self.objective.n_groups
        if self.moves // tuning.MOVES_PER_SPELL % 2 == 0:
            return False
        return (
            dot(self.multipliers, self.trial.shifted, g)
            - dot(self.multipliers, self.current.shifted, g)
        ) < self.tilt * (standing.height - self.standing(self.current).height)

    cdef void retreat(self, double rise) noexcept nogil:
        """Shorten the step to the bottom of the parabola through what is known."""
        cdef Py_ssize_t d = self.objective.n_features
        cdef double predicted = self.step_fraction * self.predicted_gain
        cdef double factor = predicted / (2 * (rise + predicted))
        if factor > tuning.SHORTEST_RETREAT and self.retreats < tuning.TRUSTED_RETREATS:
            factor = min(factor, tuning.LONGEST_RETREAT)
        else:
            factor = tuning.SHORTEST_RETREAT
        self.step_fraction *= factor
        self.retreats += 1
        rescale(self.step, factor, d)
        copy(self.trial.coef, self.current.coef, d)
        add_scaled(self.trial.coef, 1, self.step, d)
        self.weigh_spoilers()

    cdef void weigh_spoilers(self) noexcept nogil:
        """The groups that spoiled the step count for more in the next Hessians."""
        cdef Py_ssize_t j
        cdef double share, weight, raised
        subgradient(self.objective.malfare, self.trial.shifted, self.spoiler_shares)
        for j in range(self.objective.n_groups):
            share = self.spoiler_shares[j]
            weight = max(self.spoiler_weights[j], self.multipliers[j])
            raised = tuning.SPOILER_SEED * share + tuning.SPOILER_GROWTH * weight
            raised = min(tuning.SPOILER_CAP * share, raised)
            self.spoiler_weights[j] = max(self.spoiler_weights[j], raised)

    cdef void learn_curvature(self) noexcept nogil:
        """The BFGS update for the step just taken, damped to stay definite."""
        cdef Py_ssize_t d = self.objective.n_features, g = self.objective.n_groups
        cdef double *change = self.gradient_change
        cdef double *expected = self.modelled_change
        clear(change, d)
        clear(expected, d)
        self.objective.rows.kernels.combine(change, 1, self.curvature_weights(),
                                            self.trial.gradients, d, g, d)
        self.objective.rows.kernels.combine(change, -1, self.hessian_weights,
                                            self.current.gradients, d, g, d)
        self.objective.rows.kernels.combine(expected, 1, self.step, self.hessian, d, d, d)
        cdef double seen = dot(change, self.step, d)
        cdef double modelled = dot(expected, self.step, d), factor, ending, blend
        if not modelled > tuning.LEAST_CURVATURE_IN_NOISE * self.current.value_noise:
            return
        if self.moves == 0 and (
            tuning.LEAST_FIRST_RESCALING * modelled < seen < tuning.MOST_FIRST_RESCALING * modelled
        ):
            # The long first step changes the curvature in every direction, not just its own.
            factor = pow(seen / modelled, tuning.FIRST_RESCALING_POWER)
            self.multiply_hessian(factor)
            rescale(expected, factor, d)
            modelled *= factor
        ending = self.ending_curvature_share(seen)
        rescale(change, ending, d)
        seen *= ending
        if seen < tuning.LEAST_CURVATURE_KEPT * modelled:
            blend = (1 - tuning.LEAST_CURVATURE_KEPT) * modelled / (modelled - seen)
            rescale(change, blend, d)
            add_scaled(change, 1 - blend, expected, d)
            seen = tuning.LEAST_CURVATURE_KEPT * modelled
        rescale(change, 1 / sqrt(seen), d)
        rescale(expected, 1 / sqrt(modelled), d)
        self.add_to_hessian(1, change)
        self.add_to_hessian(-1, expected)

    cdef double ending_curvature_share(self, double mean_curvature) noexcept nogil:
        """The curvature at the step's end over its mean, by the cubic that fits both ends."""
        cdef Py_ssize_t j, d = self.objective.n_features
        cdef double slopes, excess = 0
        if not mean_curvature > tuning.CUBIC_CURVATURE_IN_NOISE * rough_noise(self.current):
            return 1
        for j in range(self.objective.n_groups):
            slopes = (dot(self.current.gradients + j * d, self.step, d)
                      + dot(self.trial.gradients + j * d, self.step, d))
            excess += self.hessian_weights[j] * (
                3 * slopes - 6 * (self.trial.risks[j] - self.current.risks[j])
            )
        return min(max(1 + excess / mean_curvature, tuning.LEAST_ENDING_CURVATURE),
                   tuning.MOST_ENDING_CURVATURE)
