/* Operations on vectors too short to repay a call through the kernel table. */
#ifndef FAIRPOOL_VECTORS_H
#define FAIRPOOL_VECTORS_H

#include <math.h>
#include <stddef.h>

static inline double fp_dot(const double *a, const double *b, ptrdiff_t count) {
    double sums[4] = {0.0};
    ptrdiff_t k = 0;
    for (; k + 4 <= count; k += 4)
        for (int lane = 0; lane < 4; lane++) sums[lane] += a[k + lane] * b[k + lane];
    for (; k < count; k++) sums[0] += a[k] * b[k];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

static inline void fp_add_scaled(double *restrict out, double scale, const double *restrict values,
                                 ptrdiff_t count) {
    for (ptrdiff_t k = 0; k < count; k++) out[k] += scale * values[k];
}

static inline void fp_rotate(double *restrict a, double *restrict b, double cosine, double sine,
                             ptrdiff_t count) {
    for (ptrdiff_t k = 0; k < count; k++) {
        double first = a[k];
        a[k] = cosine * first + sine * b[k];
        b[k] = cosine * b[k] - sine * first;
    }
}

/* A rotation, or with a sign of -1 a hyperbolic one, whose second half reads the first's result.
 * That keeps the hyperbolic one stable. `growth` is the root of 1 + sign * ratio^2. */
static inline void fp_rotate_in_turn(double *restrict a, double *restrict b, double growth,
                                     double ratio, double sign, ptrdiff_t count) {
    const double cosine = 1 / growth, sine = sign * ratio * cosine;
    for (ptrdiff_t k = 0; k < count; k++) {
        a[k] = cosine * a[k] + sine * b[k];
        b[k] = growth * b[k] - ratio * a[k];
    }
}

#endif
