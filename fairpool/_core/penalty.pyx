"""What a wide fit adds to the malfare: a ridge, a lasso and a ball, each of which may be absent."""
import numpy as np

cimport cython
from libc.math cimport INFINITY, fabs

from .ball cimport inner_radius, project_to_boundary, shrink_into_ball
from .vectors cimport norm_one


@cython.final
cdef class Penalty:
    """`ridge·coef²/2 + lasso·|coef|`, for coefficients whose l1 norm is at most `radius`."""

    def __cinit__(self, const double[::1] ridge, const double[::1] lasso, double radius):
        self.ridge, self.lasso, self.radius, self.count = ridge, lasso, radius, ridge.shape[0]
        self.has_corners = radius < INFINITY or np.any(lasso)

    cdef double value(self, const double *coef) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t k
        for k in range(self.count):
            total += self.ridge[k] * coef[k] * coef[k]
        return total / 2 + self.lasso_value(coef)

    cdef double lasso_value(self, const double *coef) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t k
        for k in range(self.count if self.has_corners else 0):
            total += self.lasso[k] * fabs(coef[k])
        return total

    cdef double confine(self, double *coef, const double *softness) noexcept nogil:
        """Project into the ball, and return the pressure that this took."""
        cdef double pressure, radius = inner_radius(self.radius, self.count)
        if radius == INFINITY or norm_one(coef, self.count) <= radius:
            return 0
        pressure = project_to_boundary(coef, softness, radius, self.count)
        shrink_into_ball(coef, radius, self.count)
        return pressure

    cdef double least_with(self, const double *coef, const double *slope, double factor,
                           const double *diagonal, double flattest, double price) noexcept nogil:
        """A lower bound over `x` on the penalty plus `factor · slope·(x - coef)`.

        Any `price` of the norm gives one, and the ball's multiplier gives the best. A `flattest`
        above 0 assumes a curvature around `coef` of at least that share of `diagonal`.
        """
        cdef double assumed, pull, total = 0
        cdef Py_ssize_t k
        if self.radius < INFINITY and flattest == 0:
            for k in range(self.count):
                if self.ridge[k] == 0:
                    price = max(price, fabs(factor * slope[k]) - self.lasso[k])
        for k in range(self.count):
            assumed = max(flattest * diagonal[k] - self.ridge[k], 0.0)
            total += coef[k] * (assumed * coef[k] / 2 - factor * slope[k])
            pull = max(fabs(assumed * coef[k] - factor * slope[k]) - self.lasso[k] - price, 0.0)
            if pull > 0:
                total -= pull * pull / (2 * (self.ridge[k] + assumed))
        return total - price * self.radius if price > 0 else total
