cimport cython
from libc.stddef cimport ptrdiff_t

from .kernels cimport Kernels, Table


@cython.final
cdef class Source:
    cdef Table table
    cdef object held

    cdef summarise(self, const Kernels *kernels, const ptrdiff_t[::1] rows, n_threads)
    cdef summarise_sparse(self, const ptrdiff_t[::1] rows)
    cdef tile_widths(self, const ptrdiff_t[::1] order, const Py_ssize_t[::1] sizes, offsets)
