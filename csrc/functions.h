/* Functions of a vector of doubles, each right to a few rounding errors of 1. */
#ifndef FAIRPOOL_FUNCTIONS_H
#define FAIRPOOL_FUNCTIONS_H

#include <math.h>

#include "simd.h"

INLINE vec magnitude(vec x) { return (vec)((bits)x & ~SIGN_BIT); }

/* These three give a limit where `x` is NaN. */
INLINE vec cut_above(vec x, double high) { return smaller(x, splat(high)); }
INLINE vec cut_below(vec x, double low) { return larger(x, splat(low)); }
INLINE vec clip(vec x, double low, double high) { return cut_above(cut_below(x, low), high); }

INLINE vec square_root(vec x) {
    UNROLL for (int lane = 0; lane < LANES; lane++) x[lane] = sqrt(x[lane]);
    return x;
}

/* Highest power first. The even and the odd powers form two chains, which run side by side. */
INLINE vec polynomial(const double *series, int count, vec x) {
    vec chains[2] = {splat(series[0]), splat(series[1])};
    UNROLL for (int k = 2; k < count; k++) chains[k % 2] = chains[k % 2] * (x * x) + series[k];
    return chains[count % 2] * x + chains[1 - count % 2];
}

/* For x <= 700. Above 0 the relative error is up to x rounding errors. NaN gives 0. */
INLINE vec exponential(vec x) {
    vec abreast[ABREAST] = {x};
    exp_negative(abreast);
    return abreast[0];
}

INLINE vec logistic(vec x) { return 1 / (1 + exponential(cut_above(-x, 700))); }

/* For a positive normal x = m·2^e, with m within √2 of 1: ln m = 2·atanh((m - 1)/(m + 1)). */
INLINE vec logarithm(vec x) {
    static const double series[] = {2.0 / 19, 2.0 / 17, 2.0 / 15, 2.0 / 13, 2.0 / 11,
                                    2.0 / 9,  2.0 / 7,  2.0 / 5,  2.0 / 3,  2.0};
    const bits one = (bits)splat(1);
    const bits biased = ((bits)x + (one - (bits)splat(M_SQRT1_2))) >> MANTISSA_BITS;
    const vec m = (vec)((bits)x - (biased << MANTISSA_BITS) + one);
    /* A whole number in the low bits of 2^52 is added to it. */
    const vec e = (vec)(biased | (bits)splat(0x1p52)) - (0x1p52 + 1023);
    const vec ratio = (m - 1) / (m + 1);
    return e * M_LN2 + ratio * polynomial(series, sizeof series / sizeof *series, ratio * ratio);
}

typedef struct {
    vec density, cdf;
} normal_law;

/* Beyond this many deviations, the density and the tail are under 2e-18 and count as 0. */
#define FAR_TAIL 9

/* The standard normal law at x. The series is a Chebyshev fit, in (t - 4)/(t + 4), of the tail
 * over the density for 0 <= t <= FAR_TAIL. */
INLINE normal_law normal(vec x) {
    static const double series[] = {
        -4.961091963322005e-09, 1.146764269975313e-07,   8.860990007903077e-07,
        1.7815704919825328e-06, -2.1738868002630914e-06, -1.0884714712161877e-05,
        1.1596706391435685e-05, 7.18281757644842e-05,    -0.0001141827879621937,
        -0.0004692024937370292, 0.001601268075719381,    0.0012722694521626015,
        -0.021286526603913777,  0.07736659066569969,     -0.17974381473423015,
        0.31177255821090455,    -0.4271237467660518,     0.23665238291356078};
    const vec t = cut_above(magnitude(x), FAR_TAIL);
    const bits near = (bits)(t < FAR_TAIL);
    vec density = {0}, tail = {0};
    if (any_lane(near)) { /* most rows are far from any corner */
        density = keep(near, exponential(-t * t / 2) * (1 / sqrt(2 * M_PI)));
        tail = density * polynomial(series, sizeof series / sizeof *series, (t - 4) / (t + 4));
    }
    return (normal_law){density, choose((bits)(x > 0), 1 - tail, tail)};
}

#endif
