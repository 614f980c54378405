"""The anchored bound's row terms for the smooth metrics, summed over groups' rows.

Rows are summed a panel at a time, and the panels in order, so that no result depends on the number
of threads. A table of picks is by group, end and rank, and then has the three fields of a `Pick`.
"""
import numpy as np

cimport cython
from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY, log

cimport fairpool._core.tuning as tuning
from .kernels cimport FORMULA_NAMES, PANEL_ROWS, WINDOW
from .rows cimport chosen_kernels
from .team cimport Team
from .vectors cimport add_scaled, copy

FORMULAS = tuple(FORMULA_NAMES.decode().split())
ROWS_PER_PANEL, RATES_PER_PICK = PANEL_ROWS, WINDOW


# One panel's worth of a group's rows.
cdef struct Piece:
    Py_ssize_t group
    Py_ssize_t first
    Py_ssize_t stop
    Py_ssize_t n_picks   # for all the ends


@cython.final
cdef class GroupedRows:
    """Some projected rows, group after group. `groups` has each row's."""

    def __init__(self, squares, spare_squares, scores, targets, groups, n_groups):
        self.squares, self.spare_squares = squares, spare_squares
        self.scores, self.targets = scores, targets
        self.edges = groups.searchsorted(np.arange(n_groups + 1))

    cdef void load(self, Panel *panel, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
        """As many of those rows as fit."""
        cdef Py_ssize_t band, last = panel.n_bands - 1
        panel.n_rows = min(stop - first, <Py_ssize_t>PANEL_ROWS)
        copy(panel.scores, &self.scores[first], panel.n_rows)
        copy(panel.targets, &self.targets[first], panel.n_rows)
        for band in range(last):
            copy(panel.squares + band * PANEL_ROWS, &self.squares[band, first], panel.n_rows)
        copy(panel.squares + last * PANEL_ROWS, &self.spare_squares[first], panel.n_rows)


@cython.final
cdef class Candidates:
    """Every candidate for some ends of metrics, on each of some groups.

    `variances` is a grid of shapes, whose first dimension is the spare axes' variance. `rates` has
    a row for each group, and `slopes` such a table for each majorant.

    A candidate's `KL + ln(1/share)` is the sum of three costs. `shape_costs` is by majorant and the
    grid's other dimensions, `spare_costs` by group and the first, and `rate_costs` as `slopes` is.
    """

    def __init__(self, majorants, variances, sizes, rates, slopes, *, shape_costs, spare_costs,
                 rate_costs):
        self.kernels, self.arena = chosen_kernels(), Arena()
        self.majorants = <Majorant *>self.arena.take(len(majorants), sizeof(Majorant))
        for k, majorant in enumerate(majorants):
            self.majorants[k] = compiled(majorant)
        *self.grid, n_bands = variances.shape
        self.variances = variances.reshape(-1, n_bands)
        self.sizes, self.rates, self.slopes = sizes, rates, slopes
        self.shape_costs, self.spare_costs, self.rate_costs = shape_costs, spare_costs, rate_costs

    cdef Desk *new_desk(self, Arena arena) except NULL:
        cdef Desk *desk = <Desk *>arena.take(1, sizeof(Desk))
        desk.panel.n_bands = self.variances.shape[1]
        desk.panel.squares = arena.doubles(desk.panel.n_bands * PANEL_ROWS)
        return desk

    cdef void find_moments(self, Desk *desk, Pick pick) noexcept nogil:
        self.kernels.find_moments(self.majorants[pick.majorant], &desk.panel,
                                  &self.variances[pick.shape, 0], &desk.moments)

    cdef void sum_terms(self, Desk *desk, Py_ssize_t group, Pick pick, double *sums) noexcept nogil:
        self.kernels.sum_terms(&desk.moments, &self.rates[group, pick.first_rate],
                               &self.slopes[pick.majorant, group, pick.first_rate], sums)

    def add_terms(self, GroupedRows rows, const Py_ssize_t[:, :, :, ::1] picks,
                  const Py_ssize_t[:, ::1] counts, double[:, :, :, ::1] sums, Team team):
        """Add the rows' terms to `sums`, at each rate of each group's and end's first `counts`."""
        cdef Arena arena = Arena()
        cdef Py_ssize_t most_pieces = counts.shape[0] + rows.scores.shape[0] // tuning.SUMMED_ROWS
        cdef Piece *pieces = <Piece *>arena.take(most_pieces, sizeof(Piece))
        cdef Py_ssize_t n_pieces = cut_up(rows, counts, pieces), n_ends = counts.shape[1]
        cdef Py_ssize_t k, end, group, work = 0, length = picks.shape[2] * WINDOW
        for k in range(n_pieces):
            work += pieces[k].n_picks * (pieces[k].stop - pieces[k].first)
        cdef double started = team.clock()
        cdef int threads = team.size_for(work * tuning.OPERATIONS_PER_PICK)
        cdef Desk **desks = <Desk **>arena.take(threads, sizeof(Desk *))
        for k in range(threads):
            desks[k] = self.new_desk(arena)
        cdef double *parts = arena.doubles(n_pieces * n_ends * length)

        for k in prange(n_pieces, nogil=True, num_threads=threads, schedule="dynamic"):
            if team.interrupted():
                continue
            group = pieces[k].group
            rows.load(&desks[threadid()].panel, pieces[k].first, pieces[k].stop)
            for end in range(n_ends):
                sum_picks(self, desks[threadid()], group, <const Pick *>&picks[group, end, 0, 0],
                          counts[group, end], parts + (k * n_ends + end) * length)
        team.raise_if_interrupted()
        team.review(started, work * tuning.OPERATIONS_PER_PICK, threads)
        length *= n_ends
        for k in range(n_pieces):
            add_scaled(&sums[pieces[k].group, 0, 0, 0], 1, parts + k * length, length)

    def solve(self, const Py_ssize_t[:, :, :, ::1] picks, const Py_ssize_t[:, ::1] counts,
              const double[:, :, :, ::1] sums, const double[:, :] alphas, Team team):
        """Where each end's and group's inequality meets `1/alphas`, given all its rows' `sums`."""
        cdef Py_ssize_t group, end, k, count, n_groups = counts.shape[0], n_ends = counts.shape[1]
        cdef int threads = team.size_for(n_groups * n_ends * tuning.OPERATIONS_PER_ROOT)
        means = np.empty((n_ends, n_groups))
        cdef double[:, ::1] found = means
        cdef Py_ssize_t length = picks.shape[2] * WINDOW
        cdef double *room = self.arena.doubles(2 * threads * length)
        cdef double *slopes
        cdef double *exponents
        cdef double size, budget
        for group in prange(n_groups, nogil=True, num_threads=threads, schedule="static"):
            slopes = room + 2 * threadid() * length
            exponents = slopes + length
            for end in range(n_ends):
                size, count = self.sizes[group], counts[group, end] * WINDOW
                list_bets(self, group, <const Pick *>&picks[group, end, 0, 0], counts[group, end],
                          slopes, exponents)
                add_scaled(exponents, 1, &sums[group, end, 0, 0], count)
                budget = -log(alphas[end, group])
                for k in range(count):
                    exponents[k] = (exponents[k] + budget) / size
                found[end, group] = self.kernels.solve_bets(slopes, exponents, count, size)
        return means


cdef void list_bets(Candidates candidates, Py_ssize_t group, const Pick *picks, Py_ssize_t count,
                    double *slopes, double *costs) noexcept nogil:
    """At each rate of each pick. The cost is infinite where a share would be spent twice."""
    cdef Py_ssize_t k, j, per_spare = candidates.shape_costs.shape[1]
    cdef Pick pick
    cdef double cost
    for k in range(count):
        pick = picks[k]
        cost = INFINITY if is_repeat(picks, k) else 0
        cost += candidates.spare_costs[group, pick.shape // per_spare]
        cost += candidates.shape_costs[pick.majorant, pick.shape % per_spare]
        for j in range(WINDOW):
            slopes[j] = candidates.slopes[pick.majorant, group, pick.first_rate + j]
            costs[j] = cost + candidates.rate_costs[pick.majorant, group, pick.first_rate + j]
        slopes, costs = slopes + WINDOW, costs + WINDOW


cdef bint is_repeat(const Pick *picks, Py_ssize_t position) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(position):
        if overlap(picks[k], picks[position]):
            return True
    return False


cdef Majorant compiled(majorant) except *:
    return Majorant(FORMULAS.index(majorant.formula), majorant.ceiling, majorant.max_noise)


cdef Py_ssize_t cut_up(GroupedRows rows, const Py_ssize_t[:, ::1] counts, Piece *pieces) noexcept:
    """List the pieces of the groups that have picks, and return their number."""
    cdef Py_ssize_t group, k, first, stop, n_picks, count = 0
    for group in range(counts.shape[0]):
        first, stop, n_picks = rows.edges[group], rows.edges[group + 1], 0
        for k in range(counts.shape[1]):
            n_picks += counts[group, k]
        while n_picks and first < stop:
            pieces[count] = Piece(group, first, min(first + tuning.SUMMED_ROWS, stop), n_picks)
            first += tuning.SUMMED_ROWS
            count += 1
    return count


cdef void sum_picks(Candidates candidates, Desk *desk, Py_ssize_t group, const Pick *picks,
                    Py_ssize_t count, double *sums) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(count):
        candidates.find_moments(desk, picks[k])
        candidates.sum_terms(desk, group, picks[k], sums + k * WINDOW)


def one_row(majorant, double score, double target, double noise, rates, slopes):
    """Its floor, mean and variance, and its terms at a window of rates: what the tests check."""
    cdef Arena arena = Arena()
    cdef Desk *desk = <Desk *>arena.take(1, sizeof(Desk))
    cdef double[WINDOW] window = rates, own_slopes = slopes, terms
    desk.panel.squares, desk.panel.n_rows, desk.panel.n_bands = arena.doubles(PANEL_ROWS), 1, 1
    desk.panel.scores[0], desk.panel.targets[0], desk.panel.squares[0] = score, target, 1
    cdef const Kernels *kernels = chosen_kernels()
    kernels.find_moments(compiled(majorant), &desk.panel, &noise, &desk.moments)
    kernels.sum_terms(&desk.moments, window, own_slopes, terms)
    return (desk.moments.floor[0], desk.moments.mean[0], desk.moments.variance[0]), terms
