"""Geometry of the l1 ball."""
from libc.float cimport DBL_EPSILON
from libc.math cimport copysign, fabs

cimport fairpool._core.tuning as tuning
from .vectors cimport index_of_max_abs, norm_one, rescale


cdef double inner_radius(double radius, Py_ssize_t count) noexcept nogil:
    """A radius whose points stay in the ball in whatever order their norm is summed."""
    return radius * (1 - (count + 4) * DBL_EPSILON)


cdef void shrink_into_ball(double *point, double radius, Py_ssize_t count) noexcept nogil:
    cdef double norm = norm_one(point, count)
    if norm > radius:
        rescale(point, radius / norm, count)


cdef double project_to_boundary(double *point, const double *softness, double radius,
                                Py_ssize_t count) noexcept nogil:
    """Bring a point outside the ball to its boundary, shrinking each coordinate in proportion to
    its `softness` until it reaches 0 (Michelot's method). Return that proportion."""
    cdef double norm, yielding, pressure = 0, previous = -1
    cdef Py_ssize_t k
    while pressure > previous:
        norm = yielding = 0
        for k in range(count):
            if fabs(point[k]) > pressure * softness[k]:
                norm += fabs(point[k])
                yielding += softness[k]
        previous = pressure
        if yielding > 0:
            pressure = max(pressure, (norm - radius) / yielding)
    for k in range(count):
        point[k] = copysign(max(fabs(point[k]) - pressure * softness[k], 0.0), point[k])
    return pressure


cdef double step_to_boundary(const double *point, const double *step, double radius,
                             Py_ssize_t count) noexcept nogil:
    """The largest fraction of `step`, up to 1, that keeps `point` in the ball."""
    cdef double fraction = 1, previous, offset, slope, sign
    cdef Py_ssize_t k
    # The norm is convex and piecewise linear along the step, so Newton's method is finite.
    while fraction > 0:
        offset = slope = 0
        for k in range(count):
            sign = copysign(1, point[k] + fraction * step[k])
            offset += sign * point[k]
            slope += sign * step[k]
        if not (offset + fraction * slope > radius and slope > 0):
            return fraction
        previous, fraction = fraction, (radius - offset) / slope
        if not fraction < previous:
            return previous
    return 0


cdef struct Line:
    double intercept
    double slope


cdef inline Line dual_piece(double entry, double normal_entry, double sign, double limit,
                            double radius) noexcept nogil:
    return Line(radius * sign * entry, limit - radius * sign * normal_entry)


cdef double cut_ball_support(const double *direction, const double *normal, double limit,
                             double radius, Py_ssize_t count) noexcept nogil:
    """Bound `direction·x` from above over the part of the ball where `normal·x <= limit`.

    Every multiplier `m >= 0` gives the bound `m·limit + radius·max|direction - m·normal|`.
    That is convex and piecewise linear in `m`: cross a falling piece with a rising one, and
    replace one of them by the piece found there, until the lowest corner is reached.
    """
    cdef Py_ssize_t j, k = index_of_max_abs(direction, count)
    cdef double whole = radius * fabs(direction[k])
    cdef double best = whole, multiplier, residual, largest, value
    cdef Line piece, rising, falling
    cdef Line *side
    falling = dual_piece(direction[k], normal[k], copysign(1, direction[k]), limit, radius)
    k = index_of_max_abs(normal, count)
    rising = dual_piece(direction[k], normal[k], -copysign(1, normal[k]), limit, radius)
    if not (falling.slope < 0 <= rising.slope):
        return whole
    for _ in range(tuning.MAX_SUPPORT_PIECES):
        multiplier = (falling.intercept - rising.intercept) / (rising.slope - falling.slope)
        if not multiplier >= 0:
            break
        largest = 0
        for j in range(count):
            residual = direction[j] - multiplier * normal[j]
            if fabs(residual) >= fabs(largest):
                k, largest = j, residual
        value = multiplier * limit + radius * fabs(largest)
        value += 2 * DBL_EPSILON * (whole + multiplier * fabs(limit) + radius * fabs(largest))
        if value < best:
            best = value
        piece = dual_piece(direction[k], normal[k], copysign(1, largest), limit, radius)
        side = &falling if piece.slope < 0 else &rising
        if piece.slope == side.slope and piece.intercept == side.intercept:
            break
        side[0] = piece
    return best
