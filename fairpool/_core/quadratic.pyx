"""An active-set solver for the quadratic model of the objective.

With `step = coef - origin`, the model is

    m(coef) = max over planes of (level + slope·step)  +  step·hessian·step / 2.

The solver minimises `m(coef) - tilt · direction·coef` over the l1 ball. The tilt is one over
the Lagrange multiplier of `m(coef) <= threshold`. On a fixed working set it is a square root
away, so the search for it happens within each step.
"""
cimport cython
from libc.math cimport INFINITY, copysign, fabs, sqrt

cimport fairpool._core.tuning as tuning
from .ball cimport inner_radius, project_to_boundary, shrink_into_ball, step_to_boundary
from .vectors cimport (
    add_scaled, clear, copy, dot, index_of_max, index_of_max_abs, norm_one, rescale
)

cdef enum:  # the vectors that the face tracks; the working planes follow
    PULL
    DIRECTION
    SIGNS
    FIRST_PLANE


@cython.final
cdef class QuadraticSolver:
    """The working set holds the planes tied at the top and, on the ball's boundary, one face."""

    def __cinit__(self, Objective objective, Py_ssize_t max_planes, Team team):
        cdef Py_ssize_t d = objective.n_features
        cdef Py_ssize_t room = min(max_planes, d + tuning.SPARE_WORKING_PLANES)
        cdef Arena arena = Arena()
        self.n_features, self.max_working, self.team, self.arena = d, room, team, arena
        self.radius = inner_radius(objective.radius, d)
        self.face = Face(d, FIRST_PLANE + room, team)
        self.face.kernels = objective.rows.kernels
        self.slopes = arena.doubles(max_planes * d)
        self.levels, self.rates = arena.doubles(max_planes), arena.doubles(max_planes)
        self.working, self.plane_weights = arena.indices(room), arena.doubles(room)
        self.basis, self.triangle = arena.doubles(room * d), arena.doubles(room * room)
        self.loads, self.climb_loads = arena.doubles(room), arena.doubles(room)
        self.sweep_loads, self.landing_levels = arena.doubles(room), arena.doubles(max_planes)
        self.landing, self.softness = arena.doubles(d), arena.doubles(d)
        self.coef, self.step, self.signs = arena.doubles(d), arena.doubles(d), arena.doubles(d)
        self.pull, self.residual = arena.doubles(d), arena.doubles(d)
        self.move, self.whitened_move = arena.doubles(d), arena.doubles(d)
        self.climb, self.no_direction = arena.doubles(d), arena.doubles(d)

    cdef void start(self, const double *hessian, const double *origin, Goal goal,
                    double noise) noexcept nogil:
        """Begin at `origin`, where `levels` holds the planes' values to within `noise`."""
        cdef Py_ssize_t k, d = self.n_features
        if goal.direction == NULL:
            goal.direction = self.no_direction
        self.origin, self.goal, self.noise, self.quadratic = origin, goal, noise, 0
        copy(self.coef, origin, d)
        clear(self.pull, d)
        k = index_of_max_abs(goal.direction, d)
        self.direction_scale = fabs(goal.direction[k]) / sqrt(hessian[k * (d + 1)])
        self.choose_face(hessian)

    cdef void choose_face(self, const double *hessian) noexcept nogil:
        """Begin a working set at `coef`."""
        cdef Py_ssize_t k, d = self.n_features
        for k in range(d):
            self.signs[k] = copysign(1, self.coef[k])
        self.on_boundary = norm_one(self.coef, d) >= self.radius * (1 - tuning.TIED)
        self.face.reset(hessian, self.coef, self.radius == INFINITY)
        self.face.track(PULL, self.pull)
        self.face.track(DIRECTION, self.goal.direction)
        self.face.track(SIGNS, self.signs if self.on_boundary else self.no_direction)
        self.work_on_top_plane()

    cdef void add_plane(self) noexcept nogil:
        """Take in the next row of `slopes`, whose entry of `levels` is its value at `coef`."""
        self.n_planes += 1
        self.work_on_top_plane()

    cdef void work_on_top_plane(self) noexcept nogil:
        self.n_working = self.n_orthogonal = 0
        self.face.n_vectors = FIRST_PLANE
        self.hold(PLANE, index_of_max(self.levels, self.n_planes))

    cdef double value(self) noexcept nogil:
        return self.levels[self.working[0]] + self.quadratic

    cdef void solve(self) noexcept nogil:
        """Every iterate lies in the ball, so stopping early only makes a poorer step."""
        cdef Py_ssize_t iteration, which, fruitless = 0
        cdef double fraction, gain = 0
        cdef Obstacle obstacle
        cdef Py_ssize_t budget = tuning.BASE_ITERATIONS + (
            tuning.ITERATIONS_PER_CONSTRAINT * (self.n_features + self.max_working)
        )
        self.jumps, self.walk, self.due_walk = 0, 0, 1
        for iteration in range(budget):
            if (iteration + 1) % tuning.ITERATIONS_PER_POLL == 0 and self.interrupted():
                break
            self.aim()
            obstacle = self.first_obstacle(&fraction, &which)
            if (obstacle == BOUNDARY or obstacle == SIGN_CHANGE) and self.jump_if_due():
                continue
            gain += self.advance(fraction)
            if obstacle == PLANE and self.n_working == self.max_working:
                break
            if obstacle != NOTHING:
                self.hold(obstacle, which)
                continue
            # Rounding can make a constraint leave and return for ever, with nothing gained.
            fruitless += 1
            if gain > tuning.FRUITLESS_GAIN * self.squared_gradient:
                fruitless = 0
            gain = 0
            if fruitless > tuning.SPARE_FRUITLESS_ROUNDS + self.n_planes:
                break
            if not (self.release_constraint() or self.free_coordinates()):
                break
        shrink_into_ball(self.coef, self.radius, self.n_features)
        self.find_step(self.coef)

    cdef bint interrupted(self) noexcept nogil:
        return self.face.size > tuning.SMALL_FACE and self.team.interrupted()

    cdef void project(self, double *vector, Py_ssize_t count, double *loads) noexcept nogil:
        """Take the first `count` basis vectors out of `vector`; `loads` says how much of each."""
        cdef Py_ssize_t d = self.n_features, k = self.face.size
        clear(loads, count)
        for _ in range(2 if count else 0):  # the second sweep removes the rounding of the first
            self.face.kernels.dot_rows(self.sweep_loads, vector, self.basis, d, count, k)
            self.face.kernels.combine(vector, -1, self.sweep_loads, self.basis, d, count, k)
            add_scaled(loads, 1, self.sweep_loads, count)

    cdef void orthogonalise(self) noexcept nogil:
        """Extend the basis of the constraints: the ball's face, then each plane's tie."""
        cdef Py_ssize_t i, k = self.face.size
        cdef double *vector
        cdef double *row
        cdef double before, after
        for i in range(self.n_orthogonal, self.n_working):
            vector, row = self.basis + i * self.n_features, self.triangle + i * self.max_working
            if i > 0:
                copy(vector, self.face.whitened[FIRST_PLANE + i], k)
                add_scaled(vector, -1, self.face.whitened[FIRST_PLANE], k)
            elif self.on_boundary:
                copy(vector, self.face.whitened[SIGNS], k)
            else:
                clear(vector, k)
            before = sqrt(dot(vector, vector, k))
            self.project(vector, i, row)
            after = sqrt(dot(vector, vector, k))
            # An infinite pivot leaves a dependent constraint no basis vector and no multiplier.
            row[i] = after if after > tuning.DEPENDENT * before else INFINITY
            rescale(vector, 1 / row[i], k)
        self.n_orthogonal = self.n_working

    cdef void aim(self) noexcept nogil:
        """Find the tilt, the move to the optimum of the working set, and its multipliers."""
        cdef Py_ssize_t i, k = self.face.size
        cdef double *descent = self.whitened_move
        cdef double spare, scale
        self.orthogonalise()
        for i in range(k):
            descent[i] = -self.face.whitened[PULL][i] - self.face.whitened[FIRST_PLANE][i]
        self.squared_gradient = dot(descent, descent, k)
        self.project(descent, self.n_working, self.loads)
        self.tilt = 0
        if self.direction_scale > 0:
            copy(self.climb, self.face.whitened[DIRECTION], k)
            scale = max(self.direction_scale, sqrt(dot(self.climb, self.climb, k)))
            self.project(self.climb, self.n_working, self.climb_loads)
            scale = max(tuning.LEAST_CLIMB * scale, sqrt(dot(self.climb, self.climb, k)))
            spare = self.goal.threshold - self.value() + dot(descent, descent, k) / 2
            self.tilt = max(self.goal.min_tilt, sqrt(2 * max(spare, 0.0)) / scale)
            add_scaled(descent, self.tilt, self.climb, k)
            add_scaled(self.loads, self.tilt, self.climb_loads, self.n_working)
        self.face.unwhiten(self.whitened_move, self.move)
        self.find_multipliers()

    cdef void find_multipliers(self) noexcept nogil:
        cdef Py_ssize_t i
        cdef double multiplier
        self.plane_weights[0] = 1
        for i in range(self.n_working - 1, -1, -1):
            multiplier = self.loads[i] / self.triangle[i * (self.max_working + 1)]
            add_scaled(self.loads, -multiplier, self.triangle + i * self.max_working, i)
            if i == 0:
                self.ball_multiplier = multiplier
            else:
                self.plane_weights[i] = multiplier
                self.plane_weights[0] -= multiplier

    cdef Obstacle first_obstacle(self, double *fraction, Py_ssize_t *which) noexcept nogil:
        """What the move meets first, and after what fraction of it."""
        cdef Py_ssize_t i, j, d = self.n_features, top = self.working[0]
        cdef Obstacle obstacle = NOTHING
        cdef double distance, closing
        fraction[0] = 1
        if self.on_boundary:
            for i in range(self.face.size):
                j = self.face.members[i]
                if fabs(self.coef[j]) < -fraction[0] * self.signs[j] * self.move[j]:
                    fraction[0] = fabs(self.coef[j] / self.move[j])
                    obstacle, which[0] = SIGN_CHANGE, i
        elif self.radius < INFINITY:
            fraction[0] = step_to_boundary(self.coef, self.move, self.radius, d)
            if fraction[0] < 1:
                obstacle = BOUNDARY
        self.face.kernels.dot_rows(self.rates, self.move, self.slopes, d, self.n_planes, d)
        for i in range(1, self.n_working):  # tied planes stay tied, whatever the rounding
            self.rates[self.working[i]] = self.rates[top]
        for i in range(self.n_planes):
            distance = max(self.levels[top] - self.levels[i], 0.0)
            closing = self.rates[i] - self.rates[top]
            if fraction[0] * closing > distance + self.noise + tuning.TIED * fabs(self.rates[top]):
                obstacle, which[0], fraction[0] = PLANE, i, distance / closing
        return obstacle

    cdef bint jump_if_due(self) noexcept nogil:
        """Each refusal in a row lengthens the walk before the next attempt."""
        self.walk += 1
        if self.jumps == tuning.MAX_JUMPS or self.walk < self.due_walk:
            return False
        cdef bint jumped = self.jump()
        self.jumps += jumped
        self.due_walk = 1 if jumped else tuning.WALK_GROWTH * self.due_walk
        self.walk = 0
        return jumped

    cdef bint jump(self) noexcept nogil:
        """Take the whole move and project it back to the ball, if that zeroes many coordinates.

        Walking there would drop them one at a time. The landing is a guess, which the iterations
        after it correct.
        """
        cdef Py_ssize_t j, d = self.n_features, dropped = self.face.size
        cdef double least = tuning.LEAST_JUMP + tuning.LEAST_JUMP_SHARE * self.face.size
        if self.n_working > 1 or self.face.size <= least:
            return False
        for j in range(d):
            self.softness[j] = 1 / self.face.hessian[j * (d + 1)]
            self.landing[j] = self.coef[j] + self.move[j]
            if self.on_boundary and self.signs[j] * self.landing[j] < 0:
                self.landing[j] = 0
        project_to_boundary(self.landing, self.softness, self.radius, d)
        for j in range(d):
            dropped -= self.landing[j] != 0
        cdef double norm = norm_one(self.landing, d)
        if dropped < least or not 0 < norm < INFINITY:
            return False

        rescale(self.landing, self.radius / norm, d)  # a long move leaves much rounding
        if not self.gains_by_landing():
            return False
        copy(self.coef, self.landing, d)
        copy(self.levels, self.landing_levels, self.n_planes)
        self.quadratic = self.landing_quadratic
        self.choose_face(self.face.hessian)
        return True

    cdef bint gains_by_landing(self) noexcept nogil:
        cdef Py_ssize_t j, d = self.n_features
        for j in range(d):
            self.step[j] = self.landing[j] - self.coef[j]
        cdef double climb = self.tilt * dot(self.goal.direction, self.step, d)
        self.face.kernels.dot_rows(self.landing_levels, self.step, self.slopes, d, self.n_planes, d)
        add_scaled(self.landing_levels, 1, self.levels, self.n_planes)
        self.find_pull(self.landing)
        self.landing_quadratic = dot(self.step, self.pull, d) / 2
        cdef double level = self.landing_levels[index_of_max(self.landing_levels, self.n_planes)]
        return level + self.landing_quadratic - climb < self.value()

    cdef double advance(self, double fraction) noexcept nogil:
        """Take a fraction of the move; return what that gains."""
        cdef Py_ssize_t k = self.face.size
        cdef double *pull = self.face.whitened[PULL]
        cdef double square = dot(self.whitened_move, self.whitened_move, k)
        self.quadratic += fraction * (dot(pull, self.whitened_move, k) + fraction * square / 2)
        add_scaled(pull, fraction, self.whitened_move, k)
        add_scaled(self.coef, fraction, self.move, self.n_features)
        add_scaled(self.levels, fraction, self.rates, self.n_planes)
        return fraction * square

    cdef void hold(self, Obstacle obstacle, Py_ssize_t which) noexcept nogil:
        """Put an obstacle into the working set."""
        cdef Py_ssize_t j
        if obstacle == PLANE:
            self.face.track(FIRST_PLANE + self.n_working, self.slopes + which * self.n_features)
            self.working[self.n_working] = which
            self.plane_weights[self.n_working] = self.n_working == 0
            self.n_working += 1
            return
        self.n_orthogonal = 0
        if obstacle == SIGN_CHANGE:
            self.coef[self.face.members[which]] = 0
            self.face.remove(which)
        else:
            for j in range(self.n_features):
                self.signs[j] = copysign(1, self.coef[j] if self.coef[j] != 0 else self.move[j])
            self.on_boundary = True
            self.face.track(SIGNS, self.signs)

    cdef bint release_constraint(self) noexcept nogil:
        """Drop a constraint whose multiplier is negative, if there is one."""
        cdef Py_ssize_t i, weakest = 0
        if self.on_boundary and self.ball_multiplier < 0:
            self.on_boundary = False
            self.n_orthogonal = 0
            return True
        for i in range(self.n_working):
            if self.plane_weights[i] < self.plane_weights[weakest]:
                weakest = i
        if not self.plane_weights[weakest] < -tuning.TIED:
            return False
        self.face.untrack(FIRST_PLANE + weakest)
        self.n_working -= 1
        self.n_orthogonal = weakest
        for i in range(weakest, self.n_working):
            self.working[i], self.plane_weights[i] = self.working[i + 1], self.plane_weights[i + 1]
        return True

    cdef bint free_coordinates(self) noexcept nogil:
        """Add to the face the zero coordinates that most want to move, if any do."""
        cdef Py_ssize_t i, j, d = self.n_features
        cdef double price = self.ball_multiplier, largest = 0, cutoff
        if self.face.size == d:
            return False
        self.find_pull(self.coef)
        for j in range(d):
            self.residual[j] = self.tilt * self.goal.direction[j] - self.pull[j]
        for i in range(self.n_working):
            add_scaled(self.residual, -self.plane_weights[i], self.slopes + self.working[i] * d, d)
        for j in range(d):
            if not self.face.is_member[j]:
                largest = max(largest, fabs(self.residual[j]))
        if not largest > price * (1 + tuning.TIED):
            return False
        cutoff = price + (largest - price) * (
            tuning.FREEING_SHARE_ON_BOUNDARY if self.on_boundary else tuning.FREEING_SHARE_INSIDE
        )
        self.free_above(cutoff)
        return True

    cdef void free_above(self, double cutoff) noexcept nogil:
        cdef Py_ssize_t j, count = 0
        for j in range(self.n_features):
            count += not self.face.is_member[j] and fabs(self.residual[j]) >= cutoff
        cdef bint afresh = count > tuning.LEAST_JUMP + tuning.REFACTORISING_SHARE * self.face.size
        for j in range(self.n_features):
            if not self.face.is_member[j] and fabs(self.residual[j]) >= cutoff:
                self.signs[j] = copysign(1, self.residual[j])
                if afresh:
                    self.face.enrol(j)
                elif not self.interrupted():
                    self.face.add(j)
        if afresh:
            self.face.refactorise()
        self.n_orthogonal = 0

    cdef void find_pull(self, const double *coef) noexcept nogil:
        cdef Py_ssize_t j, first = 0, d = self.n_features
        self.find_step(coef)
        clear(self.pull, d)
        for j in range(d + 1):  # by stretches of non-zero entries: most steps are sparse
            if j == d or self.step[j] == 0:
                if first < j:
                    self.face.kernels.combine(self.pull, 1, self.step + first,
                                              self.face.hessian + first * d, d, j - first, d)
                first = j + 1

    cdef void find_step(self, const double *coef) noexcept nogil:
        cdef Py_ssize_t j
        for j in range(self.n_features):
            self.step[j] = coef[j] - self.origin[j]
