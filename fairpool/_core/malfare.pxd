cdef struct Malfare:
    double p
    const double *weights
    Py_ssize_t count


cdef double power_mean(Malfare malfare, const double *values) noexcept nogil
cdef double unit_multiplier(Malfare malfare, Py_ssize_t group) noexcept nogil
cdef void subgradient(Malfare malfare, const double *values, double *multipliers) noexcept nogil
cdef void make_dual_feasible(Malfare malfare, double *multipliers) noexcept nogil
