cimport cython


@cython.final
cdef class Penalty:
    cdef const double[::1] ridge, lasso
    cdef double radius
    cdef Py_ssize_t count
    cdef bint has_corners

    cdef double value(self, const double *coef) noexcept nogil
    cdef double lasso_value(self, const double *coef) noexcept nogil
    cdef double confine(self, double *coef, const double *softness) noexcept nogil
    cdef double least_with(self, const double *coef, const double *slope, double factor,
                           const double *diagonal, double flattest, double price) noexcept nogil
