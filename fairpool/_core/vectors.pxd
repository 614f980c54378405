# Small vector operations, inlined wherever they are used.
from libc.math cimport fabs
from libc.string cimport memcpy, memset


cdef extern from "vectors.h" nogil:
    double dot "fp_dot"(const double *a, const double *b, Py_ssize_t count)
    void add_scaled "fp_add_scaled"(double *out, double scale, const double *values,
                                    Py_ssize_t count)
    void rotate "fp_rotate"(double *a, double *b, double cosine, double sine, Py_ssize_t count)
    void rotate_in_turn "fp_rotate_in_turn"(double *a, double *b, double growth, double ratio,
                                            double sign, Py_ssize_t count)


cdef inline void copy(double *out, const double *values, Py_ssize_t count) noexcept nogil:
    memcpy(out, values, count * sizeof(double))


cdef inline void clear(double *out, Py_ssize_t count) noexcept nogil:
    memset(out, 0, count * sizeof(double))


cdef inline void rescale(double *values, double factor, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(count):
        values[k] *= factor


cdef inline void mirror(double *matrix, Py_ssize_t size) noexcept nogil:
    """Copy the upper triangle to the lower, a cache line of columns at a time."""
    cdef Py_ssize_t i, j, top = 0
    while top < size:
        for j in range(min(top + 8, size)):
            for i in range(max(top, j + 1), min(top + 8, size)):
                matrix[i * size + j] = matrix[j * size + i]
        top += 8


cdef inline double norm_one(const double *values, Py_ssize_t count) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t k
    for k in range(count):
        total += fabs(values[k])
    return total


cdef inline Py_ssize_t index_of_max(const double *values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t k, best = 0
    for k in range(1, count):
        if values[k] > values[best]:
            best = k
    return best


cdef inline Py_ssize_t index_of_min(const double *values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t k, best = 0
    for k in range(1, count):
        if values[k] < values[best]:
            best = k
    return best


cdef inline Py_ssize_t index_of_max_abs(const double *values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t k, best = 0
    for k in range(1, count):
        if fabs(values[k]) > fabs(values[best]):
            best = k
    return best


cdef inline double norm_max(const double *values, Py_ssize_t count) noexcept nogil:
    return fabs(values[index_of_max_abs(values, count)])
