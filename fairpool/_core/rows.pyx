"""The training rows, sorted by group and packed for the vector kernels.

Rows form tiles and tiles form chunks. Every sum over rows is taken within a chunk and then
over the chunks in order, so that no result depends on the number of threads.
"""
import os

import numpy as np

cimport cython
from cython.parallel cimport prange, threadid
from libc.math cimport sqrt
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcmp

from . cimport tuning
from .kernels cimport (
    KERNEL_SETS, LOGISTIC, MAX_BATCH, SCRATCH_PER_COLUMN, SQUARED, TILE_ROWS, Table,
    supported_kernels
)
from .team cimport Team

LOSS_CODES = {"logistic": LOGISTIC, "squared": SQUARED}
ROWS_PER_TILE = TILE_ROWS

cdef enum:
    SUMMARY_PARTS = 8   # fixed, so that the sums do not depend on the number of threads


cdef struct Source:
    Table table
    const double *targets
    const ptrdiff_t *order
    const double *offsets
    double *values
    int32_t *columns
    double *packed_targets
    double *squares


cdef const Kernels *kernel_sets[KERNEL_SETS]
# Those that this processor runs, fastest first.
KERNEL_NAMES = tuple([kernel_sets[k].name.decode() for k in range(supported_kernels(kernel_sets))])


cdef const Kernels *chosen_kernels() except NULL:
    name = os.environ.get("FAIRPOOL_KERNELS") or KERNEL_NAMES[0]
    if name not in KERNEL_NAMES:
        raise ValueError(
            f"FAIRPOOL_KERNELS is {name!r}, which this processor does not run. "
            f"Unset it, or set it to one of: {', '.join(KERNEL_NAMES)}."
        )
    return kernel_sets[<Py_ssize_t>KERNEL_NAMES.index(name)]


def kernel_name():
    """The instruction set that the passes over the rows use."""
    return chosen_kernels().name.decode()


cdef Table table_of(const double[:, :] X):
    cdef ptrdiff_t item = sizeof(double)
    return Table(&X[0, 0], X.strides[0] // item, X.strides[1] // item, X.shape[1])


cdef bint same_columns(const Tile *tile, const Tile *other) noexcept nogil:
    return tile.width == other.width and (
        memcmp(tile.columns, other.columns, tile.width * sizeof(int32_t)) == 0
    )


def summarise_columns(const double[:, :] X, const ptrdiff_t[::1] rows, n_threads):
    """Each column's minimum, maximum and sum over the listed rows. Only the sum shows a NaN."""
    cdef Py_ssize_t part, first, n = rows.shape[0]
    cdef Table table = table_of(X)
    cdef const Kernels *kernels = chosen_kernels()
    cdef int threads = Team(n_threads).size_for(<double>n * table.columns)
    parts = np.empty((SUMMARY_PARTS, 3, table.columns + 8))
    parts[:] = [[np.inf], [-np.inf], [0.0]]
    cdef double[:, :, ::1] out = parts
    for part in prange(SUMMARY_PARTS, nogil=True, num_threads=threads, schedule="static"):
        first = n * part // SUMMARY_PARTS
        kernels.summarise(&table, &rows[0] + first, n * (part + 1) // SUMMARY_PARTS - first,
                          &out[part, 0, 0], &out[part, 1, 0], &out[part, 2, 0])
    low, high, total = parts[:, :, :table.columns].swapaxes(0, 1)
    with np.errstate(invalid="ignore", over="ignore"):
        return low.min(axis=0), high.max(axis=0), total.sum(axis=0)


@cython.final
cdef class Rows:
    """The rows `order` of `X - offsets`, whose first `sizes[0]` are a group, and so on.

    With `intercept`, a last feature equal to 1 is added. Logistic targets are -1 or 1.
    """

    def __cinit__(self, const double[:, :] X, const double[::1] targets,
                  const ptrdiff_t[::1] order, sizes, loss, const double[::1] offsets,
                  bint intercept, n_threads):
        cdef Team team = Team(n_threads)
        cdef Py_ssize_t index, d = X.shape[1] + intercept
        self.arena = Arena()
        self.kernels = chosen_kernels()
        self.loss = LOSS_CODES[loss]
        self.n_rows, self.n_features, self.n_groups = order.shape[0], d, len(sizes)
        self.lay_out(sizes)

        # NumPy asks for huge pages, and leaves untouched those that sparse tiles never use.
        cdef double[::1] values = np.empty(self.n_tiles * TILE_ROWS * (d + 1) + 8)
        cdef int32_t[::1] columns = np.empty(self.n_tiles * d, dtype=np.int32)
        cdef double[:, ::1] squares = np.zeros((self.n_chunks, d))
        cdef double *aligned = <double *>((<size_t>&values[0] + 63) // 64 * 64)
        self.storage = values, columns
        cdef Source source = Source(
            table_of(X), &targets[0], &order[0], &offsets[0],
            aligned + self.n_tiles * TILE_ROWS, &columns[0], aligned, &squares[0, 0],
        )
        cdef int threads = team.size_for(2.0 * self.n_rows * d)
        for index in prange(self.n_chunks, nogil=True, num_threads=threads, schedule="guided"):
            if not team.interrupted():
                self.pack_chunk(index, &source)
        team.raise_if_interrupted()
        self.measure(source.squares)

    cdef int lay_out(self, sizes) except -1:
        cdef Py_ssize_t per_chunk = max(2, min(<Py_ssize_t>MAX_TILES,
                                               tuning.COLUMNS_PER_CHUNK // self.n_features))
        cdef Py_ssize_t group, size, count, tiles, row = 0, tile = 0
        self.n_tiles = np.sum((sizes + (TILE_ROWS - 1)) // TILE_ROWS)
        self.tiles = <Tile *>self.arena.take(self.n_tiles, sizeof(Tile))
        self.chunks = <Chunk *>self.arena.take(self.n_tiles // per_chunk + self.n_groups,
                                               sizeof(Chunk))
        self.sizes = self.arena.indices(self.n_groups)
        self.first_chunk = self.arena.indices(self.n_groups + 1)
        self.magnitudes = self.arena.doubles(self.n_features)
        for group, size in enumerate(sizes.tolist()):
            self.sizes[group] = size
            while size > 0:
                count = min(size, per_chunk * TILE_ROWS)
                tiles = (count + TILE_ROWS - 1) // TILE_ROWS
                self.chunks[self.n_chunks] = Chunk(
                    Span(self.tiles + tile, tiles, self.n_features), group, tile, row, count
                )
                self.n_chunks += 1
                size, row, tile = size - count, row + count, tile + tiles
            self.first_chunk[group + 1] = self.n_chunks
        return 0

    cdef void pack_chunk(self, Py_ssize_t index, const void *packing) noexcept nogil:
        cdef const Source *source = <const Source *>packing
        cdef const Chunk *chunk = self.chunks + index
        cdef Py_ssize_t t, r, d = self.n_features
        cdef Py_ssize_t column = chunk.first_tile * d
        cdef double *squares = source.squares + index * d
        cdef const ptrdiff_t *order
        cdef Tile *tile
        for t in range(chunk.span.n_tiles):
            order = source.order + chunk.first_row + t * TILE_ROWS
            tile = self.tiles + chunk.first_tile + t
            tile.rows = min(<Py_ssize_t>TILE_ROWS, chunk.n_rows - t * TILE_ROWS)
            tile.values = source.values + column * TILE_ROWS
            tile.columns = source.columns + column
            tile.targets = source.packed_targets + (chunk.first_tile + t) * TILE_ROWS
            for r in range(TILE_ROWS):
                tile.targets[r] = source.targets[order[r]] if r < tile.rows else 0
            self.kernels.pack(&source.table, order, chunk.n_rows - t * TILE_ROWS, source.offsets,
                              tile, squares)
            if d > source.table.columns:
                for r in range(TILE_ROWS):
                    tile.values[tile.width * TILE_ROWS + r] = r < tile.rows
                tile.columns[tile.width] = d - 1
                tile.width += 1
                squares[d - 1] += tile.rows
            column += tile.width
            if t > 0 and same_columns(tile, tile - 1):
                tile.columns = (tile - 1).columns

    cdef void measure(self, const double *squares) noexcept nogil:
        cdef Py_ssize_t index, k, d = self.n_features
        cdef double width
        for index in range(self.n_chunks):
            for k in range(d):
                self.magnitudes[k] = max(self.magnitudes[k],
                                         squares[index * d + k] / self.chunks[index].n_rows)
        for k in range(d):
            self.magnitudes[k] = sqrt(self.magnitudes[k])
        for index in range(self.n_tiles):
            width = self.tiles[index].width
            self.pass_cost += TILE_ROWS * (2 * width + tuning.LOSS_COST)
            self.hessian_cost += TILE_ROWS * (
                width * (width + tuning.HESSIAN_EXTRA_COLUMNS) / 2 + tuning.LOSS_COST
            )

    def unpacked(self):
        """Copies of `X, targets, sizes, loss`, as packed: in group order, less the offsets, and
        with an intercept as a last column of ones."""
        cdef double[:, ::1] X = np.zeros((self.n_rows, self.n_features))
        cdef double[::1] targets = np.empty(self.n_rows)
        cdef Py_ssize_t index, r, k, row = 0
        cdef const Tile *tile
        for index in range(self.n_tiles):
            tile = self.tiles + index
            for r in range(tile.rows):
                for k in range(tile.width):
                    X[row, tile.columns[k]] = tile.values[k * TILE_ROWS + r]
                targets[row] = tile.targets[r]
                row += 1
        sizes = np.array([self.sizes[k] for k in range(self.n_groups)])
        loss = {code: name for name, code in LOSS_CODES.items()}[self.loss]
        return np.asarray(X), np.asarray(targets), sizes, loss

    def compacted(self, n_threads):
        """The same groups, with rows whose zeros are alike side by side, if they have many zeros.

        Tiles then leave out far more columns. The sorting repays only hundreds of passes.
        """
        if self.compact is None:
            if (self.n_rows * self.n_features > tuning.MAX_COMPACTED_ENTRIES
                    or self.zero_share() < tuning.COMPACTING_ZERO_SHARE):
                return self
            X, targets, sizes, loss = self.unpacked()
            self.compact = Rows(X, targets, order_by_zeros(X, sizes), sizes, loss,
                                np.zeros(self.n_features), False, n_threads)
        return self.compact

    cdef double zero_share(self) noexcept nogil:
        """Of the entries that the tiles hold, going by the first tile of each chunk."""
        cdef Py_ssize_t index, k, r, zeros = 0, entries = 0
        cdef const Tile *tile
        for index in range(self.n_chunks):
            tile = self.chunks[index].span.tiles
            entries += tile.width * tile.rows
            for k in range(tile.width):
                for r in range(tile.rows):
                    zeros += tile.values[k * TILE_ROWS + r] == 0
        return zeros / max(1.0, <double>entries)

    def target_moments(self):
        """The mean and the variance of each group's targets."""
        cdef double[:, ::1] moments = np.empty((2, self.n_groups))
        cdef const double *targets
        cdef double total, squares
        cdef Py_ssize_t group, row, size
        for group in range(self.n_groups):
            targets = self.chunks[self.first_chunk[group]].span.tiles.targets
            total, squares, size = 0, 0, self.sizes[group]
            for row in range(size):  # around the first target, in case all are large
                total += targets[row] - targets[0]
                squares += (targets[row] - targets[0]) ** 2
            moments[0, group] = targets[0] + total / size
            moments[1, group] = max(0.0, squares - total * total / size) / size
        return np.asarray(moments)

    def signed_means(self, Py_ssize_t group, const uint32_t[:, ::1] signs, n_threads):
        """Per draw, the mean of the group's rows with these signs: a word a tile, a bit a row."""
        cdef Py_ssize_t n = signs.shape[0], d = self.n_features, batch, index
        cdef Py_ssize_t first = self.first_chunk[group], last = self.first_chunk[group + 1]
        cdef Py_ssize_t first_tile = self.chunks[first].first_tile
        cdef Team team = Team(n_threads)
        cdef int threads = team.size_for(<double>n * d * self.sizes[group])
        cdef Arena arena = Arena()
        cdef double *scratch = arena.doubles(threads * d * SCRATCH_PER_COLUMN)
        cdef double[:, ::1] sums = np.zeros((n, d))
        for batch in prange(0, n, MAX_BATCH, nogil=True, num_threads=threads, schedule="dynamic"):
            for index in range(first, last):
                if team.interrupted():
                    break
                self.kernels.add_signed_rows(
                    self.chunks[index].span,
                    &signs[batch, self.chunks[index].first_tile - first_tile], signs.shape[1],
                    min(<Py_ssize_t>MAX_BATCH, n - batch),
                    scratch + threadid() * d * SCRATCH_PER_COLUMN, &sums[batch, 0],
                )
        team.raise_if_interrupted()
        return np.asarray(sums) / self.sizes[group]


def order_by_zeros(X, sizes):
    """Within each group, sort the rows by which columns they use, the rarest column first."""
    used = X != 0
    patterns = np.packbits(used.take(np.argsort(used.sum(axis=0), kind="stable"), axis=1), axis=1)
    return np.lexsort([*patterns.T[::-1], np.repeat(np.arange(len(sizes)), sizes)])


def repack(X, targets, sizes, loss):
    """The inverse of `Rows.unpacked`."""
    return Rows(X, targets, np.arange(len(X)), sizes, loss, np.zeros(X.shape[1]), False, 1)
