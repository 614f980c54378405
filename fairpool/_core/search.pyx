"""The fit at any width: a limited-memory quasi-Newton search over a stream of rows.

As in `minimum`, the gap rests on a linear minorant of the malfare, and never on the search.
"""
import numpy as np

cimport cython
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs

cimport fairpool._core.tuning as tuning
from .arena cimport Arena
from .ball cimport inner_radius, shrink_into_ball
from .descent cimport Record, stalled
from .kernels cimport is_quadratic, slope_bound
from .malfare cimport power_mean
from .penalty cimport Penalty
from .secants cimport Secants
from .softening cimport Softening
from .status cimport Status
from .stepper cimport Stepper
from .stream cimport Stream
from .sweeps cimport Sweeper
from .team cimport Team
from .vectors cimport add_scaled, copy, dot, norm_max


cdef struct Iterate:
    double *coef
    double *risks
    double *multipliers   # the gradient of the softened malfare in the risks
    double *slope         # and in the coefficients
    double penalty
    double merit          # the softened malfare, plus the penalty
    double noise          # an allowance for rounding in that
    double mismatch       # what the softening adds to the gap


@cython.final
cdef class Search:
    """Minimises the malfare plus the penalty to within `tolerance`: `start_at`, and then `run`.

    The lower bound is proved if `flattest` is 0, which needs a ball. Otherwise it assumes that no
    direction has less curvature than that share of what the Hessian's diagonal gives it.
    """

    # The best point so far, and the best bound on the optimum.
    cdef readonly object coef, risks
    cdef readonly double penalty_value, value, lower_bound
    cdef double[::1] best_coef, best_risks   # views of the first two
    cdef readonly Py_ssize_t passes
    cdef readonly Status status

    cdef readonly Stream stream
    cdef Softening softening
    cdef Penalty penalty
    cdef readonly double tolerance
    cdef double flattest
    cdef double *tilt         # the slope of a plane that is added to every risk, or NULL
    cdef double lift          # and its height at 0
    cdef bint is_parabola     # whether the merit is one along a step
    cdef bint can_run_away    # whether nothing holds a coefficient whose rows have saturated
    cdef bint settles_intercept
    cdef Team team
    cdef Sweeper sweeper
    cdef Secants secants
    cdef Stepper stepper
    cdef Arena arena

    cdef Iterate current, trial
    cdef double *step         # from the first to the second
    cdef double *change       # of the gradient, over that step
    cdef double *settled_slope
    cdef double *floors       # under the columns' curvatures
    cdef Py_ssize_t moves, next_measurement
    cdef Record gap_record, merit_record

    def __cinit__(self, Stream stream, Softening softening, Penalty penalty, double tolerance,
                  double flattest, n_threads):
        cdef Py_ssize_t d = stream.n_features
        self.best_coef = self.coef = np.zeros(d)
        self.best_risks = self.risks = np.zeros(stream.n_groups)
        self.value = INFINITY
        self.stream, self.softening, self.penalty = stream, softening, penalty
        self.tolerance, self.flattest = tolerance, flattest
        self.is_parabola = is_quadratic(stream.loss) and softening.is_linear()
        self.can_run_away = not (
            is_quadratic(stream.loss) or penalty.has_corners or np.any(penalty.ridge)
        )
        self.settles_intercept = flattest > 0 and stream.has_intercept and not penalty.has_corners
        self.team, self.arena = Team(n_threads), Arena()
        self.sweeper, self.secants = Sweeper(stream, self.team), Secants(stream)
        self.stepper = Stepper(penalty, self.secants)
        self.current, self.trial = self.new_iterate(), self.new_iterate()
        self.step, self.change = self.arena.doubles(d), self.arena.doubles(d)
        self.floors = self.arena.doubles(d)
        self.settled_slope = self.arena.doubles(d * self.settles_intercept)
        self.gap_record = self.merit_record = Record(INFINITY, 0)

    cdef Iterate new_iterate(self) except *:
        cdef Py_ssize_t d = self.stream.n_features, g = self.stream.n_groups
        return Iterate(self.arena.doubles(d), self.arena.doubles(g), self.arena.doubles(g),
                       self.arena.doubles(d), 0, 0, 0, 0)

    def start_at(self, const double[::1] coef):
        """Go there, but keep the best point, the bound and what is known of the curvature."""
        cdef Py_ssize_t d = self.stream.n_features
        with nogil:
            copy(self.current.coef, &coef[0], d)
            shrink_into_ball(self.current.coef, inner_radius(self.penalty.radius, d), d)
            self.evaluate(&self.current)
            if self.passes == 1:
                self.measure_curvature()
            self.keep(&self.current)
        self.team.raise_if_interrupted()

    def start_touching(self, const double[::1] coef, double value, const double[::1] slope):
        """Start there, and add to the risks the plane that gives the merit this value and slope."""
        cdef Py_ssize_t d = self.stream.n_features
        self.start_at(coef)
        self.tilt = self.arena.doubles(d)
        copy(self.tilt, &slope[0], d)
        add_scaled(self.tilt, -1, self.current.slope, d)
        self.lift = value - self.current.merit - dot(self.tilt, self.current.coef, d)
        self.value = INFINITY
        self.start_at(coef)

    def run(self, Py_ssize_t passes):
        """Go on for about this many passes at most. `status` then says why it stopped."""
        with nogil:
            self.status = self.iterate(self.passes + passes)
        self.team.raise_if_interrupted()

    def latest(self):
        """Where the search stands. While it adjusts the softening, that is seldom the best."""
        return np.array(<double[:self.stream.n_features]>self.current.coef)

    def tangent(self):
        """That point, with its merit and the risks' slope."""
        slope = np.array(<double[:self.stream.n_features]>self.current.slope)
        return self.latest(), self.current.merit, slope

    def curvatures(self):
        """The Hessian's diagonal as it was last measured, of which `flattest` is a share."""
        return np.array(<double[:self.stream.n_features]>self.secants.diagonal)

    @property
    def n_threads(self):
        return self.team.size

    def likely_support(self):
        """Flags for the coefficients that are not 0 there, or whose slope nearly moves them."""
        coef, _, slope = self.tangent()
        resistance = np.asarray(self.penalty.lasso) + self.stepper.price
        return (coef != 0) | (np.abs(slope) >= tuning.NEARLY_MOVING * resistance)

    def among(self, flags):
        """A new search on a copy of the flagged features, which shares this one's softening."""
        penalty = Penalty(np.compress(flags, self.penalty.ridge),
                          np.compress(flags, self.penalty.lasso), self.penalty.radius)
        return Search(self.stream.of_features(flags), self.softening, penalty, self.tolerance,
                      self.flattest, self.team.size)

    cdef Status iterate(self, Py_ssize_t max_passes) noexcept nogil:
        while self.gap() > self.tolerance and not self.team.interrupted():
            if self.passes >= max_passes:
                return Status.OUT_OF_PASSES
            if self.has_stalled():
                return Status.STALLED
            if self.is_time_to_adjust(self.advance()):
                self.adjust_softening()
            elif self.moves == self.next_measurement and not self.is_parabola:
                self.measure_curvature()
        return Status.CONVERGED

    cdef double gap(self) noexcept nogil:
        return self.value - self.lower_bound

    cdef bint has_stalled(self) noexcept nogil:
        """Early on, only the merit may fall. Late, rounding hides that, but not the gap's fall."""
        cdef double noise = self.current.noise
        return (stalled(&self.gap_record, self.gap(), noise, tuning.FIT_PATIENCE)
                & stalled(&self.merit_record, self.current.merit, noise, tuning.FIT_PATIENCE))

    cdef void evaluate(self, Iterate *point) noexcept nogil:
        """Complete a point from its coefficients."""
        if self.softening.is_linear():  # the multipliers are known, so one reading is enough
            self.softening.find_multipliers(point.risks, point.multipliers)
            self.sweeper.find_risks(point.coef, point.multipliers, point.risks, point.slope)
        else:
            self.sweeper.find_risks(point.coef, NULL, point.risks, NULL)
            self.softening.find_multipliers(point.risks, point.multipliers)
            self.sweeper.find_slope(point.multipliers, point.slope)
        if self.tilt != NULL:
            self.add_plane(point)
        self.passes += 1
        point.penalty = self.penalty.value(point.coef)
        point.merit = self.softening.value(point.risks) + point.penalty
        point.noise = self.value_noise(point)

    cdef void add_plane(self, Iterate *point) noexcept nogil:
        cdef Py_ssize_t j, d = self.stream.n_features
        cdef double height = self.lift + dot(self.tilt, point.coef, d)
        for j in range(self.stream.n_groups):
            point.risks[j] += height
        add_scaled(point.slope, 1, self.tilt, d)

    cdef double value_noise(self, const Iterate *point) noexcept nogil:
        cdef double risk = norm_max(point.risks, self.stream.n_groups), reach = 0
        cdef double loss_slope = slope_bound(self.stream.loss, risk)
        cdef Py_ssize_t k
        for k in range(self.stream.n_features):
            reach += fabs(point.coef[k]) * self.stream.magnitudes[k]
        return (16 * DBL_EPSILON + self.sweeper.rounding()) * (risk + point.penalty) + (
            DBL_EPSILON * loss_slope * (reach + loss_slope)
        )

    cdef double slope_noise(self, const Iterate *point) noexcept nogil:
        cdef double risk = norm_max(point.risks, self.stream.n_groups)
        return (self.sweeper.rounding() * slope_bound(self.stream.loss, risk)
                * norm_max(&self.stream.magnitudes[0], self.stream.n_features))

    cdef void keep(self, Iterate *point) noexcept nogil:
        """Keep whatever an evaluated point improves."""
        cdef Py_ssize_t g = self.stream.n_groups
        cdef double malfare = power_mean(self.softening.malfare, point.risks)
        cdef double value = malfare + point.penalty
        cdef double factor = self.softening.feasible_factor(point.multipliers)
        cdef double level = factor * dot(point.multipliers, point.risks, g)
        point.mismatch = malfare - level + fabs(1 - factor) * point.penalty
        if value <= self.value:
            self.value, self.penalty_value = value, point.penalty
            copy(&self.best_coef[0], point.coef, self.stream.n_features)
            copy(&self.best_risks[0], point.risks, g)
        if self.flattest == 0:
            self.lower_bound = max(self.bound(point, factor, level), self.lower_bound)
        elif value <= self.value + self.tolerance:  # far from the optimum, the loss may be flat
            self.lower_bound = self.bound(point, factor, level)

    cdef double bound(self, const Iterate *point, double factor, double level) noexcept nogil:
        """From the minorant that has this `level` at the point, and `factor` times its slope."""
        cdef const double *slope = point.slope
        if self.settles_intercept:
            level -= factor * self.settle_intercept(point)
            slope = self.settled_slope
        cdef double bound = level + self.penalty.least_with(
            point.coef, slope, factor, self.secants.diagonal, self.flattest,
            factor * self.stepper.price,
        )
        if self.flattest == 0:
            bound -= 2 * point.noise + self.penalty.radius * self.slope_noise(point)
        return bound if bound > 0 else 0  # also for a NaN

    cdef double settle_intercept(self, const Iterate *point) noexcept nogil:
        """The most that moving the mean score can gain. The rest of the slope is `settled_slope`.

        No penalty holds the intercept, but the mean score has all of the rows' curvature.
        """
        cdef Py_ssize_t d = self.stream.n_features
        cdef double pull = point.slope[d - 1] + self.penalty.ridge[d - 1] * point.coef[d - 1]
        copy(self.settled_slope, point.slope, d)
        add_scaled(self.settled_slope, -pull, self.secants.moments.means, d)
        return pull * pull / (2 * tuning.TRUSTED_CURVATURE * self.secants.moments.total)

    cdef void measure_curvature(self) noexcept nogil:
        """At the point last evaluated, which must be the current one."""
        self.sweeper.find_moments(self.current.multipliers, &self.secants.moments)
        if self.can_run_away:
            self.find_floors()
        self.secants.adopt_moments(&self.penalty.ridge[0], self.floors)
        self.next_measurement = self.moves + min(2 + self.moves, tuning.MOVES_PER_MEASUREMENT)

    cdef void find_floors(self) noexcept nogil:
        """Curvatures that hold a saturated column, should its slope become as steep as any is now.

        They fade as the search converges, and as a coefficient grows.
        """
        cdef Py_ssize_t k
        cdef double size, steepest = 0
        for k in range(self.stream.n_features):
            if self.stream.magnitudes[k] > 0:
                steepest = max(steepest, fabs(self.current.slope[k]) / self.stream.magnitudes[k])
        for k in range(self.stream.n_features):
            size = self.stream.magnitudes[k]
            self.floors[k] = steepest * size * size / (
                tuning.LONGEST_LEAP + fabs(self.current.coef[k]) * size
            )

    cdef double advance(self) noexcept nogil:
        """Take one step, and return what its slope promised. If none helps, forget the secants."""
        cdef double promise, rise, fraction = 1
        self.stepper.aim(self.current.coef, self.current.slope)
        for _ in range(tuning.MAX_WIDE_RETREATS):
            promise = -self.stepper.place(fraction, self.trial.coef, self.step)
            if not promise > -self.current.noise:  # the corners have bent the step uphill
                fraction *= tuning.LONGEST_RETREAT
                continue
            self.evaluate(&self.trial)
            if self.team.interrupted():
                break
            self.keep(&self.trial)
            rise = self.trial.merit - self.current.merit
            if self.is_parabola or rise <= self.current.noise - tuning.SUFFICIENT_GAIN * promise:
                self.move(promise)
                if fraction < tuning.SHORTEST_RETREAT:  # some column is stiffer than it was
                    self.next_measurement = self.moves
                return promise
            fraction *= min(tuning.LONGEST_RETREAT,
                            max(promise / (2 * (rise + promise)), tuning.SHORTEST_RETREAT))
        self.secants.forget()
        return INFINITY

    cdef void move(self, double promise) noexcept nogil:
        """Go to the trial point, or along a parabola to the bottom, which needs no further pass.

        On least squares, that makes the steps those of conjugate gradients.
        """
        cdef Py_ssize_t k, d = self.stream.n_features
        cdef double fraction = 1
        for k in range(d):
            self.change[k] = (self.trial.slope[k] - self.current.slope[k]
                              + self.penalty.ridge[k] * self.step[k])
        self.secants.learn(self.step, self.change)
        self.moves += 1
        if self.is_parabola and promise > 0:
            fraction = promise / self.secants.dot(self.step, self.change)
        if 0 < fraction < 1 or (1 < fraction < INFINITY and not self.penalty.has_corners):
            add_scaled(self.current.coef, fraction, self.step, d)
            for k in range(d):
                self.current.slope[k] += fraction * (self.trial.slope[k] - self.current.slope[k])
            self.current.merit -= fraction * promise / 2
            self.current.noise = self.trial.noise
        else:
            self.current, self.trial = self.trial, self.current

    cdef bint is_time_to_adjust(self, double gain) noexcept nogil:
        """Whether steps now gain little beside what better weights would."""
        return (not self.softening.is_exact()
                and self.current.mismatch > self.tolerance / tuning.MISMATCH_PARTS
                and gain <= tuning.ADJUSTING_GAIN * self.softening.unrest(self.current.risks))

    cdef void adjust_softening(self) noexcept nogil:
        self.softening.adjust(self.current.risks, self.current.mismatch)
        self.evaluate(&self.current)
        self.measure_curvature()
        self.keep(&self.current)
        self.merit_record = Record(INFINITY, 0)
