"""Ownership of the solvers' buffers, which are allocated once and before any thread starts."""
cimport cython
from libc.stdlib cimport free
from libc.string cimport memset
from posix.stdlib cimport posix_memalign

cdef enum:
    CACHE_LINE = 64


@cython.final
cdef class Arena:
    """Hands out zeroed, aligned buffers and frees them all when it is collected."""

    cdef void *take(self, Py_ssize_t count, size_t item_size) except NULL:
        # Each block starts with a link to the one before, and no two share a cache line.
        cdef size_t size = count * item_size
        cdef void *block = NULL
        if posix_memalign(&block, CACHE_LINE, CACHE_LINE + size):
            raise MemoryError(f"fairpool could not allocate {size:,} bytes")
        (<void **>block)[0] = self.newest
        self.newest = block
        return memset(<char *>block + CACHE_LINE, 0, size)

    cdef double *doubles(self, Py_ssize_t count) except NULL:
        return <double *>self.take(count, sizeof(double))

    cdef Py_ssize_t *indices(self, Py_ssize_t count) except NULL:
        return <Py_ssize_t *>self.take(count, sizeof(Py_ssize_t))

    def __dealloc__(self):
        cdef void *block
        while self.newest != NULL:
            block = self.newest
            self.newest = (<void **>block)[0]
            free(block)
