cimport cython
from libc.stddef cimport ptrdiff_t

from .arena cimport Arena
from .kernels cimport Kernels, Loss, Span, Tile
from .source cimport Source


cdef enum:
    MAX_TILES = 32   # in a chunk


cdef struct Chunk:
    Span span
    Py_ssize_t group
    Py_ssize_t first_tile
    Py_ssize_t first_row
    Py_ssize_t n_rows
    double *squares   # per feature, summed over the rows


cdef const Kernels *chosen_kernels() except NULL


@cython.final
cdef class Rows:
    cdef readonly Py_ssize_t n_rows, n_features, n_groups
    cdef const Kernels *kernels
    cdef Loss loss
    cdef bint floats               # whether the tiles hold floats, or else doubles
    cdef Tile *tiles
    cdef Chunk *chunks
    cdef Py_ssize_t n_tiles, n_chunks
    cdef Py_ssize_t *sizes
    cdef Py_ssize_t *first_chunk   # per group, and one past the last
    cdef double *magnitudes        # per feature: at least its root mean square in any group
    cdef double pass_cost, hessian_cost   # in multiply-adds
    cdef Arena arena
    cdef object storage            # of all that the tiles and chunks point to; views share it
    cdef Rows compact              # what `compacted` made, if anything

    cdef int lay_out(self, const Py_ssize_t[::1] sizes, bint floats) except -1
    cdef int set_widths(self, Source source, const ptrdiff_t[::1] order, offsets) except -1
    cdef Py_ssize_t value_bytes(self, Py_ssize_t first_tile, Py_ssize_t count) noexcept nogil
    cdef int allocate(self, const double[::1] offsets) except -1
    cdef Py_ssize_t part_start(self, Py_ssize_t first, Py_ssize_t last, int part,
                               int parts) noexcept nogil
    cdef double entry(self, const Tile *tile, Py_ssize_t k, Py_ssize_t row) noexcept nogil
    cdef void measure(self) noexcept nogil
    cdef double zero_share(self) noexcept nogil
