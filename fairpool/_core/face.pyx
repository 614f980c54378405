"""The coordinates that an active-set solver may move, with a Cholesky factor kept up to date."""
cimport cython
from libc.math cimport fabs, sqrt
from libc.string cimport memmove

from . cimport tuning
from .vectors cimport add_scaled, clear, dot, rotate


@cython.final
cdef class Face:
    """On the members, `hessian = RᵀR`, with `R` upper triangular and stored by rows.

    Each tracked vector `v` is held whitened, as `R⁻ᵀv`: in those coordinates the Hessian is
    the identity. Adding or removing a member updates them along with `R`.
    """

    def __cinit__(self, Py_ssize_t n_features, Py_ssize_t max_vectors, Team team):
        cdef Py_ssize_t slot
        self.n_features, self.team, self.arena = n_features, team, Arena()
        self.members = self.arena.indices(n_features)
        self.is_member = <char *>self.arena.take(n_features, 1)
        self.factor = self.arena.doubles(n_features * n_features)
        self.inverse_pivots = self.arena.doubles(n_features)
        self.column = self.arena.doubles(n_features)
        self.sources = <const double **>self.arena.take(max_vectors, sizeof(double *))
        self.whitened = <double **>self.arena.take(max_vectors, sizeof(double *))
        for slot in range(max_vectors):
            self.whitened[slot] = self.arena.doubles(n_features)

    cdef void reset(self, const double *hessian, const double *coef,
                    bint everything) noexcept nogil:
        """Start from the non-zero coordinates of `coef`, or from all, tracking no vector."""
        cdef Py_ssize_t i, j, d = self.n_features
        cdef double *row
        self.hessian = hessian
        self.size = self.n_vectors = 0
        for j in range(d):
            self.is_member[j] = everything or coef[j] != 0
            if self.is_member[j]:
                self.members[self.size] = j
                self.size += 1
        for i in range(self.size):
            if (i + 1) % tuning.MATRIX_ROWS_PER_POLL == 0 and self.team.interrupted():
                return
            row = self.factor + i * d
            for j in range(i, self.size):
                row[j] = hessian[self.members[i] * d + self.members[j]]
            for j in range(i):
                self.column[j] = self.factor[j * d + i]
            self.kernels.combine(row + i, -1, self.column, self.factor + i, d, i, self.size - i)
            self.set_pivot(i, row[i])
            for j in range(i + 1, self.size):
                row[j] *= self.inverse_pivots[i]

    cdef void set_pivot(self, Py_ssize_t place, double square) noexcept nogil:
        cdef Py_ssize_t diagonal = self.n_features + 1
        cdef double floor = tuning.SMALLEST_PIVOT * self.hessian[self.members[place] * diagonal]
        self.factor[place * diagonal] = sqrt(max(fabs(square), floor))
        self.inverse_pivots[place] = 1 / self.factor[place * diagonal]

    cdef void add(self, Py_ssize_t feature) noexcept nogil:
        cdef Py_ssize_t i, slot, k = self.size, d = self.n_features
        self.whiten(self.hessian + feature * d, self.column)
        for i in range(k):
            self.factor[i * d + k] = self.column[i]
        self.members[k], self.is_member[feature] = feature, True
        self.set_pivot(k, self.hessian[feature * (d + 1)] - dot(self.column, self.column, k))
        for slot in range(self.n_vectors):
            self.whitened[slot][k] = self.inverse_pivots[k] * (
                self.sources[slot][feature] - dot(self.column, self.whitened[slot], k)
            )
        self.size += 1

    cdef void remove(self, Py_ssize_t place) noexcept nogil:
        """Delete a column of `R`, then rotate the rows below it back to triangular form."""
        cdef Py_ssize_t i, slot, first, d = self.n_features, k = self.size - 1
        cdef double length, cosine, sine
        cdef double *row
        self.is_member[self.members[place]] = False
        memmove(self.members + place, self.members + place + 1, (k - place) * sizeof(Py_ssize_t))
        for i in range(k + 1):
            first = max(place, i - 1)
            row = self.factor + i * d + first
            memmove(row, row + 1, (k - first) * sizeof(double))
        for i in range(place, k):
            row = self.factor + i * (d + 1)
            length = sqrt(row[0] * row[0] + row[d] * row[d])
            self.inverse_pivots[i] = 1 / length
            cosine, sine = row[0] * self.inverse_pivots[i], row[d] * self.inverse_pivots[i]
            row[0] = length
            rotate(row + 1, row + d + 1, cosine, sine, k - i - 1)
            for slot in range(self.n_vectors):
                rotate(self.whitened[slot] + i, self.whitened[slot] + i + 1, cosine, sine, 1)
        self.size = k

    cdef void track(self, Py_ssize_t slot, const double *source) noexcept nogil:
        """Hold `source` in a slot in use, or in the next. It must be current at each `add`."""
        self.sources[slot] = source
        self.n_vectors = max(self.n_vectors, slot + 1)
        self.whiten(source, self.whitened[slot])

    cdef void untrack(self, Py_ssize_t slot) noexcept nogil:
        """Later vectors move down one slot."""
        cdef Py_ssize_t i
        self.n_vectors -= 1
        for i in range(slot, self.n_vectors):
            self.sources[i] = self.sources[i + 1]
            self.whitened[i], self.whitened[i + 1] = self.whitened[i + 1], self.whitened[i]

    cdef void whiten(self, const double *source, double *out) noexcept nogil:
        cdef Py_ssize_t i, k = self.size
        for i in range(k):
            out[i] = source[self.members[i]]
        for i in range(k):
            if out[i] != 0:
                out[i] *= self.inverse_pivots[i]
                add_scaled(out + i + 1, -out[i], self.factor + i * (self.n_features + 1) + 1,
                           k - i - 1)

    cdef void unwhiten(self, const double *whitened, double *out) noexcept nogil:
        """The step, over all features, that a step in whitened coordinates stands for."""
        cdef Py_ssize_t i, k = self.size
        cdef const double *row
        cdef double latest = 0, rest
        clear(out, self.n_features)
        for i in range(k - 1, -1, -1):
            row = self.factor + i * self.n_features
            rest = whitened[i]
            if i + 1 < k:  # the newest entry comes last, so that the rows overlap in the processor
                rest -= dot(row + i + 2, self.column + i + 2, k - i - 2)
                rest -= row[i + 1] * latest
            latest = self.column[i] = out[self.members[i]] = rest * self.inverse_pivots[i]
