cimport cython


cdef enum:
    CACHE_LINE = 64


@cython.final
cdef class Arena:
    cdef void *newest

    cdef void *take(self, Py_ssize_t count, size_t item_size) except NULL
    cdef double *doubles(self, Py_ssize_t count) except NULL
    cdef Py_ssize_t *indices(self, Py_ssize_t count) except NULL
