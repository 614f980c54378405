/* The losses, and what the solvers need to know of each. Their formulas are in losses.h. */
#ifndef FAIRPOOL_LOSS_KINDS_H
#define FAIRPOOL_LOSS_KINDS_H

#include <math.h>
#include <stdlib.h>

/* Choose by loss only in a `switch` without a `default`: a loss that it lacks will not compile. */
#pragma GCC diagnostic error "-Wswitch"

typedef enum { FP_LOGISTIC, FP_SQUARED } fp_loss;

/* Whether the loss is a quadratic in the score, so that one Hessian is exact everywhere. */
static inline int fp_is_quadratic(fp_loss loss) {
    switch (loss) {
    case FP_LOGISTIC: return 0;
    case FP_SQUARED: return 1;
    }
    abort();
}

/* A bound on the root mean square of the loss's slope, over rows whose mean loss is `risk`.
 * The certificates' allowances for rounding rest on it. */
static inline double fp_slope_bound(fp_loss loss, double risk) {
    switch (loss) {
    case FP_LOGISTIC: return 1;
    case FP_SQUARED: return 2 * sqrt(risk);
    }
    abort();
}

#endif
