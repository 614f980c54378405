/* Vectors of doubles as wide as the instruction set being compiled for (GCC and Clang). */
#ifndef FAIRPOOL_SIMD_H
#define FAIRPOOL_SIMD_H

#include <stdint.h>
#include <string.h>

#ifdef __AVX2__
#define LANES 4
#else
#define LANES 2
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

typedef double vec __attribute__((vector_size(8 * LANES)));
typedef uint64_t bits __attribute__((vector_size(8 * LANES)));

#define SIGN_BIT ((uint64_t)1 << 63)

INLINE vec load(const double *from) {
    vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE void store(double *to, vec value) { memcpy(to, &value, sizeof value); }

INLINE vec splat(double value) { return value - (vec){0}; }

INLINE vec keep(bits mask, vec value) { return (vec)(mask & (bits)value); }

INLINE vec choose(bits mask, vec yes, vec no) {
    return (vec)((mask & (bits)yes) | (~mask & (bits)no));
}

INLINE double add_lanes(vec value) {
#if LANES == 4
    return (value[0] + value[2]) + (value[1] + value[3]);
#else
    return value[0] + value[1];
#endif
}

/* exp(x) for x <= 0, to a rounding error; 0 below -700. libm's would not vectorise. */
INLINE vec exp_negative(vec x) {
    /* Chebyshev fit of (exp(r) - 1) / r on |r| <= ln(2) / 2, highest power first. */
    static const double series[] = {
        2.5105217004720745e-08, 2.7626371065696354e-07, 2.7557255400206422e-06,
        2.480150431378554e-05,  0.00019841269874820627, 0.001388888893251478,
        0.008333333333326136,   0.041666666666573066,   0.1666666666666667,
        0.5000000000000006,     1.0,                    1.0};
    const double rounder = 0x1.8p52; /* adding it leaves the nearest integer in the low bits */
    vec shifted = x * 1.4426950408889634 + rounder;
    vec power = shifted - rounder;
    vec r = x - power * 0x1.62e42feep-1 - power * 0x1.a39ef35793c76p-33;
    vec sum = splat(series[0]);
    UNROLL for (int k = 1; k < 12; k++) sum = sum * r + series[k];
    return keep((bits)(x > -700.0), (vec)((bits)sum + ((bits)shifted << 52)));
}

#endif
