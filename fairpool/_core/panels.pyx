"""Passes that pack the caller's rows a panel at a time, and so keep no copy of them.

Each result is a function of its own rows alone, bit for bit, on any number of threads.
"""
import numpy as np

cimport cython
from cython.parallel cimport prange, threadid
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t

cimport fairpool._core.tuning as tuning
from .arena cimport Arena
from .kernels cimport (
    FLOATS, SCRATCH_PER_COLUMN, SQUARED, TILE_ROWS, Form, Kernels, Span, Tile
)
from .rows cimport chosen_kernels
from .source cimport Source
from .team cimport Team
from .vectors cimport add_scaled, clear, copy, mirror

cdef enum:
    BATCH_ROWS = 256   # packed at a time


# One thread's room.
cdef struct Bench:
    Span span
    double *scratch
    double *sums


@cython.final
cdef class Packer:
    """Of `X - offsets`, with a last feature equal to 1."""
    cdef const Kernels *kernels
    cdef Source source
    cdef Arena arena
    cdef Py_ssize_t n_features
    cdef double *offsets
    cdef Bench *benches

    def __cinit__(self, X, const double[::1] offsets, int threads):
        cdef int k
        self.kernels, self.source, self.arena = chosen_kernels(), Source(X), Arena()
        self.n_features = self.source.table.columns + 1
        self.offsets = self.arena.doubles(self.n_features)
        copy(self.offsets, &offsets[0], offsets.shape[0])
        self.benches = <Bench *>self.arena.take(threads, sizeof(Bench))
        for k in range(threads):
            self.furnish(self.benches + k)

    cdef int furnish(self, Bench *bench) except -1:
        cdef Py_ssize_t t, d = self.n_features, n_tiles = BATCH_ROWS // TILE_ROWS
        cdef Tile *tiles = <Tile *>self.arena.take(n_tiles, sizeof(Tile))
        cdef double *targets = self.arena.doubles(BATCH_ROWS)
        tiles.values = self.arena.doubles(d * BATCH_ROWS)
        tiles.columns = <int32_t *>self.arena.take(d * n_tiles, sizeof(int32_t))
        for t in range(n_tiles):
            tiles[t].targets, tiles[t].height = targets + t * TILE_ROWS, TILE_ROWS
        bench.span = Span(tiles, 0, d, NULL)
        if self.source.table.layout == FLOATS:
            bench.span.float_offsets = self.offsets
        bench.scratch = self.arena.doubles(d * SCRATCH_PER_COLUMN)
        bench.sums = self.arena.doubles(d + 1)
        return 0

    cdef Bench *pack(self, int thread, const ptrdiff_t *rows, Py_ssize_t count,
                     const double *targets) noexcept nogil:
        """As many of those rows as fit."""
        cdef Bench *bench = self.benches + thread
        cdef Py_ssize_t t
        bench.span.n_tiles = (min(count, <Py_ssize_t>BATCH_ROWS) + TILE_ROWS - 1) // TILE_ROWS
        for t in range(bench.span.n_tiles):
            bench.span.tiles[t].rows = min(count - t * TILE_ROWS, <Py_ssize_t>TILE_ROWS)
        self.kernels.pack(&self.source.table, targets, rows, self.offsets, bench.span, bench.sums)
        return bench


def project(X, const ptrdiff_t[::1] rows, const double[::1] centre, const double[:, ::1] forms,
            const Py_ssize_t[::1] counts, n_threads):
    """The listed rows' values under `forms`, each of which multiplies `X - centre` and then 1.

    The first forms come in bands of these `counts`, and give a summed square for each band. The
    result has a line for each band, then one for each other form, and a column for each row.
    """
    cdef Py_ssize_t k, first, n = rows.shape[0], n_forms = forms.shape[0]
    cdef Team team = Team(n_threads)
    cdef double work = <double>n * forms.shape[1] * (n_forms + tuning.PACKING_COST)
    cdef double started = team.clock()
    cdef int threads = team.size_for(work)
    cdef Packer packer = Packer(X, centre, threads)
    cdef Form *listed = <Form *>packer.arena.take(n_forms, sizeof(Form))
    cdef Py_ssize_t n_lines = list_forms(forms, counts, listed)
    cdef Py_ssize_t stride = (n // TILE_ROWS + 1) * TILE_ROWS
    found = np.empty((n_lines, stride))
    cdef double[:, ::1] out = found
    cdef Bench *bench
    for first in prange(0, n, BATCH_ROWS, nogil=True, num_threads=threads, schedule="static"):
        bench = packer.pack(threadid(), &rows[first], n - first, NULL)
        for k in range(n_lines):
            clear(&out[k, first], bench.span.n_tiles * TILE_ROWS)
        packer.kernels.add_forms(bench.span, listed, n_forms, bench.scratch, &out[0, first], stride)
    team.review(started, work, threads)
    return found[:, :n]


cdef Py_ssize_t list_forms(const double[:, ::1] forms, const Py_ssize_t[::1] counts,
                           Form *listed) noexcept:
    """Return the number of lines. Triangular forms, once sorted, take half the work."""
    cdef Py_ssize_t k, place, line = -1, line_end = 0
    cdef Form form
    for k in range(forms.shape[0]):
        while k == line_end:
            line += 1
            line_end += counts[line] if line < counts.shape[0] else 1
        form, place = Form(&forms[k, 0], line, 0, line < counts.shape[0]), k
        while form.n_leading_zeros < forms.shape[1] and form.coefs[form.n_leading_zeros] == 0:
            form.n_leading_zeros += 1
        while place > 0 and listed[place - 1].n_leading_zeros > form.n_leading_zeros:
            listed[place], place = listed[place - 1], place - 1
        listed[place] = form
    return line + 1


# Some consecutive rows of one group.
cdef struct Piece:
    Py_ssize_t group
    Py_ssize_t first
    Py_ssize_t stop
    double share   # of one row in its group


@cython.final
cdef class SquaredRisks:
    """Each group's mean squared error, as a quadratic in the coefficients of `X - offsets` and 1.

    The first `sizes[0]` of the rows `order` are a group, and so on. A group's origin is the
    model whose score is its entry of `constants`.
    """
    cdef Arena arena
    cdef Py_ssize_t n_features, n_pieces
    cdef Piece *pieces
    cdef double[:, ::1] terms   # of each piece: its Hessian's upper triangle, slope and value

    def __init__(self, X, const double[::1] targets, const ptrdiff_t[::1] order,
                 const Py_ssize_t[::1] sizes, const double[::1] offsets,
                 const double[::1] constants, n_threads):
        cdef Py_ssize_t k, d = X.shape[1] + 1
        cdef Team team = Team(n_threads)
        cdef int threads = team.size_for(<double>order.shape[0] * d * (d + tuning.PACKING_COST))
        cdef Packer packer = Packer(X, offsets, threads)
        cdef double *origins = packer.arena.doubles(sizes.shape[0] * d)
        for k in range(sizes.shape[0]):
            origins[k * d + d - 1] = constants[k]
        self.arena, self.n_features = Arena(), d
        self.cut_up(sizes)
        self.terms = np.zeros((self.n_pieces, d * (d + 1) + 1))
        for k in prange(self.n_pieces, nogil=True, num_threads=threads, schedule="dynamic"):
            if not team.interrupted():
                add_piece(packer, threadid(), self.pieces[k], &order[0], &targets[0],
                          origins + self.pieces[k].group * d, &self.terms[k, 0])
        team.raise_if_interrupted()

    cdef int cut_up(self, const Py_ssize_t[::1] sizes) except -1:
        cdef Py_ssize_t group, k, count, size, first = 0
        count = 0
        for group in range(sizes.shape[0]):
            count += count_pieces(sizes[group], self.n_features)
        self.pieces = <Piece *>self.arena.take(count, sizeof(Piece))
        for group in range(sizes.shape[0]):
            size, count = sizes[group], count_pieces(sizes[group], self.n_features)
            for k in range(count):
                self.pieces[self.n_pieces + k] = Piece(
                    group, first + size * k // count, first + size * (k + 1) // count, 1.0 / size
                )
            self.n_pieces, first = self.n_pieces + count, first + size
        return 0

    def weighted(self, const double[::1] weights):
        """Their weighted sum's Hessian, slope and value. A group of weight 0 is never read."""
        cdef Py_ssize_t k, row, first, d = self.n_features
        found = np.zeros((d + 2, d))
        cdef double[:, ::1] total = found
        for row in range(d + 2):   # so that the total stays in the cache
            first = row * d + (row if row < d else 0)
            for k in range(self.n_pieces):
                if weights[self.pieces[k].group]:
                    add_scaled(&total[0, 0] + first, weights[self.pieces[k].group],
                               &self.terms[k, first],
                               min((row + 1) * d, self.terms.shape[1]) - first)
        mirror(&total[0, 0], d)
        return found[:d], found[d], total[d + 1, 0]

    def moments(self):
        """Each group's mean products of the features, 1, and the target less its constant."""
        cdef Py_ssize_t k, i, j, d = self.n_features
        found = np.zeros((self.pieces[self.n_pieces - 1].group + 1, d + 1, d + 1))
        cdef double[:, :, ::1] out = found
        cdef double[:, ::1] own
        for k in range(self.n_pieces):
            own = out[self.pieces[k].group]
            for i in range(d):
                for j in range(i, d):
                    own[i, j] = own[j, i] = own[i, j] + self.terms[k, i * d + j] / 2
                own[i, d] = own[d, i] = own[i, d] - self.terms[k, d * d + i] / 2
            own[d, d] += self.terms[k, d * d + d]
        return found


cdef inline Py_ssize_t count_pieces(Py_ssize_t n_rows, Py_ssize_t d) noexcept:
    if n_rows < tuning.HALVED_ROWS_PER_FEATURE * d + 2 * BATCH_ROWS:
        return 1
    return 2 + n_rows // (tuning.PIECE_ROWS + tuning.PIECE_ROWS_PER_FEATURE * d)


cdef void add_piece(Packer packer, int thread, Piece piece, const ptrdiff_t *order,
                    const double *targets, const double *origin, double *terms) noexcept nogil:
    cdef Py_ssize_t d = packer.n_features
    cdef Bench *bench
    while piece.first < piece.stop:
        bench = packer.pack(thread, order + piece.first, piece.stop - piece.first, targets)
        packer.kernels.add_hessian(SQUARED, bench.span, origin, piece.share, bench.scratch, terms)
        packer.kernels.sum_losses(SQUARED, bench.span, &origin, 1, True, bench.scratch, bench.sums)
        add_scaled(terms + d * d, piece.share, bench.sums, d + 1)
        piece.first += BATCH_ROWS
