cimport cython
from libc.stddef cimport ptrdiff_t

from .arena cimport Arena
from .kernels cimport Block, Kernels, Loss
from .source cimport Source


cdef struct GroupBlock:
    Block block
    Py_ssize_t group
    Py_ssize_t first_row   # among the rows in use


@cython.final
cdef class Stream:
    cdef readonly Py_ssize_t n_rows, n_features, n_groups
    cdef readonly Py_ssize_t n_entries   # that a pass reads
    cdef const Kernels *kernels
    cdef Loss loss
    cdef Source source
    cdef object matrix, loss_name        # as they were given
    cdef bint has_intercept
    cdef const ptrdiff_t[::1] order, sizes
    cdef const double[::1] targets       # of the rows in use, in their order
    cdef const double[::1] offsets
    cdef const double[::1] magnitudes    # per feature: at least any number that its sums meet
    cdef GroupBlock *blocks
    cdef Py_ssize_t n_blocks
    cdef Arena arena

    cdef int lay_out(self) except -1
