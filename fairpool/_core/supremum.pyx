"""The supremum of `direction·coef` over a region, bracketed from both sides.

Upper: at any point the objective has a linear minorant, so the region lies in the ball cut by
one half-space, whose support is known. Lower: any point, pulled towards the centre as far as
convexity demands, is feasible. The search only chooses the points; it cannot spoil either bound.
"""
import numpy as np

cimport cython
from cython.parallel cimport prange
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, frexp, ldexp, pow

cimport fairpool._core.tuning as tuning
from .ball cimport cut_ball_support
from .descent cimport LOST, MOVED, Descent, Record, Verdict, stalled
from .objective cimport Objective, Point
from .quadratic cimport Goal
from .status cimport CONVERGED, OUT_OF_PASSES, STALLED
from .team cimport fetch, fetch_add, step_aside
from .vectors cimport add_scaled, copy, dot, norm_max, norm_one, rescale


@cython.final
cdef class Search:
    """One direction's state. It pauses whenever `descent.trial` needs a pass over the rows."""

    cdef Region region
    cdef Objective objective
    cdef Descent descent
    cdef LocalModel model
    cdef RowReader reader
    cdef Queue *queue       # NULL while idle
    cdef Py_ssize_t task    # the direction's place in the queue
    cdef Py_ssize_t passes  # points evaluated for it
    cdef Record record      # the best gap, and how long it has stood
    cdef bint rough         # whether single precision still serves
    cdef int exponent       # the direction is scaled by a power of two, which is exact
    cdef double *direction  # so scaled, as are the three heights below
    cdef double base        # direction·centre
    cdef double upper       # the best bound on the supremum
    cdef double lower       # direction·argmax
    cdef double *argmax     # the highest point proved to be in the region
    cdef double *scratch

    def __cinit__(self, Region region, LocalModel model, RowReader reader):
        self.region, self.objective = region, region.objective
        self.model, self.reader = model, reader
        self.descent = Descent(self.objective, region.group_hessians == NULL)
        self.direction = self.descent.arena.doubles(self.objective.n_features)
        self.scratch = self.descent.arena.doubles(self.objective.n_features)

    cdef void begin(self, Queue *queue, Py_ssize_t task) noexcept nogil:
        cdef Py_ssize_t k, d = self.objective.n_features
        self.queue, self.task, self.argmax = queue, task, queue.argmax + task * d
        frexp(norm_max(queue.directions + task * d, d), &self.exponent)
        for k in range(d):
            self.direction[k] = ldexp(queue.directions[task * d + k], -self.exponent)
        copy(self.argmax, self.region.centre.coef, d)
        self.lower = self.base = dot(self.direction, self.argmax, d)
        self.upper = self.objective.radius * norm_max(self.direction, d)
        self.passes, self.record = 0, Record(INFINITY, 0)
        self.rough = self.region.allows_rough_pass(self.region.centre)

        self.objective.copy_point(self.descent.current, self.region.centre)
        self.descent.begin(Goal(self.direction, self.region.threshold, 0),
                           tuning.NEGLIGIBLE_SLACK_SHARE * self.region.slack)
        copy(self.descent.spoiler_weights, self.region.latent_weights, self.objective.n_groups)
        copy(self.descent.hessian, self.region.hessian, d * d)
        self.descent.adopt_hessian(self.region.multipliers)
        if not self.finish_if_done():
            self.propose()

    cdef void propose(self) noexcept nogil:
        # By duality the multiplier is at most (supremum - base) / slack.
        self.descent.goal.min_tilt = self.region.slack / (self.upper - self.base) / 2
        self.descent.propose(self.model, self.base, self.region.slack)

    cdef bint needs_rows(self) noexcept nogil:
        """Go on for as long as the region can evaluate the trial points without a pass."""
        cdef double max_noise
        while self.queue != NULL and not self.reader.team.interrupted():
            max_noise = tuning.EXPANSION_NOISE_SHARE * self.queue.rtol * self.region.slack
            if not self.region.expand(self.descent.trial, max_noise, self.scratch):
                self.descent.trial.rough = self.rough and self.passes + 1 < self.queue.max_passes
                return True
            self.resume()
        return False

    cdef void resume(self) noexcept nogil:
        """Go on from a trial point that has just been evaluated."""
        cdef Verdict verdict
        self.passes += 1
        self.tighten(self.descent.trial)
        if self.finish_if_done():
            return
        verdict = self.descent.judge()
        if verdict == LOST or (verdict == MOVED and self.hessian_is_due()):
            if self.region.group_hessians != NULL:
                self.region.mix_hessians(self.descent.curvature_weights(), self.descent.hessian)
            else:
                self.reader.hessian(self.descent.current.coef, self.descent.curvature_weights(), 1,
                                    self.descent.hessian)
            self.descent.adopt_hessian(self.descent.hessian_weights)
        if verdict == LOST or verdict == MOVED:
            self.propose()

    cdef bint hessian_is_due(self) noexcept nogil:
        """Buy an exact Hessian once the passes made without one have cost as much."""
        if self.region.group_hessians != NULL:
            return True
        cdef double cost = self.objective.rows.hessian_cost / self.objective.rows.pass_cost
        if self.passes < tuning.SHORT_SEARCH_PASSES:
            return self.descent.hessian_age >= (
                tuning.ROUGH_PASSES_PER_PASS * cost + tuning.SHORT_SEARCH_HESSIAN_DELAY
            )
        return self.descent.hessian_age >= cost - tuning.LONG_SEARCH_HESSIAN_LEAD

    cdef void tighten(self, const Point *point) noexcept nogil:
        cdef Py_ssize_t d = self.objective.n_features
        cdef double offset = self.objective.minorant(point, self.descent.multipliers, self.scratch)
        cdef double bound = cut_ball_support(
            self.direction, self.scratch, self.region.threshold - offset, self.objective.radius, d
        )
        cdef double share = self.region.feasible_share(point)
        cdef double rise = share * (dot(self.direction, point.coef, d) - self.base)
        if point.rough:
            self.rough = (
                not self.nearly_done(bound - self.base - rise, rise)
                and self.passes < tuning.MAX_ROUGH_PASSES and self.region.allows_rough_pass(point)
            )
            return
        if bound < self.upper and point.value < INFINITY:
            self.upper = bound
        if self.base + rise > self.lower:
            copy(self.argmax, self.region.centre.coef, d)
            rescale(self.argmax, 1 - share, d)
            add_scaled(self.argmax, share, point.coef, d)
            self.lower = dot(self.direction, self.argmax, d)

    cdef bint nearly_done(self, double gap, double rise) noexcept nogil:
        """Whether the next point is likely the last, if the gap goes on shrinking as it has."""
        if not (gap > 0 and rise > 0):
            return gap <= 0
        return pow(gap / rise, 1 + 1.0 / self.passes) <= (
            tuning.EXACT_WITHIN_TOLERANCES * max(self.queue.rtol, tuning.FINEST_ROUGH_RTOL)
        )

    cdef bint finish_if_done(self) noexcept nogil:
        cdef Py_ssize_t d = self.objective.n_features
        cdef double gap = self.upper - self.lower
        cdef Queue *queue = self.queue
        # The rise from the centre is at most the width; the rest is the rounding of a value.
        if gap <= queue.rtol * (self.lower - self.base) + (
            2 * (d + 64) * DBL_EPSILON * norm_one(self.argmax, d)
        ):
            queue.status[self.task] = CONVERGED
        elif self.passes >= queue.max_passes:
            queue.status[self.task] = OUT_OF_PASSES
        elif stalled(&self.record, gap, min(gap, self.lower - self.base) / tuning.LEAST_GAIN_PARTS,
                     tuning.SUPREMUM_PATIENCE):
            queue.status[self.task] = STALLED
        else:
            return False
        queue.upper[self.task] = ldexp(max(self.upper, self.lower), self.exponent)
        queue.lower[self.task] = ldexp(self.lower, self.exponent)
        queue.passes[self.task] = self.passes
        self.queue = NULL
        fetch_add(&self.reader.team.finished, 1)
        return True


@cython.final
cdef class Worker:
    """One thread's workspace: a few searches that share each pass over the rows."""

    def __cinit__(self, Region region, Py_ssize_t n_tasks, Team team):
        cdef Py_ssize_t lane, d = region.objective.n_features, g = region.objective.n_groups
        self.region, self.team = region, team
        self.n_lanes = max(1, min(n_tasks, <Py_ssize_t>MAX_LANES,
                                  tuning.LANE_DOUBLES // (d * (d + 2 * g))))
        if region.group_hessians != NULL:
            self.n_lanes = 1
        self.reader = RowReader(region.objective, team, min(self.n_lanes, <int>MAX_BATCH), False)
        self.model = LocalModel(region.objective, team)
        self.searches = [Search(region, self.model, self.reader) for _ in range(self.n_lanes)]
        for lane in range(self.n_lanes):
            self.lanes[lane] = <void *>self.searches[lane]

    cdef void drain(self, Queue *queue) noexcept nogil:
        """Take directions from the queue until none is left."""
        cdef void *waiting[2][MAX_LANES]  # for an exact pass, and for a rough one
        cdef int counts[2]
        cdef int lane, rough
        while not self.team.interrupted():
            counts[0] = counts[1] = 0
            for lane in range(self.n_lanes):
                if fill_lane(<Search>self.lanes[lane], queue):
                    rough = (<Search>self.lanes[lane]).descent.trial.rough
                    waiting[rough][counts[rough]] = self.lanes[lane]
                    counts[rough] += 1
            # Near the end rough passes go first, so that the exact ones can be shared.
            rough = counts[1] > 0 and counts[0] < MAX_BATCH
            if counts[rough] == 0:
                return
            self.advance(waiting[rough], min(counts[rough], <int>MAX_BATCH))

    cdef void advance(self, void **searches, int count) noexcept nogil:
        """Evaluate their trial points in one pass."""
        cdef Point *points[MAX_BATCH]
        cdef int k
        for k in range(count):
            points[k] = (<Search>searches[k]).descent.trial
        self.reader.evaluate(points, count, True)
        for k in range(count):
            (<Search>searches[k]).resume()


cdef bint fill_lane(Search search, Queue *queue) noexcept nogil:
    """Give the lane directions until one needs the rows; False when the queue runs out."""
    cdef Py_ssize_t task
    while not search.needs_rows():
        task = fetch_add(&queue.taken, 1)
        if task >= queue.size or search.reader.team.interrupted():
            return False
        search.begin(queue, task)
    return True


def maximise(Region region, const double[:, ::1] directions, double rtol, Py_ssize_t max_passes,
             n_threads, on_progress=None):
    """Return `upper, lower, argmax, status, passes` for one direction or more."""
    cdef Py_ssize_t n = directions.shape[0], d = directions.shape[1]
    cdef Team team = Team(n_threads, on_progress)
    cdef double cost = n * (tuning.SEARCH_COST + region.objective.rows.pass_cost)
    cdef int index, threads = min(n, team.most_for(cost))
    cdef double[::1] upper = np.empty(n), lower = np.empty(n)
    cdef double[:, ::1] argmax = np.empty((n, d))
    cdef int[::1] status = np.empty(n, dtype=np.intc), passes = np.empty(n, dtype=np.intc)
    cdef Queue queue = Queue(n, 0, &directions[0, 0], rtol, max_passes,
                             &upper[0], &lower[0], &argmax[0, 0], &status[0], &passes[0])
    workers = [Worker(region, n // threads, team) for _ in range(threads)]
    cdef void **pointers = <void **>(<Worker>workers[0]).model.arena.take(threads, sizeof(void *))
    for index in range(threads):
        pointers[index] = <void *>workers[index]
    for index in prange(threads, nogil=True, num_threads=threads, schedule="static", chunksize=1):
        (<Worker>pointers[index]).drain(&queue)
        # Only the calling thread can see Ctrl-C, so it keeps watch until the others finish.
        while index == 0 and fetch(&team.finished) < n and not team.interrupted():
            step_aside()
    team.raise_if_interrupted()
    return tuple(map(np.asarray, (upper, lower, argmax, status, passes)))
