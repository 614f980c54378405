/* Each loss as a function of the score and the target, a vector of rows at a time. */
#ifndef FAIRPOOL_LOSSES_H
#define FAIRPOOL_LOSSES_H

#include <math.h>

#include "kernels.h"
#include "simd.h"

/* A running total of `sum + ln(product)`: one logarithm serves hundreds of rows. */
typedef struct {
    vec sum, product;
} loss_total;

INLINE double finish_total(loss_total total) {
    double sum = add_lanes(total.sum);
    for (int lane = 0; lane < LANES; lane++) sum += log(total.product[lane]);
    return sum;
}

/* exp(-|score|), and 0 on padding rows, whose target is 0. */
INLINE vec logistic_odds(vec score, vec target) {
    return keep((bits)(target != 0.0), exp_negative((vec)((bits)score | SIGN_BIT)));
}

/* Add the rows' losses to `total` and return the derivative in the score. */
INLINE vec add_loss(fp_loss loss, vec score, vec target, loss_total *total) {
    if (loss == FP_SQUARED) {
        vec residual = score - target;
        total->sum += residual * residual;
        return residual + residual;
    }
    vec deficit = (vec)((bits)score ^ (~(bits)target & SIGN_BIT)); /* -target * score */
    bits wrong = (bits)(deficit > 0.0);
    vec odds = logistic_odds(score, target);
    total->sum += keep(wrong, deficit);
    total->product *= 1.0 + odds;
    return -target * (choose(wrong, splat(1.0), odds) / (1.0 + odds));
}

/* The second derivative in the score, for steering only. Far on the wrong side the logistic loss
 * is steep but straight, and Newton's step would be endless: there it is given a floor. */
INLINE vec loss_curvature(fp_loss loss, vec score, vec target) {
    if (loss == FP_SQUARED) return splat(2.0);
    vec odds = logistic_odds(score, target), deficit = -target * score;
    return choose((bits)(deficit > 6.0), 0.015 / deficit, odds / ((1.0 + odds) * (1.0 + odds)));
}

#endif
