"""The fit: minimise the objective over the ball.

Any minorant `offset + slope·coef` bounds the optimum below by `offset - radius·max|slope|`,
which certifies the gap. Without a radius there is no such bound, and the Newton decrement
stands in for it.
"""
import numpy as np

cimport cython
from libc.math cimport INFINITY, NAN, isnan

cimport fairpool._core.tuning as tuning
from .ball cimport inner_radius, shrink_into_ball
from .descent cimport LOST, MOVED, Descent, Record, Verdict, stalled
from .kernels cimport is_quadratic
from .local_model cimport LocalModel
from .malfare cimport make_dual_feasible
from .quadratic cimport Goal
from .risks cimport RowReader
from .rows cimport MAX_TILES
from .status cimport Status
from .team cimport Team
from .vectors cimport copy, norm_max

DEFAULT_MAX_PASSES = tuning.MAX_FIT_PASSES


@cython.final
cdef class Minimum:
    """The best point found, and a lower bound on the optimum (an estimate, without a radius)."""

    def __cinit__(self, Objective objective):
        self.objective, self.arena = objective, Arena()
        self.point = objective.new_point(self.arena)
        self.multipliers = self.arena.doubles(objective.n_groups)

    @property
    def coef(self):
        return np.array(<double[:self.objective.n_features]>self.point.coef)

    @property
    def risks(self):
        return np.array(<double[:self.objective.n_groups]>self.point.risks)

    @property
    def value(self):
        return self.point.value


@cython.final
cdef class Minimiser:
    cdef Objective objective
    cdef Minimum best
    cdef Descent descent
    cdef LocalModel model
    cdef RowReader reader
    cdef Team team
    cdef double tolerance, threshold
    cdef Py_ssize_t max_passes
    cdef double *slope       # of the latest minorant
    cdef double attainable   # the tolerance, or more where rounding keeps the decrement above it
    cdef double estimate     # of the optimum, by the latest trustworthy Newton decrement
    cdef int thinning        # a Hessian reads one tile in this many
    cdef bint rough          # whether it believes its decrement, whatever the Hessian

    def __cinit__(self, Objective objective, double tolerance, double threshold,
                  Py_ssize_t max_passes, bint rough, Team team):
        cdef Py_ssize_t sample_size = (
            tuning.SAMPLE_ROWS + tuning.SAMPLE_ROWS_PER_FEATURE * objective.n_features
        )
        self.objective, self.team = objective, team
        self.tolerance = self.attainable = tolerance
        self.threshold, self.max_passes, self.rough = threshold, max_passes, rough
        self.best, self.descent = Minimum(objective), Descent(objective)
        self.model = LocalModel(objective, team)
        if objective.radius == INFINITY and not self.model.curved:
            self.descent.face = self.model.solver.face   # which is then of that Hessian, and whole
        self.reader = RowReader(objective, team, 1, True).prepare_hessians()
        self.slope = self.descent.arena.doubles(objective.n_features)
        self.thinning = max(1, min(<Py_ssize_t>MAX_TILES, objective.rows.n_rows // sample_size))
        if is_quadratic(objective.rows.loss) and (
            objective.rows.hessian_cost < tuning.EXACT_HESSIAN_PASSES * objective.rows.pass_cost
        ):
            self.thinning = 1

    cdef int run(self, const double *start, const double *hessian) except -1:
        with nogil:
            self.begin(start, hessian)
            self.best.status = self.search()
        return self.team.raise_if_interrupted()

    cdef void begin(self, const double *start, const double *hessian) noexcept nogil:
        cdef Py_ssize_t d = self.objective.n_features
        copy(self.descent.current.coef, start, d)
        shrink_into_ball(self.descent.current.coef, inner_radius(self.objective.radius, d), d)
        copy(self.descent.trial.coef, self.descent.current.coef, d)
        self.reset_multipliers()
        self.visit(&self.descent.current)
        self.descent.begin(Goal(NULL, -INFINITY, 0), max(
            self.tolerance / tuning.NEGLIGIBLE_TOLERANCE_PARTS, self.descent.current.value_noise
        ))
        if self.settled():
            return
        if hessian != NULL:
            copy(self.descent.hessian, hessian, d * d)
            self.reader.add_penalty_curvature(self.descent.curvature_weights(),
                                              self.descent.hessian)
            self.descent.adopt_hessian(self.descent.hessian_weights)
        self.steer(hessian == NULL)

    cdef Status search(self) noexcept nogil:
        cdef Record record = Record(INFINITY, 0)
        cdef Verdict verdict
        while not (self.settled() or self.team.interrupted()):
            if self.best.passes >= self.max_passes:
                return self.give_up(Status.OUT_OF_PASSES)
            if stalled(&record, self.gap(),
                       tuning.LEAST_GAIN_IN_NOISE * self.best.point.value_noise,
                       tuning.FIT_PATIENCE):
                return self.give_up(Status.STALLED)
            self.visit(&self.descent.trial)
            if self.settled():
                break
            verdict = self.descent.judge()
            if verdict == MOVED:
                self.steer(self.descent.hessian_age * self.objective.rows.pass_cost * self.thinning
                           >= self.objective.rows.hessian_cost)
            elif verdict == LOST or self.thinning > 1:
                self.thinning = 1
                self.steer(True)
        return Status.CONVERGED if self.reached(self.tolerance) else Status.STALLED

    cdef Status give_up(self, Status reason) noexcept nogil:
        self.best.lower_bound = max(self.best.lower_bound, self.estimate)
        return reason

    cdef void reset_multipliers(self) noexcept nogil:
        copy(self.descent.multipliers, self.objective.malfare.weights, self.objective.n_groups)
        make_dual_feasible(self.objective.malfare, self.descent.multipliers)

    cdef void visit(self, Point **point) noexcept nogil:
        """Evaluate a point and keep whatever it improves."""
        cdef double bound
        self.reader.evaluate(point, 1, True)
        self.best.passes += 1
        if self.best.passes == 1 or point[0].value <= self.best.point.value:
            self.objective.copy_point(self.best.point, point[0])
            copy(self.best.multipliers, self.descent.multipliers, self.objective.n_groups)
        if self.objective.radius < INFINITY:
            bound = self.objective.minorant(point[0], self.descent.multipliers, self.slope)
            bound -= self.objective.radius * norm_max(self.slope, self.objective.n_features)
            if bound > self.best.lower_bound:
                self.best.lower_bound = bound

    cdef void steer(self, bint fresh_hessian) noexcept nogil:
        """Propose the next point."""
        cdef double decrement
        cdef bint close
        if fresh_hessian:
            self.reader.hessian(self.descent.current.coef, self.descent.curvature_weights(),
                                self.thinning, self.descent.hessian)
            self.descent.adopt_hessian(self.descent.hessian_weights)
        self.descent.propose(self.model, 0, 0)
        if self.thinning > 1 and self.sample_is_suspect():
            self.thinning = 1
            self.reset_multipliers()
            self.steer(True)
            return
        if self.objective.radius < INFINITY:
            return
        # The Hessian is at least that of its sample, so thinning hides at most that factor.
        decrement = 2 * (1 if self.rough else self.thinning) * max(self.descent.predicted_gain, 0.0)
        close = decrement <= (
            self.attainable / tuning.DECREMENT_PARTS + self.descent.current.value_noise
        )
        if fresh_hessian or self.rough or is_quadratic(self.objective.rows.loss):
            self.estimate = max(0.0, self.descent.current.value - decrement)
            if close:
                self.best.lower_bound = self.estimate
                self.attainable = max(self.attainable, decrement)
        elif close:
            self.steer(True)

    cdef bint sample_is_suspect(self) noexcept nogil:
        """Whether it lacks a rare feature, or a combination: a long step that promises little."""
        cdef double magnitude, length = 0
        cdef Py_ssize_t k, d = self.objective.n_features
        for k in range(d):
            magnitude = self.objective.rows.magnitudes[k]
            if self.descent.hessian[k * (d + 1)] < tuning.SUSPECT_CURVATURE * magnitude * magnitude:
                return True
            length += (self.descent.step[k] * magnitude) ** 2
        return tuning.SUSPECT_GAIN * length > (
            self.descent.predicted_gain + self.descent.current.value_noise
        )

    cdef double gap(self) noexcept nogil:
        return self.best.point.value - self.best.lower_bound

    cdef bint reached(self, double tolerance) noexcept nogil:
        if isnan(self.threshold):
            return self.gap() <= tolerance
        if self.best.lower_bound > self.threshold:
            return True
        return self.gap() <= (self.threshold - self.best.point.value) / tuning.CENTRE_GAP_PARTS

    cdef bint settled(self) noexcept nogil:
        """Whether the aim is reached, or rounding allows no nearer approach."""
        return (self.gap() <= tuning.LEAST_GAP_IN_NOISE * self.best.point.value_noise
                or self.reached(self.attainable))


def minimise(Objective objective, const double[::1] start, double tolerance, n_threads,
             double threshold=NAN, Py_ssize_t max_passes=DEFAULT_MAX_PASSES):
    """Minimise to within `tolerance`, in at most `max_passes` passes over the rows.

    Given a `threshold`, stop instead at a point deep inside the set where the objective is at
    most that, or at a proof that the set is empty. The result's `status` says why it stopped.
    """
    cdef Minimiser minimiser = Minimiser(objective, tolerance, threshold, max_passes, False,
                                         Team(n_threads))
    minimiser.run(&start[0], NULL)
    return minimiser.best


def approach(Objective objective, const double[::1] start, double last_gain, n_threads,
             const double[:, ::1] hessian):
    """About the minimiser without a radius. A step that promises under `last_gain` ends it unseen.

    `hessian` is None, or one of the risks alone that stands in for the first.
    """
    # A decrement is twice the gain, and must fall to a part of the tolerance.
    cdef double tolerance = 2 * last_gain * tuning.DECREMENT_PARTS
    cdef Minimiser minimiser = Minimiser(objective, tolerance, NAN, tuning.MAX_FIT_PASSES, True,
                                         Team(n_threads))
    minimiser.run(&start[0], NULL if hessian is None else &hessian[0, 0])
    if minimiser.best.status != Status.CONVERGED:
        return minimiser.best.coef
    return np.array(<double[:objective.n_features]>minimiser.descent.trial.coef)
