/* Each loss as a function of the score and the target, a few vectors of rows at a time. */
#ifndef FAIRPOOL_LOSSES_H
#define FAIRPOOL_LOSSES_H

#include <math.h>

#include "kernels.h"
#include "tiles.h"

/* The vectors abreast are the next ones of a tile. Where a tile has fewer than that, they go round
 * it again, for the next coefficient vector and its total. */
#define TARGETS(v) load(targets + (v) % TILE_VECTORS * LANES)
#define TOTAL(v) totals[(v) / TILE_VECTORS]
#define TOTALS_ABREAST ((ABREAST + TILE_VECTORS - 1) / TILE_VECTORS)

/* A running total of `sum + ln(product · 2^doublings)`: one logarithm serves a whole span. */
typedef struct {
    vec sum, product;
    bits doublings;
} loss_total;

INLINE void carry_doublings(loss_total *total) {
    bits excess = ((bits)total->product - (bits)splat(1)) >> MANTISSA_BITS;
    total->doublings += excess;
    total->product = (vec)((bits)total->product - (excess << MANTISSA_BITS));
}

INLINE double finish_total(loss_total total) {
    real product = 1;
    word doublings = 0;
    for (int lane = 0; lane < LANES; lane++) {
        product *= total.product[lane];
        doublings += total.doublings[lane];
    }
    return add_lanes(total.sum) + (log(product) + doublings * M_LN2);
}

/* exp(-|score|), and 0 on padding rows, whose target is 0. */
INLINE void logistic_odds(const vec *scores, const real *targets, vec *odds) {
    EACH_ABREAST(v) odds[v] = (vec)((bits)scores[v] | SIGN_BIT);
    exp_negative(odds);
    EACH_ABREAST(v) odds[v] = keep((bits)(TARGETS(v) != 0), odds[v]);
}

INLINE void add_logistic_losses(vec *scores, const real *targets, loss_total *totals) {
    vec odds[ABREAST];
    logistic_odds(scores, targets, odds);
    EACH_ABREAST(v) {
        bits flip = ~(bits)TARGETS(v) & SIGN_BIT; /* times -target */
        vec deficit = (vec)((bits)scores[v] ^ flip);
        bits wrong = (bits)(deficit > 0);
        TOTAL(v).sum += keep(wrong, deficit);
        TOTAL(v).product *= 1 + odds[v];
        scores[v] = (vec)((bits)choose(wrong, splat(1), odds[v]) ^ flip) / (1 + odds[v]);
    }
    EACH_OF(TOTALS_ABREAST, b) carry_doublings(totals + b);
}

/* Far on the wrong side the logistic loss is steep but straight, and Newton's step would be
 * endless. Past FAR_DEFICIT its curvature is taken to be FAR_CURVATURE / deficit, which meets the
 * true curve there. bench/stress.py exercises both. */
#define FAR_DEFICIT 6
#define FAR_CURVATURE 0.015

INLINE void find_logistic_curvatures(vec *scores, const real *targets) {
    vec odds[ABREAST];
    logistic_odds(scores, targets, odds);
    EACH_ABREAST(v) {
        vec deficit = -TARGETS(v) * scores[v];
        bits far = (bits)(deficit > FAR_DEFICIT);
        scores[v] = choose(far, splat(FAR_CURVATURE), odds[v]) /
                    choose(far, deficit, (1 + odds[v]) * (1 + odds[v]));
    }
}

INLINE void add_squared_losses(vec *scores, const real *targets, loss_total *totals) {
    EACH_ABREAST(v) {
        vec residual = scores[v] - TARGETS(v);
        TOTAL(v).sum += residual * residual;
        scores[v] = residual + residual;
    }
}

INLINE void find_squared_curvatures(vec *scores) { EACH_ABREAST(v) scores[v] = splat(2); }

/* Add the rows' losses to `totals`, and replace each score by the derivative there. */
INLINE void add_losses(fp_loss loss, vec *scores, const real *targets, loss_total *totals) {
    switch (loss) {
    case FP_LOGISTIC: add_logistic_losses(scores, targets, totals); return;
    case FP_SQUARED: add_squared_losses(scores, targets, totals); return;
    }
    abort();
}

/* Replace each score by the second derivative there, for steering only. */
INLINE void find_curvatures(fp_loss loss, vec *scores, const real *targets) {
    switch (loss) {
    case FP_LOGISTIC: find_logistic_curvatures(scores, targets); return;
    case FP_SQUARED: find_squared_curvatures(scores); return;
    }
    abort();
}

#endif
