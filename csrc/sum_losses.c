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

/* A run spares the gradients' loads and stores, but should not crowd them out of the cache. */
enum { LONGEST_RUN = 4 };
_Static_assert(FP_MAX_BATCH * sizeof(vec) +
                       (LONGEST_RUN * FP_TILE_ROWS + FP_MAX_BATCH) * sizeof(real) <=
                   FP_SCRATCH_PER_COLUMN * sizeof(double),
               "the scratch must hold the gradients, a run opened and the coefficients narrowed");

/* Ask for one of FP_MAX_BATCH parts of a tile to come, or for several. Its first reading would
 * otherwise outrun the processor's own fetching, which rests while a batch's arithmetic goes on. */
INLINE void fetch_parts(fp_span span, const fp_tile *tile, int first, int count) {
    enum { LINE = 64 };
    const int entry_size = span.float_offsets ? sizeof(float) : sizeof(double);
    const int part = tile->width * entry_size * (FP_TILE_ROWS / FP_MAX_BATCH);
    for (int at = first * part; at < (first + count) * part; at += LINE)
        __builtin_prefetch((const char *)tile->values + at, 0, 2);
}

/* Add a tile's losses to `totals`, and leave the derivatives in `slopes`. Stage by stage, so that
 * one vector's long waits overlap with the next one's work. */
INLINE void add_tile_losses(fp_loss loss, fp_span span, const fp_tile *tile, const fp_tile *ahead,
                            const real *values, const real *const *coefs, int count,
                            tile_vector *slopes, loss_total *totals) {
    real target_room[FP_TILE_ROWS];
    const real *targets = narrowed(tile->targets, FP_TILE_ROWS, target_room);
    IN_BLOCKS(count, b, n, compute_scores(n, tile, values, coefs + b, slopes + b));
    for (int b = count; b % TOTALS_ABREAST; b++) EACH_VECTOR(v) slopes[b][v] = splat(0);
    for (int b = 0; b < count; b += TOTALS_ABREAST) {
        if (ahead) fetch_parts(span, ahead, b, TOTALS_ABREAST);
        for (int v = 0; v < TILE_VECTORS; v += ABREAST)
            add_losses(loss, (vec *)(slopes + b) + v, targets + v * LANES, totals + b);
    }
}

INLINE void sum_losses(fp_loss loss, fp_span span, const double *const *exact_coefs, int count,
                       int with_gradient, double *scratch, double *sums) {
    const ptrdiff_t d = span.n_features;
    vec *gradients = (vec *)scratch;
    real *run_room = (real *)(gradients + count * d);
    real *coef_room = run_room + LONGEST_RUN * d * FP_TILE_ROWS;
    const real *coefs[FP_MAX_BATCH];
    loss_total totals[FP_MAX_BATCH];
    for (int b = 0; b < count; b++) coefs[b] = narrowed(exact_coefs[b], d, coef_room + b * d);
    for (int b = 0; b < count || b % TOTALS_ABREAST; b++)
        totals[b] = (loss_total){.product = splat(1)};
    memset(gradients, 0, count * d * sizeof(vec));

    const fp_tile *end = span.tiles + span.n_tiles;
    for (const fp_tile *tile = span.tiles; tile < end;) {
        const int length = run_length(tile, end, LONGEST_RUN), size = tile->width * FP_TILE_ROWS;
        const tile_run run = {opened(span, tile, length, run_room), tile->columns, tile->width,
                              length};
        tile_vector slopes[LONGEST_RUN * FP_MAX_BATCH];
        for (int t = 0; t < length; t++, tile++)
            add_tile_losses(loss, span, tile, end - tile > length ? tile + length : NULL,
                            run.values + t * size, coefs, count, slopes + t * FP_MAX_BATCH, totals);
        if (with_gradient)
            IN_BLOCKS(count, b, n, add_weighted_rows(n, run, slopes + b, gradients + b * d, d));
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
