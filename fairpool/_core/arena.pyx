"""Ownership of the solvers' buffers, which are allocated once and before any thread starts."""
cimport cython
from libc.stdlib cimport calloc, free


@cython.final
cdef class Arena:
    """Hands out zeroed, aligned buffers and frees them all when it is collected."""

    cdef void *take(self, Py_ssize_t count, size_t item_size) except NULL:
        # Each block starts with a link to the one before, and no two share a cache line. Of a large
        # one from calloc, only the pages that are used take any memory.
        cdef size_t size = count * item_size
        cdef void *block = calloc(3 * CACHE_LINE + size, 1)
        if block == NULL:
            raise MemoryError(f"fairpool could not allocate {size:,} bytes")
        (<void **>block)[0] = self.newest
        self.newest = block
        return <void *>((<size_t>block // CACHE_LINE + 2) * CACHE_LINE)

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
