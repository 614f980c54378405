/* Vectors as wide as the instruction set being compiled for (GCC and Clang). They hold doubles,
 * or floats where FP_SINGLE is defined. */
#ifndef FAIRPOOL_SIMD_H
#define FAIRPOOL_SIMD_H

#include <float.h>
#include <stdint.h>
#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

/* `exp_negative` rounds by adding a constant and taking it away again. meson.build cancels the
 * usual flags that would undo that; these checks refuse the rest. */
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__
#error "fairpool needs IEEE arithmetic: remove -ffast-math and its kin from CFLAGS"
#endif
_Static_assert(FLT_EVAL_METHOD != 2 && FLT_EVAL_METHOD != -1,
               "fairpool needs IEEE arithmetic: on x86, add -msse2 -mfpmath=sse to CFLAGS");
_Static_assert(sizeof 0.1 == sizeof(double),
               "fairpool needs IEEE arithmetic: remove -fsingle-precision-constant from CFLAGS");

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#ifdef FP_SINGLE
typedef float real;
typedef uint32_t word;
#define LANES (VECTOR_BYTES / 4)
#define MANTISSA_BITS 23
#else
typedef double real;
typedef uint64_t word;
#define LANES (VECTOR_BYTES / 8)
#define MANTISSA_BITS 52
#endif

typedef real vec __attribute__((vector_size(VECTOR_BYTES)));
typedef word bits __attribute__((vector_size(VECTOR_BYTES)));

#define SIGN_BIT (~(~(word)0 >> 1))
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

/* A long chain of dependent steps is written for a few vectors side by side, step after step:
 * the processor looks too little ahead to overlap the chains by itself. */
#define ABREAST 4
#define EACH_ABREAST(v) UNROLL for (int v = 0; v < ABREAST; v++)

INLINE vec load(const real *from) {
    vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE vec load_floats(const float *from) {
    vec value = {0};
    UNROLL for (int lane = 0; lane < LANES; lane++) value[lane] = from[lane];
    return value;
}

INLINE void store(real *to, vec value) { memcpy(to, &value, sizeof value); }

#ifndef FP_SINGLE
/* The first `count` lanes only. The others are loaded as zeros, and their memory is not touched. */
INLINE vec load_part(const real *from, int count) {
    if (__builtin_constant_p(count) && count == LANES) return load(from);
#if VECTOR_BYTES == 64
    return _mm512_maskz_loadu_pd((1 << count) - 1, from);
#elif VECTOR_BYTES == 32
    return _mm256_maskload_pd(from, (__m256i)((__m256i){0, 1, 2, 3} < (long long)count));
#else
    return (vec){from[0], count > 1 ? from[1] : 0};
#endif
}

INLINE void store_part(real *to, vec value, int count) {
    if (count == LANES)
        store(to, value);
    else
#if VECTOR_BYTES == 64
        _mm512_mask_storeu_pd(to, (1 << count) - 1, value);
#else
        UNROLL for (int lane = 0; lane < LANES - 1; lane++)
            if (lane < count) to[lane] = value[lane];
#endif
}
#endif

INLINE vec splat(real value) { return value - (vec){0}; }

INLINE vec keep(bits mask, vec value) { return (vec)(mask & (bits)value); }

INLINE vec choose(bits mask, vec yes, vec no) {
    return (vec)((mask & (bits)yes) | (~mask & (bits)no));
}

#ifndef FP_SINGLE
/* Both give `b` if `a` is NaN. */
#if VECTOR_BYTES == 64
INLINE vec smaller(vec a, vec b) { return _mm512_min_pd(a, b); }
INLINE vec larger(vec a, vec b) { return _mm512_max_pd(a, b); }
#else
INLINE vec smaller(vec a, vec b) { return choose((bits)(a < b), a, b); }
INLINE vec larger(vec a, vec b) { return choose((bits)(a > b), a, b); }
#endif
#endif

INLINE int any_lane(bits mask) {
#if VECTOR_BYTES == 64
    return _mm512_test_epi64_mask((__m512i)mask, (__m512i)mask) != 0;
#else
    word any = 0;
    UNROLL for (int lane = 0; lane < LANES; lane++) any |= mask[lane];
    return any != 0;
#endif
}

/* Declare `half`, a vector of so many bytes, as the sum of the two halves of `whole`. */
#define FOLD(whole, half, bytes)                               \
    real __attribute__((vector_size(bytes))) half, half##s[2]; \
    memcpy(half##s, &whole, 2 * bytes);                        \
    half = half##s[0] + half##s[1]

INLINE real add_lanes(vec value) {
#if VECTOR_BYTES == 64
    FOLD(value, wide, 32);
    FOLD(wide, narrow, 16);
#elif VECTOR_BYTES == 32
    FOLD(value, narrow, 16);
#else
    vec narrow = value;
#endif
#ifdef FP_SINGLE
    return (narrow[0] + narrow[2]) + (narrow[1] + narrow[3]);
#else
    return narrow[0] + narrow[1];
#endif
}

/* exp(x) for x <= 0 to a rounding error, in place; libm's would not vectorise. The series are
 * Chebyshev fits on |r| <= ln(2) / 2, highest power first. */
INLINE void exp_negative(vec x[ABREAST]) {
#ifdef FP_SINGLE
    static const real series[] = {0.00836317905f, 0.0418756863f, 0.166665770f,
                                  0.499993719f,   1.0f,          1.0f};
    const real lowest = -80.0f;
#else
    static const real series[] = {
        2.5105217004720745e-08, 2.7626371065696354e-07, 2.7557255400206422e-06,
        2.480150431378554e-05,  0.00019841269874820627, 0.001388888893251478,
        0.008333333333326136,   0.041666666666573066,   0.1666666666666667,
        0.5000000000000006,     1.0,                    1.0};
    const real lowest = -700.0;
#endif
    /* Adding this leaves the nearest integer in the low bits. */
    const real rounder = (real)1.5 * ((word)1 << MANTISSA_BITS);
    vec shifted[ABREAST], r[ABREAST], sum[ABREAST];
    EACH_ABREAST(v) shifted[v] = x[v] * (real)1.4426950408889634 + rounder;
    /* ln 2 is rounded here, which errs by an ulp of |x|·exp(x): less than an ulp of 1. */
    EACH_ABREAST(v) r[v] = x[v] - (shifted[v] - rounder) * (real)0.6931471805599453;
    EACH_ABREAST(v) sum[v] = splat(series[0]);
    UNROLL for (size_t k = 1; k < sizeof series / sizeof *series; k++)
        EACH_ABREAST(v) sum[v] = sum[v] * r[v] + series[k];
    EACH_ABREAST(v) x[v] = keep((bits)(x[v] > lowest),
                                (vec)((bits)sum[v] + ((bits)shifted[v] << MANTISSA_BITS)));
}

#endif
