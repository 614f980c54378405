"""A smooth stand-in for a malfare with a large power: the method of multipliers.

The power mean with power `p` and weights `w` has the same gradient at the risks `R` as the one with
a lower power `q` and weights `w·R^(p-q)`, suitably scaled. A search minimises the second, and now
and then moves its weights towards those. At `p = inf`, each move multiplies them by `R^q`.
"""
cimport cython
from libc.math cimport INFINITY, log, pow

cimport fairpool._core.tuning as tuning
from .malfare cimport make_dual_feasible, power_mean, subgradient
from .vectors cimport copy, norm_one, rescale


@cython.final
cdef class Softening:
    """One search changes it, and the next may go on from there."""

    def __cinit__(self, double p, const double[::1] weights):
        cdef Py_ssize_t g = weights.shape[0]
        self.held, self.arena = weights, Arena()
        self.weights = self.arena.doubles(g)
        self.unscaled, self.feasible = self.arena.doubles(g), self.arena.doubles(g)
        copy(self.weights, &weights[0], g)
        self.malfare = Malfare(p if g > 1 else 1, &weights[0], g)
        self.soft = Malfare(min(self.malfare.p, tuning.FIRST_SOFT_POWER), self.weights, g)
        self.scale, self.last_mismatch = 1, INFINITY

    cdef bint is_linear(self) noexcept nogil:
        return self.malfare.p == 1

    cdef bint is_exact(self) noexcept nogil:
        return self.malfare.p <= tuning.FIRST_SOFT_POWER

    cdef double value(self, const double *risks) noexcept nogil:
        return self.scale * power_mean(self.soft, risks)

    cdef void find_multipliers(self, const double *risks, double *multipliers) noexcept nogil:
        """The gradient of `value`."""
        if self.is_linear():
            copy(multipliers, self.weights, self.soft.count)
        else:
            subgradient(self.soft, risks, multipliers)
            rescale(multipliers, self.scale, self.soft.count)

    cdef double feasible_factor(self, const double *multipliers) noexcept nogil:
        """What brings these to a dual norm of 1, where they bound the true malfare below."""
        cdef Py_ssize_t g = self.soft.count
        copy(self.feasible, multipliers, g)
        make_dual_feasible(self.malfare, self.feasible)
        return norm_one(self.feasible, g) / norm_one(multipliers, g)

    cdef double growth(self, Py_ssize_t group, double ratio) noexcept nogil:
        """The factor by which to move the weight of a group whose risk is `ratio` of the mean."""
        cdef double reached = self.soft.p / self.malfare.p
        cdef double by_risk = max(pow(ratio, self.soft.p), tuning.LEAST_WEIGHT_KEPT)
        return pow(by_risk, 1 - reached) * pow(
            self.malfare.weights[group] / self.weights[group], reached
        )

    cdef double unrest(self, const double *risks) noexcept nogil:
        """About how much a search could gain after `adjust`: the variance of the log growths."""
        cdef double shift, first = 0, second = 0, mean = power_mean(self.soft, risks)
        cdef Py_ssize_t j
        for j in range(self.soft.count):
            shift = log(self.growth(j, risks[j] / mean))
            first += self.weights[j] * shift
            second += self.weights[j] * shift * shift
        return mean * (second - first * first) / self.soft.p

    cdef void adjust(self, const double *risks, double mismatch) noexcept nogil:
        """`mismatch` is what the softening adds to the gap at these risks."""
        cdef Py_ssize_t j, g = self.soft.count
        cdef double mean = power_mean(self.soft, risks)
        for j in range(g):
            self.weights[j] = max(self.weights[j] * self.growth(j, risks[j] / mean),
                                  tuning.LEAST_SOFT_WEIGHT)
        rescale(self.weights, 1 / norm_one(self.weights, g), g)
        if mismatch > tuning.SLOW_MISMATCH * self.last_mismatch:
            self.soft.p = min(2 * self.soft.p, self.malfare.p, tuning.LAST_SOFT_POWER)
        self.last_mismatch = mismatch
        subgradient(self.soft, risks, self.unscaled)
        self.scale = self.feasible_factor(self.unscaled)
