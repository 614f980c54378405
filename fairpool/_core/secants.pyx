"""An inverse Hessian in memory linear in the features: the limited-memory BFGS formula.

It starts from a guess that is exact for uncorrelated features of any scale and any mean.
"""
cimport cython

cimport fairpool._core.tuning as tuning
from .stream cimport Stream
from .vectors cimport copy


@cython.final
cdef class Secants:
    def __cinit__(self, Stream stream):
        cdef Py_ssize_t d = stream.n_features
        self.kernels, self.arena, self.count, self.scale = stream.kernels, Arena(), d, 1
        self.room = (tuning.SPARE_SECANT_ENTRIES
                     + stream.n_entries // tuning.ENTRIES_PER_SECANT_ENTRY) // d
        self.room = max(tuning.FEWEST_SECANTS, min(self.room, tuning.MOST_SECANTS))
        self.moments = Moments(0, self.arena.doubles(d), self.arena.doubles(d))
        self.diagonal, self.softness = self.arena.doubles(d), self.arena.doubles(d)
        self.give, self.mean_give = self.arena.doubles(d), self.arena.doubles(d)
        self.steps = self.arena.doubles(self.room * d)
        self.changes = self.arena.doubles(self.room * d)
        self.curvatures, self.shares = self.arena.doubles(self.room), self.arena.doubles(self.room)

    cdef void adopt_moments(self, const double *ridge, const double *floors) noexcept nogil:
        """Call this after writing the risks' own to `moments`."""
        cdef Moments moments = self.moments
        cdef Py_ssize_t k
        cdef double of_mean
        self.find_least_diagonal(floors)
        for k in range(self.count):
            of_mean = moments.total * moments.means[k] * moments.means[k]
            moments.spreads[k] = max(moments.spreads[k] + ridge[k], self.diagonal[k] - of_mean)
            moments.spreads[k] += tuning.LEAST_RIDGE
            self.diagonal[k] = moments.spreads[k] + of_mean
            self.softness[k] = 1 / self.diagonal[k]
        self.keep_to(NULL)

    cdef void find_least_diagonal(self, const double *floors) noexcept nogil:
        """The floors, or the curvature that the secants have met by the Cauchy-Schwarz inequality.

        A column whose rows have saturated since has far less, and they would throw it far away.
        """
        cdef Py_ssize_t k, slot
        cdef const double *change
        cdef double share
        copy(self.diagonal, floors, self.count)
        for slot in range(min(self.n_learnt, self.room)):
            change, share = self.changes + slot * self.count, 1 / self.curvatures[slot]
            for k in range(self.count):
                self.diagonal[k] = max(self.diagonal[k], share * change[k] * change[k])

    cdef void keep_to(self, const double *face) noexcept nogil:
        """Let the guess move only the coefficients where `face` is 1, or all if it is NULL."""
        cdef Py_ssize_t k
        for k in range(self.count):
            self.give[k] = (1 if face == NULL else face[k]) / self.moments.spreads[k]
            self.mean_give[k] = self.give[k] * self.moments.means[k]
        self.mean_stiffness = 1 / (
            1 / self.moments.total + self.dot(self.mean_give, self.moments.means)
        )

    cdef void learn(self, const double *step, const double *change) noexcept nogil:
        cdef Py_ssize_t k, slot = self.n_learnt % self.room
        cdef double curvature = self.dot(step, change)
        cdef double along_means = self.dot(self.mean_give, change)
        cdef double guessed = -self.mean_stiffness * along_means * along_means
        for k in range(self.count):
            guessed += self.give[k] * change[k] * change[k]
        if not (curvature > 0 and guessed > 0):
            return
        copy(self.steps + slot * self.count, step, self.count)
        copy(self.changes + slot * self.count, change, self.count)
        self.curvatures[slot], self.scale = curvature, curvature / guessed
        self.n_learnt += 1

    cdef void forget(self) noexcept nogil:
        self.n_learnt = 0

    cdef void solve(self, double *vector) noexcept nogil:
        """Multiply by the inverse Hessian, in place."""
        cdef Py_ssize_t k, age, slot, d = self.count, kept = min(self.n_learnt, self.room)
        cdef double along_means, share
        for age in range(kept):
            slot = (self.n_learnt - 1 - age) % self.room
            self.shares[slot] = self.dot(self.steps + slot * d, vector) / self.curvatures[slot]
            self.add(vector, -self.shares[slot], self.changes + slot * d)
        # The guess's inverse, by Sherman and Morrison's formula.
        along_means = self.mean_stiffness * self.dot(self.mean_give, vector)
        for k in range(d):
            vector[k] = self.scale * (self.give[k] * vector[k] - along_means * self.mean_give[k])
        for age in reversed(range(kept)):
            slot = (self.n_learnt - 1 - age) % self.room
            share = self.dot(self.changes + slot * d, vector) / self.curvatures[slot]
            self.add(vector, self.shares[slot] - share, self.steps + slot * d)

    cdef double dot(self, const double *left, const double *right) noexcept nogil:
        cdef double product
        self.kernels.dot_rows(&product, left, right, self.count, 1, self.count)
        return product

    cdef void add(self, double *out, double factor, const double *vector) noexcept nogil:
        self.kernels.combine(out, 1, &factor, vector, self.count, 1, self.count)
