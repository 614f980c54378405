# fairpool for Cython code: `from fairpool.capi cimport Workspace, power_mean, supremum`.
# It needs no headers and no linker flags. See docs/embedding.md.

cdef struct Bracket:
    double upper
    double lower
    int status   # a fairpool.Status, or -1 for an invalid argument


cdef class Workspace:
    # Workspace(restricted_class), made with the GIL. Use each on one thread at a time.
    cdef readonly Py_ssize_t n_features
    cdef object worker


# Weights are positive and need not sum to 1. NaN for an invalid argument.
cdef double power_mean(const double *values, const double *weights, Py_ssize_t count,
                       double p) noexcept nogil

# `direction` and `argmax` hold n_features doubles each. Allocates nothing, starts no thread.
cdef Bracket supremum(Workspace workspace, const double *direction, double rtol,
                      double *argmax) noexcept nogil
