"""Passes over a stream: the groups' risks, one weighted gradient, and the columns' curvatures.

The rows are summed in parts that depend on the data alone, and the parts in order, so that no
result depends on the number of threads.
"""
cimport cython
from cython.parallel cimport prange
from libc.float cimport DBL_EPSILON
from libc.math cimport sqrt

cimport fairpool._core.tuning as tuning
from .kernels cimport TILE_ROWS
from .vectors cimport add_scaled, clear, copy, dot, rescale


@cython.final
cdef class Sweeper:
    """One caller's workspace. It remembers the scores of the last coefficients that it saw."""

    def __cinit__(self, Stream stream, Team team):
        cdef Py_ssize_t columns = stream.source.table.columns
        self.stream, self.team, self.arena = stream, team, Arena()
        self.n_parts = 2
        while self.n_parts < min(tuning.MAX_SWEEP_PARTS,
                                 stream.n_entries // (tuning.PART_ENTRIES_PER_COLUMN * columns)):
            self.n_parts *= 2
        self.stride = (columns + 8) // 8 * 8  # whole cache lines
        self.sums = self.arena.doubles(self.n_parts * self.stride)
        self.squares = self.arena.doubles(self.n_parts * self.stride)
        self.scores = self.arena.doubles(stream.n_rows)
        self.losses = self.arena.doubles(stream.n_blocks)

    cdef void find_risks(self, const double *coef, const double *multipliers, double *risks,
                         double *slope) noexcept nogil:
        """Given `multipliers`, the same reading of the rows also does what `find_slope` would."""
        cdef Py_ssize_t index, columns = self.stream.source.table.columns
        self.constant = coef[columns] if self.stream.has_intercept else 0
        self.constant -= dot(coef, &self.stream.offsets[0], columns)
        self.sweep(Sweep(coef, multipliers, False))
        clear(risks, self.stream.n_groups)
        for index in range(self.stream.n_blocks):
            risks[self.stream.blocks[index].group] += self.losses[index]
        for index in range(self.stream.n_groups):
            risks[index] /= self.stream.sizes[index]
        if multipliers != NULL:
            self.read_sums(slope)

    cdef void find_slope(self, const double *multipliers, double *slope) noexcept nogil:
        """The gradient of `multipliers·risks`."""
        self.sweep(Sweep(NULL, multipliers, False))
        self.read_sums(slope)

    cdef void find_moments(self, const double *multipliers, Moments *moments) noexcept nogil:
        """Of the Hessian of `multipliers·risks`."""
        cdef Py_ssize_t k, columns = self.stream.source.table.columns
        self.sweep(Sweep(NULL, multipliers, True))
        moments.total = max(self.sums[columns], tuning.LEAST_RIDGE)
        self.squares[columns] = moments.total
        self.read_sums(moments.means)
        rescale(moments.means, 1 / moments.total, self.stream.n_features)
        for k in range(self.stream.n_features):
            moments.spreads[k] = max(
                self.squares[k] - self.sums[k] / moments.total * self.sums[k],
                tuning.LEAST_SPREAD * self.squares[k],
            )

    cdef double rounding(self) noexcept nogil:
        """An allowance for the relative error of a sum over the rows."""
        return DBL_EPSILON * (self.n_parts + sqrt(<double>self.stream.n_rows / self.n_parts))

    cdef void sweep(self, Sweep sweep) noexcept nogil:
        """Leave the totals in the first part's place."""
        cdef double cost = 2.0 * self.stream.n_entries + tuning.LOSS_COST * self.stream.n_rows
        cdef int threads = min(self.team.size_for(cost), self.n_parts)
        cdef double started = self.team.clock()
        cdef Py_ssize_t part
        if threads > 1:
            for part in prange(self.n_parts, num_threads=threads, schedule="static"):
                self.sweep_part(sweep, part)
            self.team.review(started, cost, threads)
        else:
            for part in range(self.n_parts):
                self.sweep_part(sweep, part)
        for part in range(1, self.n_parts if sweep.multipliers != NULL else 0):
            add_scaled(self.sums, 1, self.sums + part * self.stride, self.stride)
            if sweep.twice:
                add_scaled(self.squares, 1, self.squares + part * self.stride, self.stride)

    cdef void sweep_part(self, Sweep sweep, Py_ssize_t part) noexcept nogil:
        cdef Py_ssize_t index, n = self.stream.n_blocks
        cdef double *sums = self.sums + part * self.stride
        cdef double *squares = self.squares + part * self.stride if sweep.twice else NULL
        if sweep.multipliers != NULL:
            clear(sums, self.stride)
        if sweep.twice:
            clear(squares, self.stride)
        for index in range(n * part // self.n_parts, n * (part + 1) // self.n_parts):
            if index % tuning.CHUNKS_PER_POLL == 0 and self.team.interrupted():
                return
            self.sweep_block(sweep, index, sums, squares)

    cdef void sweep_block(self, Sweep sweep, Py_ssize_t index, double *sums,
                          double *squares) noexcept nogil:
        cdef const GroupBlock *rows = self.stream.blocks + index
        cdef double *scores = self.scores + rows.first_row
        cdef double found[TILE_ROWS]
        cdef double share, total = 0
        cdef int r, count = rows.block.count
        if sweep.coef != NULL:
            self.stream.kernels.score_block(&self.stream.source.table, rows.block, sweep.coef,
                                            found)
            for r in range(count):
                scores[r] = found[r] + self.constant
        self.losses[index] = self.stream.kernels.differentiate(
            self.stream.loss, sweep.twice, scores, &self.stream.targets[rows.first_row], count,
            found,
        )
        if sweep.multipliers == NULL:
            return
        share = sweep.multipliers[rows.group] / self.stream.sizes[rows.group]
        for r in range(count):
            found[r] *= share
            total += found[r]
        sums[self.stream.source.table.columns] += total
        self.stream.kernels.add_block(&self.stream.source.table, rows.block, found, sums, squares)

    cdef void read_sums(self, double *out) noexcept nogil:
        """The last sweep's sum of rows, with the offsets taken from each."""
        cdef Py_ssize_t columns = self.stream.source.table.columns
        copy(out, self.sums, self.stream.n_features)
        add_scaled(out, -self.sums[columns], &self.stream.offsets[0], columns)
