"""Passes over the rows: each group's risk, its gradient, and a weighted Hessian."""
import numpy as np

cimport cython
from cython.parallel cimport prange, threadid

cimport fairpool._core.tuning as tuning
from .kernels cimport MAX_BATCH, SCRATCH_PER_COLUMN, TILE_ROWS, Span
from .rows cimport Chunk
from .vectors cimport add_scaled, clear, copy, dot, mirror, norm_one


@cython.final
cdef class RowReader:
    """One caller's workspace for passes of up to `batch` points.

    A `shared` reader splits each pass among the team; the others stay on their own thread.
    """

    def __cinit__(self, Objective objective, Team team, int batch, bint shared):
        cdef Rows rows = objective.rows
        cdef Py_ssize_t d = rows.n_features
        self.objective, self.rows, self.team, self.arena = objective, rows, team, Arena()
        cdef int most_threads = 1
        self.is_shared, self.n_parts, self.wave = shared, 1, 1
        if shared:
            most_threads = team.most_for(max(batch * rows.pass_cost, rows.hessian_cost))
            self.wave = min(rows.n_chunks, tuning.MAX_WAVE)
            # The parts depend on the data alone.
            self.n_parts = 2
            while self.n_parts < min(tuning.MAX_HESSIAN_PARTS,
                                     rows.n_rows // (tuning.PART_ROWS_PER_FEATURE * d)):
                self.n_parts *= 2
            self.n_parts = min(self.n_parts, rows.n_chunks)
        self.scratch = self.arena.doubles(most_threads * d * SCRATCH_PER_COLUMN)
        self.chunk_sums = self.arena.doubles(self.wave * batch * (d + 1))

    def prepare_hessians(self):
        """Allocate what `hessian` needs beyond its output."""
        cdef Py_ssize_t d = self.rows.n_features
        self.hessian_parts = self.arena.doubles((self.n_parts - 1) * d * d)
        return self

    cdef void evaluate(self, Point **points, int count, bint with_gradient) noexcept nogil:
        """Complete each point from its coefficients. All are rough, or none is."""
        cdef const double *coefs[MAX_BATCH]
        cdef const double *sums
        cdef Py_ssize_t d = self.rows.n_features, g = self.rows.n_groups
        cdef Py_ssize_t b, index, group, first = 0, last
        cdef double cost = count * self.rows.pass_cost
        cdef int part, threads = self.team.size_for(cost) if self.is_shared else 1
        cdef double share, started
        cdef bint rough = points[0].rough
        for b in range(count):
            coefs[b] = points[b].coef
            clear(points[b].risks, g)
            clear(points[b].gradients, g * d if with_gradient else 0)
        while first < self.rows.n_chunks:
            if first % tuning.CHUNKS_PER_POLL == 0 and self.team.interrupted():
                break
            last = min(first + self.wave, self.rows.n_chunks)
            if threads > 1:
                started = self.team.clock()
                for part in prange(threads, num_threads=threads, schedule="static"):
                    for index in range(self.rows.part_start(first, last, part, threads),
                                       self.rows.part_start(first, last, part + 1, threads)):
                        self.sum_chunk(index, coefs, count, rough, with_gradient, part)
                self.team.review(started, cost, threads)
            else:
                for index in range(first, last):
                    self.sum_chunk(index, coefs, count, rough, with_gradient, 0)
            for index in range(first, last):
                group = self.rows.chunks[index].group
                share = 1.0 / self.rows.sizes[group]
                for b in range(count):
                    sums = self.chunk_sums + ((index - first) * count + b) * (d + 1)
                    points[b].risks[group] += share * sums[d]
                    if with_gradient:
                        add_scaled(points[b].gradients + group * d, share, sums, d)
            first = last
        for b in range(count):
            if self.objective.penalty != NULL:
                self.add_penalty(points[b])
            self.objective.finish(points[b])

    cdef void sum_chunk(self, Py_ssize_t index, const double **coefs, int count, bint rough,
                        bint with_gradient, int thread) noexcept nogil:
        cdef Py_ssize_t d = self.rows.n_features
        cdef Span span = self.rows.chunks[index].span
        cdef double *scratch = self.scratch + thread * d * SCRATCH_PER_COLUMN
        cdef double *sums = self.chunk_sums + index % self.wave * count * (d + 1)
        if rough:
            self.rows.kernels.sum_losses_roughly(self.rows.loss, span, coefs, count,
                                                 with_gradient, scratch, sums)
        else:
            self.rows.kernels.sum_losses(self.rows.loss, span, coefs, count, with_gradient,
                                         scratch, sums)

    cdef void add_penalty(self, Point *point) noexcept nogil:
        cdef Py_ssize_t j, k, d = self.rows.n_features
        cdef double *gradient = self.scratch
        for k in range(d):
            gradient[k] = self.objective.penalty[k] * point.coef[k]
        cdef double amount = dot(gradient, point.coef, d) / 2
        for j in range(self.rows.n_groups):
            point.risks[j] += amount
            add_scaled(point.gradients + j * d, 1, gradient, d)

    cdef void hessian(self, const double *coef, const double *multipliers, int thinning,
                      double *out) noexcept nogil:
        """The groups' Hessians, weighted by `multipliers`, from one tile in every `thinning`."""
        cdef Py_ssize_t part, d = self.rows.n_features
        cdef int threads = min(self.team.size_for(self.rows.hessian_cost), self.n_parts)
        for part in prange(self.n_parts, num_threads=threads, schedule="dynamic"):
            self.hessian_part(part, coef, multipliers, thinning, threadid(),
                              self.hessian_parts + (part - 1) * d * d if part else out)
        for part in range(self.n_parts - 1):
            add_scaled(out, 1, self.hessian_parts + part * d * d, d * d)
        mirror(out, d)
        self.add_penalty_curvature(multipliers, out)

    cdef void add_penalty_curvature(self, const double *multipliers, double *out) noexcept nogil:
        cdef Py_ssize_t k, d = self.rows.n_features
        cdef double total = norm_one(multipliers, self.rows.n_groups)
        if self.objective.penalty != NULL:
            for k in range(d):
                out[k * (d + 1)] += total * self.objective.penalty[k]

    cdef void hessian_part(self, Py_ssize_t part, const double *coef, const double *multipliers,
                           int thinning, int thread, double *out) noexcept nogil:
        cdef double *scratch = self.scratch + thread * self.rows.n_features * SCRATCH_PER_COLUMN
        cdef Py_ssize_t index = part, taken
        cdef const Chunk *chunk
        cdef Span span
        clear(out, self.rows.n_features * self.rows.n_features)
        while index < self.rows.n_chunks:
            chunk = self.rows.chunks + index
            index += self.n_parts
            if multipliers[chunk.group] == 0:
                continue
            if self.team.interrupted():
                return
            span = chunk.span
            span.n_tiles = (span.n_tiles + thinning - 1) // thinning
            taken = min(chunk.n_rows, span.n_tiles * TILE_ROWS)
            self.rows.kernels.add_hessian(
                self.rows.loss, span, coef,
                multipliers[chunk.group] * chunk.n_rows / taken / self.rows.sizes[chunk.group],
                scratch, out,
            )


def objective_values(Objective objective, const double[:, ::1] coefs, n_threads):
    """The objective at each row of `coefs`, and the allowance for rounding in each value."""
    cdef Team team = Team(n_threads)
    cdef Py_ssize_t b, count, first = 0, n = coefs.shape[0]
    cdef int batch = min(n, <Py_ssize_t>MAX_BATCH)
    cdef RowReader reader = RowReader(objective, team, batch, True)
    cdef Point *points[MAX_BATCH]
    cdef double[::1] values = np.empty(n), noise = np.empty(n)
    for b in range(batch):
        points[b] = objective.new_point(reader.arena)
    with nogil:
        while first < n and not team.interrupted():
            count = min(n - first, batch)
            for b in range(count):
                copy(points[b].coef, &coefs[first + b, 0], objective.n_features)
            reader.evaluate(points, count, False)
            for b in range(count):
                values[first + b], noise[first + b] = points[b].value, points[b].value_noise
            first += count
    team.raise_if_interrupted()
    return np.asarray(values), np.asarray(noise)


def weighted_hessian(Objective objective, const double[::1] coef, const double[::1] multipliers,
                     n_threads, int thinning=1):
    """The sum of the groups' Hessians at `coef`, each times its multiplier.

    It reads about one row in every `thinning`, and some of every group.
    """
    cdef Team team = Team(n_threads)
    cdef RowReader reader = RowReader(objective, team, 1, True).prepare_hessians()
    cdef double[:, ::1] out = np.empty((objective.n_features, objective.n_features))
    with nogil:
        reader.hessian(&coef[0], &multipliers[0], thinning, &out[0, 0])
    team.raise_if_interrupted()
    return np.asarray(out)


def risks_and_gradient(Objective objective, const double[::1] coef, const double[::1] multipliers,
                       n_threads):
    """The groups' risks at `coef`, and the sum of their gradients, each times its multiplier."""
    cdef Team team = Team(n_threads)
    cdef RowReader reader = RowReader(objective, team, 1, True)
    cdef Point *point = objective.new_point(reader.arena)
    cdef Py_ssize_t d = objective.n_features, g = objective.n_groups
    cdef double[::1] gradient = np.zeros(d)
    with nogil:
        copy(point.coef, &coef[0], d)
        reader.evaluate(&point, 1, True)
        objective.rows.kernels.combine(&gradient[0], 1, &multipliers[0], point.gradients, d, g, d)
    team.raise_if_interrupted()
    return np.array(<double[:g]>point.risks), np.asarray(gradient)
