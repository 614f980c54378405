"""The clamped power mean and its dual.

The mean is the largest `u·values` over the multipliers `u >= 0` whose dual norm is at most 1.
The solvers see the malfare only through such multipliers.
"""
from libc.math cimport INFINITY, isnan, pow, sqrt

from .vectors cimport clear, index_of_max, rescale


cdef inline double raised(double base, double exponent) noexcept nogil:
    if exponent == 1:
        return base
    if exponent == 2:
        return base * base
    return sqrt(base) if exponent == 0.5 else pow(base, exponent)


cdef double power_mean(Malfare malfare, const double *values) noexcept nogil:
    cdef double top = 0, total = 0
    cdef Py_ssize_t j
    for j in range(malfare.count):
        if isnan(values[j]):
            return values[j]
        top = max(top, values[j])
    if top == 0 or top == INFINITY or malfare.p == INFINITY:
        return top
    for j in range(malfare.count):
        if values[j] > 0:
            total += malfare.weights[j] * raised(values[j] / top, malfare.p)
    return top * raised(total, 1 / malfare.p)


cdef double unit_multiplier(Malfare malfare, Py_ssize_t group) noexcept nogil:
    """The largest multiplier that a group can have alone."""
    return raised(malfare.weights[group], 1 / malfare.p)


cdef void subgradient(Malfare malfare, const double *values, double *multipliers) noexcept nogil:
    """Multipliers that attain the mean; where it is 0, those of the group nearest to counting."""
    cdef Py_ssize_t j, worst = index_of_max(values, malfare.count)
    clear(multipliers, malfare.count)
    if malfare.p == INFINITY or values[worst] <= 0:
        multipliers[worst] = unit_multiplier(malfare, worst)
        return
    for j in range(malfare.count):
        if values[j] > 0:
            multipliers[j] = malfare.weights[j] * raised(values[j] / values[worst], malfare.p - 1)
    make_dual_feasible(malfare, multipliers)


cdef void make_dual_feasible(Malfare malfare, double *multipliers) noexcept nogil:
    """Turn any numbers into non-negative multipliers of dual norm 1 (or all 0)."""
    cdef Malfare dual = malfare
    cdef Py_ssize_t j
    dual.p = 1 + 1 / (malfare.p - 1)
    for j in range(malfare.count):
        multipliers[j] = multipliers[j] / malfare.weights[j] if multipliers[j] > 0 else 0
    cdef double norm = power_mean(dual, multipliers)
    if not 0 < norm < INFINITY:
        clear(multipliers, malfare.count)
        return
    rescale(multipliers, 1 / norm, malfare.count)
    for j in range(malfare.count):
        multipliers[j] *= malfare.weights[j]


def power_means(const double[:, ::1] values, const double[::1] weights, double p, double[::1] out):
    """Write the mean of each row of `values` to `out`."""
    cdef Py_ssize_t row
    for row in range(values.shape[0]):
        out[row] = power_mean(Malfare(p, &weights[0], weights.shape[0]), &values[row, 0])
