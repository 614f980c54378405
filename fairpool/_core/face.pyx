"""The coordinates that an active-set solver may move, with a Cholesky factor kept up to date."""
import numpy as np

cimport cython
from libc.math cimport fabs, sqrt
from libc.string cimport memmove

cimport fairpool._core.tuning as tuning
from .rows cimport chosen_kernels
from .vectors cimport clear, copy, dot, rescale, rotate, rotate_in_turn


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
        # Rows start on a cache line. An odd number of lines keeps them out of each other's sets.
        self.stride = ((n_features + PANEL - 1) // PANEL | 1) * PANEL
        self.factor = self.arena.doubles(n_features * self.stride)
        self.inverse_pivots = self.arena.doubles(n_features)
        self.column = self.arena.doubles(n_features)
        self.sources = <const double **>self.arena.take(max_vectors, sizeof(double *))
        self.whitened = <double **>self.arena.take(max_vectors, sizeof(double *))
        for slot in range(max_vectors):
            self.whitened[slot] = self.arena.doubles(n_features)

    cdef void reset(self, const double *hessian, const double *coef,
                    bint everything) noexcept nogil:
        """Start from the non-zero coordinates of `coef`, or from all, tracking no vector."""
        cdef Py_ssize_t j
        self.hessian, self.n_vectors = hessian, 0
        if self.is_kept:
            return
        self.size = 0
        for j in range(self.n_features):
            self.is_member[j] = False
            if everything or coef[j] != 0:
                self.enrol(j)
        self.refactorise()

    cdef void enrol(self, Py_ssize_t feature) noexcept nogil:
        """Make a member, leaving the factor to `refactorise`: cheaper than `add` for many."""
        self.members[self.size], self.is_member[feature] = feature, True
        self.size += 1

    cdef void refactorise(self) noexcept nogil:
        cdef Py_ssize_t slot, top = 0
        while top < self.size:
            if (top + PANEL) % tuning.MATRIX_ROWS_PER_POLL == 0 and self.team.interrupted():
                return
            self.factorise_panel(top, min(top + PANEL, self.size))
            top += PANEL
        for slot in range(self.n_vectors):
            self.whiten(self.sources[slot], self.whitened[slot])

    cdef void factorise_panel(self, Py_ssize_t top, Py_ssize_t end) noexcept nogil:
        """Rows `top` to `end` of `R`. What this leaves below the diagonal means nothing."""
        cdef Py_ssize_t i, j, stride = self.stride, width = self.size - top
        cdef double *panel = self.factor + top * (stride + 1)
        cdef const double *source
        cdef double *row
        cdef double inverse
        for i in range(end - top):
            source = self.hessian + self.members[top + i] * self.n_features
            for j in range(width):
                panel[i * stride + j] = source[self.members[top + j]]
        if top > 0:
            self.kernels.add_outer_products(panel, -1, self.factor + top, self.factor + top,
                                            stride, top, end - top, width)
        for i in range(end - top):
            row = panel + i * stride
            for j in range(i):
                self.column[j] = panel[j * stride + i]
            if i > 0:
                self.kernels.combine(row, -1, self.column, panel, stride, i, width)
            self.set_pivot(top + i, row[i])
            inverse = self.inverse_pivots[top + i]
            for j in range(i + 1, width):
                row[j] *= inverse

    cdef void set_pivot(self, Py_ssize_t place, double square) noexcept nogil:
        cdef double diagonal = self.hessian[self.members[place] * (self.n_features + 1)]
        cdef double pivot = sqrt(max(fabs(square), tuning.SMALLEST_PIVOT * diagonal))
        self.factor[place * (self.stride + 1)], self.inverse_pivots[place] = pivot, 1 / pivot

    cdef void add(self, Py_ssize_t feature) noexcept nogil:
        cdef Py_ssize_t i, slot, k = self.size, d = self.n_features
        self.whiten(self.hessian + feature * d, self.column)
        for i in range(k):
            self.factor[i * self.stride + k] = self.column[i]
        self.enrol(feature)
        self.set_pivot(k, self.hessian[feature * (d + 1)] - dot(self.column, self.column, k))
        for slot in range(self.n_vectors):
            self.whitened[slot][k] = self.inverse_pivots[k] * (
                self.sources[slot][feature] - dot(self.column, self.whitened[slot], k)
            )

    cdef void remove(self, Py_ssize_t place) noexcept nogil:
        """Delete a column of `R`, then rotate the rows below it back to triangular form."""
        cdef Py_ssize_t i, slot, first, d = self.stride, k = self.size - 1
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

    cdef void follow_square(self, double sign, const double *vector) noexcept nogil:
        """The Hessian has gained or lost `vector vectorᵀ`, by a sign of 1 or -1."""
        cdef Py_ssize_t i, k = self.size
        cdef double *rest = self.column
        cdef double *row
        cdef double ratio, growth
        copy(rest, vector, k)
        for i in range(k):
            row, ratio = self.factor + i * (self.stride + 1), rest[i] * self.inverse_pivots[i]
            growth = 1 + sign * ratio * ratio
            self.is_kept &= growth > tuning.LEAST_PIVOT_KEPT
            if not self.is_kept:
                return
            growth = sqrt(growth)
            rotate_in_turn(row, rest + i, growth, ratio, sign, k - i)
            self.inverse_pivots[i] = 1 / row[0]

    cdef void follow_multiple(self, double factor) noexcept nogil:
        """The Hessian has been multiplied by this."""
        cdef Py_ssize_t i
        cdef double root = sqrt(factor)
        for i in range(self.size if self.is_kept else 0):
            rescale(self.factor + i * (self.stride + 1), root, self.size - i)
            self.inverse_pivots[i] /= root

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
        cdef Py_ssize_t i, j, end, top = 0, k = self.size, stride = self.stride
        cdef double rest
        for i in range(k):
            out[i] = source[self.members[i]]
        while top < k and out[top] == 0:  # leading zeros stay
            top += 1
        top = top // PANEL * PANEL if top < k else k
        while top < k:
            end = min(top + PANEL, k)
            for i in range(top, end):
                rest = out[i]
                for j in range(top, i):
                    rest -= self.factor[j * stride + i] * out[j]
                out[i] = rest * self.inverse_pivots[i]
            if end < k:
                self.kernels.combine(out + end, -1, out + top, self.factor + top * stride + end,
                                     stride, PANEL, k - end)
            top = end

    cdef void unwhiten(self, const double *whitened, double *out) noexcept nogil:
        """The step, over all features, that a step in whitened coordinates stands for."""
        cdef Py_ssize_t i, j, top, end = self.size, stride = self.stride
        cdef double *solved = self.column
        cdef double rest
        clear(out, self.n_features)
        while end > 0:
            top = (end - 1) // PANEL * PANEL
            self.kernels.dot_rows(solved + top, solved + end, self.factor + top * stride + end,
                                  stride, end - top, self.size - end)
            for i in range(end - 1, top - 1, -1):
                rest = whitened[i] - solved[i]
                for j in range(end - 1, i, -1):  # the newest last, so that the rows overlap
                    rest -= self.factor[i * stride + j] * solved[j]
                solved[i] = out[self.members[i]] = rest * self.inverse_pivots[i]
            end = top


def solve_definite(const double[:, ::1] matrix, const double[::1] vector):
    """The solution of `matrix @ x = vector`, by Cholesky's method."""
    cdef Face face = Face(vector.shape[0], 1, Team(1))
    solution = np.empty(vector.shape[0])
    cdef double[::1] out = solution
    face.kernels = chosen_kernels()
    with nogil:
        face.reset(&matrix[0, 0], NULL, True)
        face.track(0, &vector[0])
        face.unwhiten(face.whitened[0], &out[0])
    face.team.raise_if_interrupted()
    return solution
