"""A wide fit's next step: quasi-Newton on a face of the penalty, where that is smooth.

A short step of the proximal gradient method chooses the face: which coefficients are not 0, and
their signs. This is the two-metric projection method of Gafni and Bertsekas.
"""
cimport cython
from libc.math cimport copysign, fabs

cimport fairpool._core.tuning as tuning
from .vectors cimport copy, norm_one


@cython.final
cdef class Stepper:
    def __cinit__(self, Penalty penalty, Secants secants):
        cdef Py_ssize_t d = penalty.count, d_if_corners = d * penalty.has_corners
        self.penalty, self.secants, self.arena = penalty, secants, Arena()
        self.gradient, self.direction = self.arena.doubles(d), self.arena.doubles(d)
        self.face, self.signs = self.arena.doubles(d_if_corners), self.arena.doubles(d_if_corners)
        self.outward = self.arena.doubles(d_if_corners)

    cdef void aim(self, const double *coef, const double *slope) noexcept nogil:
        """Find the direction from `coef`, where the risks have this `slope`."""
        cdef Py_ssize_t k, d = self.penalty.count
        self.coef = coef
        for k in range(d):
            self.gradient[k] = slope[k] + self.penalty.ridge[k] * coef[k]
            self.direction[k] = -self.gradient[k]
        if not self.penalty.has_corners:
            self.secants.solve(self.direction)
            return
        self.choose_face()
        for k in range(d):
            self.direction[k] = -self.face[k] * (
                self.gradient[k] + (self.penalty.lasso[k] + self.price) * self.signs[k]
            )
        self.secants.solve(self.direction)
        if self.on_boundary:
            self.keep_to_boundary()
        for k in range(d):
            self.direction[k] = self.direction[k] if self.face[k] else -coef[k]

    cdef void choose_face(self) noexcept nogil:
        cdef Py_ssize_t k, d = self.penalty.count
        cdef double *target = self.signs
        # The projection takes far fewer rounds from just under the last price than from 0.
        cdef double guess = tuning.PRICE_GUESS * self.price
        cdef double rest = self.step_proximally(guess, target)
        if rest == 0 and guess > 0:
            guess, rest = 0, self.step_proximally(0, target)
        self.price = guess + rest
        self.on_boundary = self.price > 0 or (
            norm_one(self.coef, d) > tuning.BOUNDARY_SHARE * self.penalty.radius
        )
        for k in range(d):
            if self.on_boundary or self.penalty.lasso[k] > 0:
                self.face[k] = target[k] != 0 and target[k] * self.coef[k] >= 0
                self.signs[k] = copysign(self.face[k], target[k])
            else:
                self.face[k], self.signs[k] = 1, 0
        self.secants.keep_to(self.face)

    cdef double step_proximally(self, double price, double *end) noexcept nogil:
        """Charge this price for the norm, and return how much more it takes to stay in the ball."""
        cdef double length, moved, scale = min(self.secants.scale, 1.0)
        cdef Py_ssize_t k
        for k in range(self.penalty.count):
            length = scale * self.secants.softness[k]
            moved = self.coef[k] - length * self.gradient[k]
            end[k] = copysign(max(fabs(moved) - length * (self.penalty.lasso[k] + price), 0.0),
                              moved)
        return self.penalty.confine(end, self.secants.softness) / scale

    cdef void keep_to_boundary(self) noexcept nogil:
        """Correct the price, so that the whole step ends on the boundary or pays nothing."""
        cdef Py_ssize_t d = self.penalty.count
        copy(self.outward, self.signs, d)
        self.secants.solve(self.outward)
        cdef double growth = self.secants.dot(self.signs, self.outward)
        if not growth > 0:
            return
        cdef double excess = (self.secants.dot(self.signs, self.coef) - self.penalty.radius
                              + self.secants.dot(self.signs, self.direction))
        cdef double rise = max(excess / growth, -self.price)
        self.secants.add(self.direction, -rise, self.outward)
        self.price += rise

    cdef double place(self, double fraction, double *end, double *step) noexcept nogil:
        """Go this far in the direction. Return the objective's change if it had no curvature."""
        cdef Py_ssize_t k, d = self.penalty.count
        for k in range(d):
            end[k] = self.coef[k] + fraction * self.direction[k]
        if self.penalty.has_corners:
            for k in range(d):
                end[k] = end[k] if end[k] * self.signs[k] >= 0 else 0
            self.penalty.confine(end, self.secants.softness)
        cdef double lasso_change = 0
        for k in range(d):
            step[k] = end[k] - self.coef[k]
        for k in range(d if self.penalty.has_corners else 0):
            lasso_change += self.penalty.lasso[k] * (fabs(end[k]) - fabs(self.coef[k]))
        return self.secants.dot(self.gradient, step) + lasso_change
