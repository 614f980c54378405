cimport cython

from .local_model cimport LocalModel
from .region cimport Region
from .risks cimport RowReader
from .team cimport Team
from .kernels cimport MAX_BATCH


cdef enum:
    MAX_LANES = 2 * MAX_BATCH - 1   # so that one precision or the other fills a batch


cdef struct Queue:
    Py_ssize_t size
    Py_ssize_t taken   # directions handed out so far
    const double *directions
    double rtol
    Py_ssize_t max_passes
    double *upper
    double *lower
    double *argmax
    int *status
    int *passes


@cython.final
cdef class Worker:
    cdef Region region
    cdef RowReader reader
    cdef LocalModel model
    cdef Team team
    cdef list searches
    cdef void *lanes[MAX_LANES]   # the same searches, to reach without the GIL
    cdef int n_lanes

    cdef void drain(self, Queue *queue) noexcept nogil
    cdef void advance(self, void **searches, int count) noexcept nogil
