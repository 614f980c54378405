/* The pass over the rows: scores, loss and gradient fused, for several coefficient vectors while
 * a tile is in cache. Compiled once per instruction set and precision. */
#include "losses.h"
#include "tiles.h"

/* `values` in the working precision, using `room` if that takes a copy. */
INLINE const real *narrowed(const double *restrict values, ptrdiff_t count, real *restrict room) {
    if (sizeof(real) == sizeof(double)) return (const real *)values;
    for (ptrdiff_t k = 0; k < count; k++) room[k] = (real)values[k];
    return room;
}

INLINE void sum_losses(fp_loss loss, fp_span span, const double *const *exact_coefs, int count,
                       int with_gradient, double *scratch, double *sums) {
    const ptrdiff_t d = span.n_features;
    vec *gradients = (vec *)scratch;
    real *tile_room = (real *)(gradients + count * d), *coef_room = tile_room + d * FP_TILE_ROWS;
    real target_room[FP_TILE_ROWS];
    const real *coefs[FP_MAX_BATCH];
    loss_total totals[FP_MAX_BATCH];
    for (int b = 0; b < count; b++) {
        coefs[b] = narrowed(exact_coefs[b], d, coef_room + b * d);
        totals[b] = (loss_total){.product = splat(1)};
    }
    memset(gradients, 0, count * d * sizeof(vec));

    for (const fp_tile *tile = span.tiles; tile < span.tiles + span.n_tiles; tile++) {
        const real *values = narrowed(tile->values, tile->width * FP_TILE_ROWS, tile_room);
        const real *targets = narrowed(tile->targets, FP_TILE_ROWS, target_room);
        /* Stage by stage, so that one vector's long waits overlap with the next one's work. */
        tile_vector scores[FP_MAX_BATCH];
        IN_BLOCKS(count, b, n, compute_scores(n, tile, values, coefs + b, scores + b));
        for (int b = 0; b < count; b++)
            for (int v = 0; v < TILE_VECTORS; v += ABREAST)
                add_losses(loss, scores[b] + v, targets + v * LANES, totals + b);
        if (with_gradient)
            IN_BLOCKS(count, b, n,
                      add_weighted_rows(n, tile, values, scores + b, gradients + b * d, d));
    }

    for (int b = 0; b < count; b++, sums += d + 1) {
        for (ptrdiff_t k = 0; k < d; k++) sums[k] = add_lanes(gradients[b * d + k]);
        sums[d] = finish_total(totals[b]);
    }
}

#ifdef FP_SINGLE
#define EXPORTED FOR_THIS_SET(fp_sum_losses_single)
#else
#define EXPORTED FOR_THIS_SET(fp_sum_losses_double)
#endif

void EXPORTED(fp_loss loss, fp_span span, const double *const *coefs, int count, int with_gradient,
              double *scratch, double *sums) {
    /* A constant loss gives each its own inlined loop. */
    switch (loss) {
    case FP_LOGISTIC:
        sum_losses(FP_LOGISTIC, span, coefs, count, with_gradient, scratch, sums);
        return;
    case FP_SQUARED:
        sum_losses(FP_SQUARED, span, coefs, count, with_gradient, scratch, sums);
        return;
    }
    abort();
}
