cimport cython

from .arena cimport Arena
from .kernels cimport Kernels, Loss, Span, Tile


cdef enum:
    MAX_TILES = 32   # in a chunk


cdef struct Chunk:
    Span span
    Py_ssize_t group
    Py_ssize_t first_tile
    Py_ssize_t first_row
    Py_ssize_t n_rows
    double *squares   # per feature, summed over the rows


@cython.final
cdef class Rows:
    cdef readonly Py_ssize_t n_rows, n_features, n_groups
    cdef const Kernels *kernels
    cdef Loss loss
    cdef Tile *tiles
    cdef Chunk *chunks
    cdef Py_ssize_t n_tiles, n_chunks
    cdef Py_ssize_t *sizes
    cdef Py_ssize_t *first_chunk   # per group, and one past the last
    cdef double *magnitudes        # per feature: at least its root mean square in any group
    cdef double pass_cost, hessian_cost   # in multiply-adds
    cdef Arena arena
    cdef object storage
    cdef Rows compact              # what `compacted` made, if anything

    cdef int lay_out(self, const Py_ssize_t[::1] sizes) except -1
    cdef void pack_chunk(self, Py_ssize_t index, const void *source) noexcept nogil
    cdef void measure(self) noexcept nogil
    cdef double zero_share(self) noexcept nogil
