"""The fit at any width: a limited-memory quasi-Newton search over a stream of rows.

As in `minimum`, the gap rests on a linear minorant of the malfare, and never on the search.
"""
import numpy as np

cimport cython
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs

from . cimport tuning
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

DEFAULT_MAX_PASSES = tuning.MAX_WIDE_PASSES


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
cdef class WideMinimum:
    """The best point found, and a lower bound on the optimum."""

    cdef readonly object coef, risks
    cdef readonly double penalty, value, lower_bound
    cdef readonly Py_ssize_t passes
    cdef readonly Status status


@cython.final
cdef class Search:
    cdef Stream stream
    cdef Softening softening
    cdef Penalty penalty
    cdef Team team
    cdef Sweeper sweeper
    cdef Secants secants
    cdef Stepper stepper
    cdef Arena arena
    cdef double flattest
    cdef bint is_parabola     # whether the merit is one along a step
    cdef Iterate current, trial
    cdef double *step         # from the first to the second
    cdef double *change       # of the gradient, over that step
    cdef Py_ssize_t moves, next_measurement
    cdef Record gap_record, merit_record
    cdef WideMinimum best
    cdef double[::1] best_coef, best_risks

    def __cinit__(self, Stream stream, Softening softening, Penalty penalty, double flattest,
                  Team team):
        cdef Py_ssize_t d = stream.n_features
        self.stream, self.softening, self.penalty = stream, softening, penalty
        self.flattest, self.team, self.arena = flattest, team, Arena()
        self.sweeper, self.secants = Sweeper(stream, team), Secants(stream)
        self.stepper = Stepper(penalty, self.secants)
        self.is_parabola = is_quadratic(stream.loss) and softening.is_linear()
        self.current, self.trial = self.new_iterate(), self.new_iterate()
        self.step, self.change = self.arena.doubles(d), self.arena.doubles(d)
        self.gap_record = self.merit_record = Record(INFINITY, 0)
        self.best = WideMinimum()
        self.best.value = INFINITY
        self.best_coef = self.best.coef = np.zeros(d)
        self.best_risks = self.best.risks = np.zeros(stream.n_groups)

    cdef Iterate new_iterate(self) except *:
        cdef Py_ssize_t d = self.stream.n_features, g = self.stream.n_groups
        return Iterate(self.arena.doubles(d), self.arena.doubles(g), self.arena.doubles(g),
                       self.arena.doubles(d), 0, 0, 0, 0)

    cdef Status run(self, const double *start, double tolerance,
                    Py_ssize_t max_passes) noexcept nogil:
        cdef double gain
        copy(self.current.coef, start, self.stream.n_features)
        shrink_into_ball(self.current.coef,
                         inner_radius(self.penalty.radius, self.stream.n_features),
                         self.stream.n_features)
        self.evaluate(&self.current)
        self.measure_curvature()
        self.keep(&self.current)
        while self.gap() > tolerance and not self.team.interrupted():
            if self.best.passes >= max_passes:
                return Status.OUT_OF_PASSES
            if self.has_stalled():
                return Status.STALLED
            gain = self.advance()
            if self.is_time_to_adjust(gain, tolerance):
                self.softening.adjust(self.current.risks, self.current.mismatch)
                self.evaluate(&self.current)
                self.measure_curvature()
                self.keep(&self.current)
                self.merit_record = Record(INFINITY, 0)
            elif self.moves == self.next_measurement and not self.is_parabola:
                self.measure_curvature()
        return Status.CONVERGED

    cdef double gap(self) noexcept nogil:
        return self.best.value - self.best.lower_bound

    cdef bint has_stalled(self) noexcept nogil:
        """Early on, only the merit may fall. Late, rounding hides that, but not the gap's fall."""
        cdef double noise = self.current.noise
        return (stalled(&self.gap_record, self.gap(), noise)
                & stalled(&self.merit_record, self.current.merit, noise))

    cdef void evaluate(self, Iterate *point) noexcept nogil:
        """Complete a point from its coefficients."""
        if self.softening.is_linear():  # the multipliers are known, so one reading is enough
            self.softening.find_multipliers(point.risks, point.multipliers)
            self.sweeper.find_risks(point.coef, point.multipliers, point.risks, point.slope)
        else:
            self.sweeper.find_risks(point.coef, NULL, point.risks, NULL)
            self.softening.find_multipliers(point.risks, point.multipliers)
            self.sweeper.find_slope(point.multipliers, point.slope)
        self.best.passes += 1
        point.penalty = self.penalty.value(point.coef)
        point.merit = self.softening.value(point.risks) + point.penalty
        point.noise = self.value_noise(point)

    cdef double value_noise(self, const Iterate *point) noexcept nogil:
        cdef double risk = norm_max(point.risks, self.stream.n_groups), reach = 0
        cdef double loss_slope = slope_bound(self.stream.loss, risk)
        cdef Py_ssize_t k
        for k in range(self.stream.n_features):
            reach += fabs(point.coef[k]) * self.stream.magnitudes[k]
        return (16 * DBL_EPSILON + self.sweeper.rounding()) * (risk + point.penalty) + (
            DBL_EPSILON * loss_slope * (reach + loss_slope)
        )

    cdef void keep(self, Iterate *point) noexcept nogil:
        """Keep whatever an evaluated point improves."""
        cdef Py_ssize_t d = self.stream.n_features, g = self.stream.n_groups
        cdef double malfare = power_mean(self.softening.malfare, point.risks)
        cdef double factor = self.softening.feasible_factor(point.multipliers)
        cdef double level = factor * dot(point.multipliers, point.risks, g)
        cdef double bound = level - 2 * point.noise + self.penalty.least_with(
            point.coef, point.slope, factor, self.secants.diagonal, self.flattest,
            factor * self.stepper.price,
        )
        if self.flattest == 0:
            bound -= (self.penalty.radius * self.sweeper.rounding()
                      * slope_bound(self.stream.loss, norm_max(point.risks, g))
                      * norm_max(&self.stream.magnitudes[0], d))
        point.mismatch = malfare - level + fabs(1 - factor) * point.penalty
        if bound > self.best.lower_bound:
            self.best.lower_bound = bound
        if malfare + point.penalty <= self.best.value:
            self.best.value, self.best.penalty = malfare + point.penalty, point.penalty
            copy(&self.best_coef[0], point.coef, d)
            copy(&self.best_risks[0], point.risks, g)

    cdef void measure_curvature(self) noexcept nogil:
        """At the point last evaluated, which must be the current one."""
        self.sweeper.find_moments(self.current.multipliers, &self.secants.moments)
        self.secants.adopt_moments(&self.penalty.ridge[0])
        self.next_measurement = self.moves + min(1 + self.moves, tuning.MOVES_PER_MEASUREMENT)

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

    cdef bint is_time_to_adjust(self, double gain, double tolerance) noexcept nogil:
        """Whether steps now gain little beside what better weights would."""
        cdef double mismatch = self.current.mismatch
        if self.softening.is_exact() or not mismatch > tolerance / 4:
            return False
        return gain * self.current.merit < (
            tuning.ADJUSTING_GAIN * self.softening.soft.p * mismatch * mismatch
        )


def minimise_wide(Stream stream, Softening softening, Penalty penalty, const double[::1] start,
                  double tolerance, double flattest, n_threads,
                  Py_ssize_t max_passes=DEFAULT_MAX_PASSES):
    """Minimise the malfare plus the penalty to within `tolerance`, in about `max_passes` at most.

    The lower bound is proved if `flattest` is 0, which needs a ball. Otherwise it assumes that no
    direction has less curvature than that share of what the Hessian's diagonal gives it.
    """
    cdef Team team = Team(n_threads)
    cdef Search search = Search(stream, softening, penalty, flattest, team)
    with nogil:
        search.best.status = search.run(&start[0], tolerance, max_passes)
    team.raise_if_interrupted()
    return search.best
