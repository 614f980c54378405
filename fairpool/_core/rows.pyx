"""The training rows, sorted by group and packed for the vector kernels.

Rows form tiles and tiles form chunks. Every sum over rows is taken within a chunk and then
over the chunks in order, so that no result depends on the number of threads.
"""
import os

import numpy as np

cimport cython
from cython.parallel cimport prange, threadid
from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint32_t
from libc.stdlib cimport getenv
from libc.string cimport memcpy

cimport fairpool._core.tuning as tuning
from .arena cimport CACHE_LINE
from .kernels cimport (
    FLOATS, KERNEL_SETS, LOGISTIC, MAX_BATCH, SCRATCH_PER_COLUMN, SQUARED, TILE_ROWS,
    supported_kernels
)
from .team cimport Team
from .vectors cimport copy

LOSS_CODES = {"logistic": LOGISTIC, "squared": SQUARED}
ROWS_PER_TILE = TILE_ROWS

cdef const Kernels *kernel_sets[KERNEL_SETS]
# Those that this processor runs, fastest first.
KERNEL_NAMES = tuple([kernel_sets[k].name.decode() for k in range(supported_kernels(kernel_sets))])


cdef const Kernels *chosen_kernels() except NULL:
    cdef const char *chosen = getenv("FAIRPOOL_KERNELS")
    if chosen == NULL or not chosen[0]:
        return kernel_sets[0]
    name = os.fsdecode(<bytes>chosen)
    if name not in KERNEL_NAMES:
        raise ValueError(
            f"FAIRPOOL_KERNELS is {name!r}, which this processor does not run. "
            f"Unset it, or set it to one of: {', '.join(KERNEL_NAMES)}."
        )
    return kernel_sets[<Py_ssize_t>KERNEL_NAMES.index(name)]


def kernel_name():
    """The instruction set that the passes over the rows use."""
    return chosen_kernels().name.decode()


cdef inline Py_ssize_t tile_height(Py_ssize_t rows, bint floats) noexcept nogil:
    """Doubles are padded to a whole tile, which can be read in place, unless that doubles them."""
    return rows if floats or 2 * rows <= TILE_ROWS else TILE_ROWS


def summarise_columns(X, rows, n_threads):
    """Each column's minimum, maximum and sum over the listed rows. Only the sum shows a NaN."""
    return Source(X).summarise(chosen_kernels(), rows, n_threads)


def packed_bytes(X, order, sizes, offsets, bint intercept):
    """About how much memory `Rows` would take. It costs one reading of a sparse matrix."""
    cdef Source source = Source(X)
    cdef Rows rows = Rows.__new__(Rows)
    rows.n_features = source.table.columns + intercept
    rows.lay_out(sizes, source.table.layout == FLOATS)
    rows.set_widths(source, order, offsets)
    return rows.value_bytes(0, rows.n_tiles) + rows.n_tiles * TILE_ROWS * sizeof(double)


@cython.final
cdef class Rows:
    """The rows `order` of `X - offsets`, whose first `sizes[0]` are a group, and so on.

    With `intercept`, a last feature equal to 1 is added. Logistic targets are -1 or 1. The same
    numbers give the same results, bit for bit, as doubles, as floats and as sparse rows.
    """

    def __init__(self, X, const double[::1] targets, const ptrdiff_t[::1] order, sizes, loss,
                 const double[::1] offsets, bint intercept, n_threads):
        cdef Team team = Team(n_threads)
        cdef Source source = Source(X)
        cdef Py_ssize_t index
        cdef Chunk *chunk
        self.kernels, self.loss = chosen_kernels(), LOSS_CODES[loss]
        self.n_features = source.table.columns + intercept
        self.lay_out(sizes, source.table.layout == FLOATS)
        self.set_widths(source, order, offsets)
        self.allocate(offsets)
        cdef int part, threads = team.size_for(2.0 * self.n_rows * self.tiles.width)
        for part in prange(threads, nogil=True, num_threads=threads, schedule="static"):
            for index in range(self.part_start(0, self.n_chunks, part, threads),
                               self.part_start(0, self.n_chunks, part + 1, threads)):
                if team.interrupted():
                    break
                chunk = self.chunks + index
                self.kernels.pack(&source.table, &targets[0], &order[chunk.first_row], &offsets[0],
                                  chunk.span, chunk.squares)
        team.raise_if_interrupted()
        self.measure()

    def of_groups(self, flags):
        """The flagged groups, as if they had been packed alone. They share these rows' tiles."""
        if len(flags) != self.n_groups or not np.any(flags):
            raise ValueError("Give a flag for each group, and set at least one.")
        cdef const Py_ssize_t[::1] groups = np.flatnonzero(flags)
        cdef Rows view = Rows.__new__(Rows)
        cdef const Chunk *original
        cdef Chunk *chunk
        cdef Py_ssize_t index
        view.kernels, view.loss, view.n_features = self.kernels, self.loss, self.n_features
        view.storage = self.storage
        view.lay_out(np.asarray(<Py_ssize_t[:self.n_groups]>self.sizes)[groups], self.floats)
        for index in range(view.n_chunks):
            chunk = view.chunks + index
            original = (self.chunks + self.first_chunk[groups[chunk.group]]
                        + index - view.first_chunk[chunk.group])
            chunk.squares, chunk.span.float_offsets = original.squares, original.span.float_offsets
            memcpy(view.tiles + chunk.first_tile, original.span.tiles,
                   chunk.span.n_tiles * sizeof(Tile))
        view.measure()
        return view

    cdef int lay_out(self, const Py_ssize_t[::1] sizes, bint floats) except -1:
        """Divide the groups into chunks and tiles."""
        cdef Py_ssize_t per_chunk = max(2, min(<Py_ssize_t>MAX_TILES,
                                               tuning.COLUMNS_PER_CHUNK // self.n_features))
        cdef Py_ssize_t group, size, count, tiles, t, row = 0, tile = 0
        self.arena, self.n_groups, self.floats = Arena(), sizes.shape[0], floats
        for group in range(self.n_groups):
            self.n_rows += sizes[group]
            self.n_tiles += (sizes[group] + TILE_ROWS - 1) // TILE_ROWS
        self.tiles = <Tile *>self.arena.take(self.n_tiles, sizeof(Tile))
        self.chunks = <Chunk *>self.arena.take(self.n_tiles // per_chunk + self.n_groups,
                                               sizeof(Chunk))
        self.sizes = self.arena.indices(self.n_groups)
        self.first_chunk = self.arena.indices(self.n_groups + 1)
        self.magnitudes = self.arena.doubles(self.n_features)
        for group in range(self.n_groups):
            self.sizes[group] = size = sizes[group]
            while size > 0:
                count = min(size, per_chunk * TILE_ROWS)
                tiles = (count + TILE_ROWS - 1) // TILE_ROWS
                self.chunks[self.n_chunks] = Chunk(
                    Span(self.tiles + tile, tiles, self.n_features, NULL),
                    group, tile, row, count, NULL,
                )
                for t in range(tiles):
                    self.tiles[tile + t].rows = min(<Py_ssize_t>TILE_ROWS, count - t * TILE_ROWS)
                    self.tiles[tile + t].height = tile_height(self.tiles[tile + t].rows, floats)
                self.n_chunks += 1
                size, row, tile = size - count, row + count, tile + tiles
            self.first_chunk[group + 1] = self.n_chunks
        return 0

    cdef int set_widths(self, Source source, const ptrdiff_t[::1] order, offsets) except -1:
        """Until it is packed, a tile's width is the most columns that it can need."""
        cdef Py_ssize_t t
        source.bound_widths(self.tiles, self.n_tiles, &order[0], offsets)
        for t in range(self.n_tiles):
            self.tiles[t].width += self.n_features - source.table.columns
        return 0

    cdef Py_ssize_t value_bytes(self, Py_ssize_t first_tile, Py_ssize_t count) noexcept nogil:
        """The room for these tiles' values, in whole cache lines."""
        cdef Py_ssize_t t, entries = 0
        cdef Py_ssize_t entry_size = sizeof(float) if self.floats else sizeof(double)
        for t in range(first_tile, first_tile + count):
            entries += <Py_ssize_t>self.tiles[t].width * self.tiles[t].height
        return (entries * entry_size + CACHE_LINE - 1) // CACHE_LINE * CACHE_LINE

    cdef int allocate(self, const double[::1] offsets) except -1:
        """Give each chunk its room, which its first tile then points to."""
        cdef Py_ssize_t index, t, d = self.n_features, n_columns = 0
        cdef Py_ssize_t target_bytes = self.n_tiles * TILE_ROWS * sizeof(double)
        cdef Chunk *chunk
        cdef Arena shared = Arena()
        for t in range(self.n_tiles):
            n_columns += self.tiles[t].width
        # NumPy asks for huge pages, and leaves untouched those that narrow tiles never use. The
        # targets come last, so that opening a tile may read past its end.
        cdef char[::1] block = np.empty(
            self.value_bytes(0, self.n_tiles) + (self.n_chunks + 1) * CACHE_LINE + target_bytes,
            np.byte,
        )
        cdef int32_t[::1] column_lists = np.empty(n_columns, np.int32)
        cdef char *values = <char *>((<size_t>&block[0] // CACHE_LINE + 1) * CACHE_LINE)
        cdef int32_t *columns = &column_lists[0]
        cdef double *squares = shared.doubles(self.n_chunks * d)
        cdef double *float_offsets = shared.doubles(d)
        copy(float_offsets, &offsets[0], offsets.shape[0])
        self.storage = block, column_lists, shared
        for index in range(self.n_chunks):
            chunk = self.chunks + index
            chunk.squares = squares + index * d
            chunk.span.float_offsets = float_offsets if self.floats else NULL
            chunk.span.tiles.values, chunk.span.tiles.columns = values, columns
            values += self.value_bytes(chunk.first_tile, chunk.span.n_tiles)
            for t in range(chunk.span.n_tiles):
                columns += chunk.span.tiles[t].width
        for t in range(self.n_tiles):
            self.tiles[t].targets = <double *>values + t * TILE_ROWS
        return 0

    cdef Py_ssize_t part_start(self, Py_ssize_t first, Py_ssize_t last, int part,
                               int parts) noexcept nogil:
        """Cut these chunks into parts with about as many tiles each. Groups can differ widely."""
        cdef const Chunk *final = self.chunks + last - 1
        cdef Py_ssize_t start = self.chunks[first].first_tile
        cdef Py_ssize_t tiles = final.first_tile + final.span.n_tiles - start
        while first < last and (self.chunks[first].first_tile - start) * parts < tiles * part:
            first += 1
        return first

    cdef double entry(self, const Tile *tile, Py_ssize_t k, Py_ssize_t row) noexcept nogil:
        """Of the tile's `k`-th column."""
        if not self.floats:
            return (<const double *>tile.values)[k * tile.height + row]
        return ((<const float *>tile.values)[k * tile.height + row]
                - self.chunks.span.float_offsets[tile.columns[k]])

    cdef void measure(self) noexcept nogil:
        cdef Py_ssize_t index, k, d = self.n_features
        cdef double width
        for index in range(self.n_chunks):
            for k in range(d):
                self.magnitudes[k] = max(self.magnitudes[k],
                                         self.chunks[index].squares[k] / self.chunks[index].n_rows)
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
                    X[row, tile.columns[k]] = self.entry(tile, k, r)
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
                    zeros += self.entry(tile, k, r) == 0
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
