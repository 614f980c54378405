"""Choosing which of the anchored bound's candidates to evaluate.

Any choice is valid, so the guesses here may be as rough as they like. A good one is narrow.

Each shape has a cost, which is known, and a *penalty*: what its noise adds to the bound. A group's
search tries the most promising shape on one panel of its rows. From the penalty there, it guesses
those of the shapes that differ from it along one dimension of the grid.
"""
import numpy as np

cimport cython
from cython.parallel cimport prange, threadid
from libc.math cimport INFINITY, exp, sqrt

cimport fairpool._core.tuning as tuning
from .arena cimport Arena
from .kernels cimport PANEL_ROWS, WINDOW, Panel
from .team cimport Team
from .terms cimport Candidates, Desk, GroupedRows, Pick
from .vectors cimport copy, index_of_min

cdef enum:
    DIMENSIONS = 4   # of the grid: the spare axes, the null axes, the noise and the cap
    NOISE = 2
    UNSEEN = -1      # a shape's place among the leads, if it has none
    TRIED = -2


cdef struct Lead:
    Pick pick
    double guess   # of its bound


cdef struct Trial:
    Pick pick
    double sums[WINDOW]   # of the terms on the panel
    double cost
    double bound          # that the window's best rate would give alone
    double per_nat        # what a nat of cost adds to that
    int lean              # -1 or 1 if the bound still falls at that edge of the window, or else 0


# One thread's search, of one group and end at a time.
cdef struct Search:
    Desk *desk
    Py_ssize_t group         # whose rows are on the desk
    Py_ssize_t last_window   # the last whose rates all have a share
    double *typical_row      # its squares
    double *noises           # that row's, under each shape
    double *costs            # each shape's, with the majorant in hand
    Trial *trials            # best first
    Py_ssize_t n_trials
    Lead *leads
    Py_ssize_t n_leads
    int *places              # of each shape among those, with the majorant in hand
    double reach             # a lead with a higher guess is dropped


@cython.final
cdef class Scout:
    """The majorants are listed end after end, and `edges` says where each end's start and stop.

    Each majorant's search starts from one of `usual_shapes`.
    """
    cdef Candidates candidates
    cdef const Py_ssize_t[::1] edges, usual_shapes
    cdef Py_ssize_t[DIMENSIONS] lengths
    cdef Py_ssize_t n_groups, n_shapes, n_rates

    def __init__(self, Candidates candidates, edges, usual_shapes):
        self.candidates, self.edges, self.usual_shapes = candidates, edges, usual_shapes
        self.lengths, self.n_shapes = candidates.grid, candidates.variances.shape[0]
        self.n_groups, self.n_rates = candidates.rates.shape[0], candidates.rates.shape[1]

    def shortlist(self, GroupedRows sample, Team team):
        """For each group and end: its picks, their number, and their sums on the group's panel."""
        cdef Py_ssize_t k, group, end, n_ends = len(self.edges) - 1
        cdef Py_ssize_t n_cells = self.n_groups * n_ends
        shape = self.n_groups, n_ends, tuning.MOST_PICKS
        found = (np.empty((*shape, 3), np.intp), np.empty(shape[:2], np.intp),
                 np.zeros((*shape, WINDOW)))
        cdef Py_ssize_t[:, :, :, ::1] picks = found[0]
        cdef Py_ssize_t[:, ::1] counts = found[1]
        cdef double[:, :, :, ::1] sums = found[2]
        cdef double passes = sample.scores.shape[0] * n_ends * tuning.USUAL_TRIALS
        cdef double started = team.clock(), work = passes * tuning.OPERATIONS_PER_PICK
        cdef int threads = min(team.size_for(work), n_cells)
        cdef Arena arena = Arena()
        cdef Search **searches = <Search **>arena.take(threads, sizeof(Search *))
        cdef Search *search
        for k in range(threads):
            searches[k] = self.new_search(arena)

        for k in prange(n_cells, nogil=True, num_threads=threads, schedule="dynamic"):
            search, group, end = searches[threadid()], k // n_ends, k % n_ends
            if not team.interrupted():
                self.explore(search, sample, group, end)
                counts[group, end] = self.report(search, <Pick *>&picks[group, end, 0, 0],
                                                 &sums[group, end, 0, 0])
        team.raise_if_interrupted()
        team.review(started, work, threads)
        return found

    cdef Search *new_search(self, Arena arena) except NULL:
        cdef Search *search = <Search *>arena.take(1, sizeof(Search))
        cdef Py_ssize_t n_majorants = self.candidates.slopes.shape[0]
        search.desk, search.group = self.candidates.new_desk(arena), -1
        search.typical_row = arena.doubles(search.desk.panel.n_bands)
        search.noises, search.costs = arena.doubles(self.n_shapes), arena.doubles(self.n_shapes)
        search.trials = <Trial *>arena.take(n_majorants * tuning.MOST_TRIALS, sizeof(Trial))
        search.leads = <Lead *>arena.take(self.n_shapes, sizeof(Lead))
        search.places = <int *>arena.take(self.n_shapes, sizeof(int))
        return search

    cdef void explore(self, Search *search, GroupedRows sample, Py_ssize_t group,
                      Py_ssize_t end) noexcept nogil:
        cdef Py_ssize_t majorant = self.edges[end], last = self.n_rates - WINDOW
        cdef const double *rate_costs = &self.candidates.rate_costs[majorant, group, 0]
        while last > 0 and rate_costs[last + WINDOW - 1] == INFINITY:
            last -= 1
        if search.group != group:
            sample.load(&search.desk.panel, sample.edges[group], sample.edges[group + 1])
        search.group, search.last_window, search.n_trials = group, last, 0
        cdef Py_ssize_t rate = nearest_window(search, index_of_min(rate_costs, self.n_rates) - 1)
        for majorant in range(self.edges[end], self.edges[end + 1]):
            self.list_costs(search, majorant)
            self.descend(search, Pick(majorant, self.usual_shapes[majorant], rate))
            rate = search.trials[0].pick.first_rate

    cdef void list_costs(self, Search *search, Py_ssize_t majorant) noexcept nogil:
        cdef const double *own = &self.candidates.shape_costs[majorant, 0]
        cdef Py_ssize_t spare, k, per_spare = self.candidates.shape_costs.shape[1]
        cdef double cost
        for spare in range(self.lengths[0]):
            cost = self.candidates.spare_costs[search.group, spare]
            for k in range(per_spare):
                search.costs[spare * per_spare + k] = cost + own[k]
                search.places[spare * per_spare + k] = UNSEEN

    cdef void descend(self, Search *search, Pick pick) noexcept nogil:
        """Search the shapes for one majorant."""
        cdef Trial trial = self.try_out(search, pick, search.costs[pick.shape])
        if search.n_trials == 0:
            self.find_typical_noises(search, self.candidates.majorants[pick.majorant].max_noise)
        # Penalties are measured from the least noisy shape, as if that cost the same.
        pick = trial.pick
        pick.shape = index_of_min(search.noises, self.n_shapes)
        cdef Trial quiet = self.try_out(search, pick, trial.cost), best
        cdef double own_best = INFINITY, own_per_nat = 0, margin
        cdef Py_ssize_t _
        search.n_leads = 0
        if self.is_hopeless(search, &quiet):
            add_trial(search, trial)
            return
        for _ in range(tuning.MOST_TRIALS):
            add_trial(search, trial)
            # A majorant that starts far behind another goes on while it hopes to gain a nat.
            if trial.bound < own_best:
                own_best, own_per_nat = trial.bound, trial.per_nat
            best = search.trials[0]
            margin = tuning.MARGIN + tuning.MARGIN_PER_NAT * best.cost
            search.reach = max(best.bound + margin * best.per_nat, own_best - own_per_nat)
            if trial.bound <= own_best + margin * own_per_nat:
                self.add_leads(search, &trial, &quiet)
            if not take_lead(search, &pick):
                break
            trial = self.try_out(search, pick, search.costs[pick.shape])

    cdef bint is_hopeless(self, const Search *search, const Trial *quiet) noexcept nogil:
        """Whether no shape would bound the mean below 1, as at a small group's lower end."""
        cdef double least_cost = search.costs[index_of_min(search.costs, self.n_shapes)]
        return quiet.bound - (quiet.cost - least_cost + tuning.HOPED_NATS) * quiet.per_nat > 1

    cdef void find_typical_noises(self, Search *search, double limit) noexcept nogil:
        """Up to a factor. A row that gave up in the last trial counts as if at the limit."""
        cdef Panel *panel = &search.desk.panel
        cdef double[PANEL_ROWS] weights
        cdef Py_ssize_t row
        for row in range(panel.n_rows):
            weights[row] = 1 / max(search.desk.moments.noise[row], limit)
        self.candidates.kernels.dot_rows(search.typical_row, weights, panel.squares, PANEL_ROWS,
                                         panel.n_bands, panel.n_rows)
        self.candidates.kernels.dot_rows(search.noises, search.typical_row,
                                         &self.candidates.variances[0, 0], panel.n_bands,
                                         self.n_shapes, panel.n_bands)

    cdef Trial try_out(self, Search *search, Pick pick, double cost) noexcept nogil:
        """Slide the window of rates for as long as the bound falls towards its edge."""
        self.candidates.find_moments(search.desk, pick)
        cdef Trial trial = self.judge(search, pick, cost), best = trial
        cdef int direction = trial.lean
        while direction and trial.lean == direction:
            pick.first_rate = nearest_window(search, pick.first_rate + direction * WINDOW // 2)
            trial = self.judge(search, pick, cost)
            if trial.bound <= best.bound:
                best = trial
        return best

    cdef Trial judge(self, Search *search, Pick pick, double cost) noexcept nogil:
        cdef const double *slopes = &self.candidates.slopes[pick.majorant, search.group, 0]
        cdef const double *rate_costs = &self.candidates.rate_costs[pick.majorant, search.group, 0]
        cdef double size = self.candidates.sizes[search.group], spent
        cdef double[WINDOW] rooms, bounds
        cdef Py_ssize_t k, first = pick.first_rate
        cdef Trial trial
        self.candidates.sum_terms(search.desk, search.group, pick, trial.sums)
        for k in range(WINDOW):
            spent = cost + rate_costs[first + k] + tuning.USUAL_BUDGET
            rooms[k] = exp(-trial.sums[k] / search.desk.panel.n_rows - spent / size)
            bounds[k] = (1 - rooms[k]) / slopes[first + k]
        k = index_of_min(bounds, WINDOW)
        trial.pick, trial.cost = pick, cost
        trial.bound, trial.per_nat = bounds[k], rooms[k] / (size * slopes[first + k])
        if first > 0 and bounds[0] < bounds[1]:
            trial.lean = -1
        else:
            trial.lean = first < search.last_window and bounds[WINDOW - 1] < bounds[WINDOW - 2]
        return trial

    cdef void add_leads(self, Search *search, const Trial *trial,
                        const Trial *quiet) noexcept nogil:
        cdef double noiseless = quiet.bound + (trial.cost - quiet.cost) * quiet.per_nat
        cdef double penalty = max(trial.bound - noiseless, 0), guess
        cdef Py_ssize_t dimension, k, first, own = trial.pick.shape, stride = self.n_shapes
        cdef Pick pick = trial.pick
        for dimension in range(DIMENSIONS):
            stride //= self.lengths[dimension]
            first = own - own // stride % self.lengths[dimension] * stride
            for k in range(self.lengths[dimension]):
                if dimension == NOISE and first + (k - 1) * stride > own:
                    break   # rows that give up make a cliff, which no penalty foretells
                pick.shape = first + k * stride
                guess = trial.bound + (search.costs[pick.shape] - trial.cost) * quiet.per_nat
                if guess - penalty > search.reach or search.places[pick.shape] == TRIED:
                    continue   # most do, and this spares them the rest
                guess += penalty * growth(search.noises[pick.shape] / search.noises[own])
                if guess <= search.reach:
                    add_lead(search, Lead(pick, guess))

    cdef Py_ssize_t report(self, const Search *search, Pick *picks, double *sums) noexcept nogil:
        """The best trials, and their number."""
        cdef Py_ssize_t k, count = tuning.PICKED_ROWS // self.candidates.sizes[search.group]
        count = min(max(count, tuning.FEWEST_PICKS), tuning.MOST_PICKS, search.n_trials)
        cdef double reach = search.trials.bound + tuning.PICKED_MARGIN * search.trials.per_nat
        while count > tuning.FEWEST_PICKS and search.trials[count - 1].bound > reach:
            count -= 1
        for k in range(count):
            picks[k] = search.trials[k].pick
            copy(sums + k * WINDOW, search.trials[k].sums, WINDOW)
        return count


cdef inline double growth(double ratio) noexcept nogil:
    """A hopeful guess at the share by which a penalty changes, when the noise is multiplied."""
    return ratio * sqrt(ratio) - 1 if ratio < 1 else tuning.GROWING_PENALTY * (ratio - 1)


cdef inline Py_ssize_t nearest_window(const Search *search, Py_ssize_t first_rate) noexcept nogil:
    return min(max(first_rate, 0), search.last_window)


cdef inline void add_lead(Search *search, Lead lead) noexcept nogil:
    """A shape keeps only its most promising one."""
    cdef int *place = search.places + lead.pick.shape
    if place[0] == UNSEEN:
        place[0] = search.n_leads
        search.n_leads += 1
    elif search.leads[place[0]].guess <= lead.guess:
        return
    search.leads[place[0]] = lead


cdef bint take_lead(Search *search, Pick *pick) noexcept nogil:
    """The most promising one within reach, if any."""
    cdef Py_ssize_t k, best = 0
    for k in range(search.n_leads):
        if search.leads[k].guess < search.leads[best].guess:
            best = k
    if search.n_leads == 0 or search.leads[best].guess > search.reach:
        return False
    pick[0] = search.leads[best].pick
    search.n_leads -= 1
    search.leads[best] = search.leads[search.n_leads]
    search.places[search.leads[best].pick.shape] = best
    return True


cdef void add_trial(Search *search, Trial trial) noexcept nogil:
    cdef Py_ssize_t place = search.n_trials
    while place > 0 and trial.bound < search.trials[place - 1].bound:
        search.trials[place] = search.trials[place - 1]
        place -= 1
    search.trials[place], search.places[trial.pick.shape] = trial, TRIED
    search.n_trials += 1
