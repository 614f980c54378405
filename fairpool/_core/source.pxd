cimport cython
from libc.stddef cimport ptrdiff_t

from .kernels cimport Kernels, Table, Tile


@cython.final
cdef class Source:
    cdef Table table
    cdef object held

    cdef summarise(self, const Kernels *kernels, const ptrdiff_t[::1] rows, n_threads)
    cdef summarise_sparse(self, const ptrdiff_t[::1] rows)
    cdef gather(self, const ptrdiff_t[::1] rows, const ptrdiff_t[::1] columns)
    cdef int bound_widths(self, Tile *tiles, Py_ssize_t n_tiles, const ptrdiff_t *rows,
                          offsets) except -1
