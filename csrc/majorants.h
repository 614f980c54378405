/* The moments of each majorant under Gaussian noise in the score. docs/theory.md defines the
 * majorants and proves these, and tests/metrics/test_majorants.py checks them by quadrature.
 *
 * A metric is scaled to [0, 1]. A classifier's targets are -1 and 1. A regression's scores and
 * targets are in units of the target's range. The caller cuts each mean at the ceiling, and
 * discards the rows whose noise is past the majorant's limit. */
#ifndef FAIRPOOL_MAJORANTS_H
#define FAIRPOOL_MAJORANTS_H

#include "functions.h"
#include "terms.h"

typedef struct {
    vec score, target;
    vec noise;        /* its variance, which is positive */
    double max_noise; /* the majorant's limit */
} noisy_row;

/* Of the majorant F: floor <= E F <= mean, and Var F <= variance. */
typedef struct {
    vec floor, mean, variance;
} moments;

/* The complement of a bias is the bias of this row. */
INLINE noisy_row mirrored(noisy_row row) {
    return (noisy_row){-row.score, -row.target, row.noise, row.max_noise};
}

/* ---- Probabilities ---- */

/* The `c` of the theory page: the part of the noise whose smoothing a majorant undoes. */
INLINE vec undone(vec noise) { return cut_above(noise, 0.5); }

/* Its `b`, from bounds on a function's fourth and second derivatives. */
INLINE vec smoothing_error(double fourth, double second, vec noise) {
    const vec part = undone(noise);
    return fourth / 8 * part * part + second / 2 * (noise - part);
}

/* At least the root mean square of w under the noise, where w = s²(1 - s) and s = logistic(-margin).
 * ln w is concave, so any tangent bounds it. The best lies towards the top of the bump. */
INLINE vec bump_size(vec margin, vec noise) {
    const vec lean = 2 * noise;
    const vec shift = lean * (2 - 3 * logistic(-margin)) / (1 + 0.4 * lean);
    const vec touch = clip(margin - shift, -60, 60);
    const vec odds = exponential(touch), wrong = 1 / (1 + odds), slope = 2 - 3 * wrong;
    const vec growth = exponential(cut_above(slope * (slope * lean / 2 + touch - margin), 300));
    return cut_above(wrong * wrong * wrong * odds * growth, 1);
}

/* For the Brier score or its complement, whose derivatives are at most these multiples of w. */
INLINE moments around_brier(vec floor, double fourth, double second, noisy_row row) {
    const vec noise = row.noise, bump = bump_size(row.target * row.score, noise);
    const vec offset = smoothing_error(0.2782, 0.1541, noise);
    const vec drift = smoothing_error(fourth, second, noise) * bump;
    const vec slope = cut_above((2 + 11.0 / 16 * undone(noise)) * bump, 0.3462);
    return (moments){floor, floor + offset + smaller(drift, offset), noise * slope * slope};
}

INLINE vec brier_score(noisy_row row) {
    const vec wrong = logistic(-(row.target * row.score));
    return wrong * wrong;
}

INLINE moments brier(noisy_row row) { return around_brier(brier_score(row), 2.725, 4, row); }

INLINE moments brier_complement(noisy_row row) {
    return around_brier(1 - brier_score(row), 16, 2, row);
}

INLINE moments probability_bias(noisy_row row) {
    const vec floor = (logistic(row.score) + (1 - row.target) / 2) / 2;
    const vec slope = (1 + undone(row.noise) / 4) / 8;
    const vec mean = floor + smoothing_error(0.1277, 0.0963, row.noise);
    return (moments){floor, mean, row.noise * slope * slope};
}

INLINE moments probability_bias_complement(noisy_row row) {
    return probability_bias(mirrored(row));
}

/* ---- Residuals. Below, ξ is standard normal. ---- */

INLINE vec square_variance(vec residual, vec noise) {
    return noise * (4 * residual * residual + 2 * noise);
}

/* E min((residual + √noise·ξ)², 1). */
INLINE vec capped_square_mean(vec residual, vec noise) {
    const vec spread = square_root(noise), steps = 1 / spread;
    const vec centre = smaller(magnitude(residual), 1 + 2 * FAR_TAIL * spread);
    const normal_law low = normal((-1 - centre) * steps), high = normal((1 - centre) * steps);
    const vec edges = (1 - centre) * low.density + (1 + centre) * high.density;
    return 1 + (centre * centre + noise - 1) * (high.cdf - low.cdf) - spread * edges;
}

INLINE moments squared_error(noisy_row row) {
    const vec residual = row.score - row.target, square = residual * residual;
    const vec variance = square_variance(residual, row.noise);
    return (moments){cut_above(square, 1), square + row.noise, variance};
}

INLINE moments squared_error_complement(noisy_row row) {
    const vec residual = row.score - row.target, floor = 1 - cut_above(residual * residual, 1);
    const vec mean = 1 + row.noise - capped_square_mean(residual, row.noise);
    return (moments){floor, mean, square_variance(residual, row.noise)};
}

/* E max(centre + spread·ξ, 0). */
INLINE vec ramp_mean(vec centre, vec spread) {
    const normal_law law = normal(centre * (1 / spread)); /* calls share the division */
    return centre * law.cdf + spread * law.density;
}

/* E clip(centre + spread·ξ, low, high). */
INLINE vec clipped_mean(vec centre, vec spread, double low, double high) {
    centre = smaller(larger(centre, low - FAR_TAIL * spread), high + FAR_TAIL * spread);
    const vec mean = low + ramp_mean(centre - low, spread) - ramp_mean(centre - high, spread);
    return clip(mean, low, high);
}

/* E min(|residual + spread·ξ|, cap). */
INLINE vec capped_absolute_mean(vec residual, vec spread, double cap) {
    const vec centre = smaller(magnitude(residual), cap + FAR_TAIL * spread);
    const vec beyond = ramp_mean(centre - cap, spread) + ramp_mean(-centre - cap, spread);
    return cut_above(2 * ramp_mean(centre, spread) - centre - beyond, cap);
}

/* The noise can push a residual past its cap. A majorant leaves it this much room there. */
INLINE double headroom(noisy_row row) { return 2 * sqrt(row.max_noise); }

/* The mean of the noise that is left over. */
INLINE vec overflow(noisy_row row) {
    return ramp_mean(splat(-headroom(row)), square_root(row.noise));
}

INLINE moments absolute_error(noisy_row row) {
    const vec residual = row.score - row.target, spread = square_root(row.noise);
    const vec mean = capped_absolute_mean(residual, spread, 1 + headroom(row)) + overflow(row);
    return (moments){cut_above(magnitude(residual), 1), mean, row.noise};
}

INLINE moments absolute_error_complement(noisy_row row) {
    const double height = M_2_SQRTPI; /* of the bump that makes up for the rounding of |e| at 0 */
    const double slope = 1 + height * exp(-0.5);
    const vec residual = row.score - row.target, spread = square_root(row.noise);
    const vec steps = residual / spread;
    const vec bump = height / M_SQRT2 * spread * exponential(-steps * steps / 4);
    const vec mean = 1 - capped_absolute_mean(residual, spread, 1) + bump;
    return (moments){1 - cut_above(magnitude(residual), 1), mean, slope * slope * row.noise};
}

INLINE moments residual_bias(noisy_row row) {
    const vec residual = row.score - row.target, spread = square_root(row.noise);
    const vec mean = clipped_mean(residual, spread, -1, 1 + headroom(row)) + overflow(row);
    return (moments){(clip(residual, -1, 1) + 1) / 2, (mean + 1) / 2, row.noise / 4};
}

INLINE moments residual_bias_complement(noisy_row row) { return residual_bias(mirrored(row)); }

#endif
