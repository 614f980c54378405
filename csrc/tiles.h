/* Opening a tile, its two products with a vector, and the names of per-instruction-set symbols. */
#ifndef FAIRPOOL_TILES_H
#define FAIRPOOL_TILES_H

#include "kernels.h"
#include "simd.h"

#define JOIN(name, suffix) name##_##suffix
#define EXPAND_AND_JOIN(name, suffix) JOIN(name, suffix)
#define FOR_THIS_SET(name) EXPAND_AND_JOIN(name, FP_SET)

#define TILE_VECTORS (FP_TILE_ROWS / LANES)
#define EACH_VECTOR(v) UNROLL for (int v = 0; v < TILE_VECTORS; v++)

fp_summarise FOR_THIS_SET(fp_summarise);
fp_add_spread FOR_THIS_SET(fp_add_spread);
fp_add_hashes FOR_THIS_SET(fp_add_hashes);
fp_pack FOR_THIS_SET(fp_pack);
fp_sum_losses FOR_THIS_SET(fp_sum_losses_double), FOR_THIS_SET(fp_sum_losses_single);
fp_combine FOR_THIS_SET(fp_combine);
fp_add_outer_products FOR_THIS_SET(fp_add_outer_products);
fp_dot_rows FOR_THIS_SET(fp_dot_rows);
fp_score_block FOR_THIS_SET(fp_score_block);
fp_add_block FOR_THIS_SET(fp_add_block);
fp_differentiate FOR_THIS_SET(fp_differentiate);
fp_find_moments FOR_THIS_SET(fp_find_moments);
fp_sum_terms FOR_THIS_SET(fp_sum_terms);
fp_find_log_evidence FOR_THIS_SET(fp_find_log_evidence);
fp_mix_bets FOR_THIS_SET(fp_mix_bets);
fp_solve_bets FOR_THIS_SET(fp_solve_bets);

/* Both products take up to this many vectors at once, which then share each load of the tile.
 * A vector's sums run in the same order whatever its company, so results never depend on it. */
#define TOGETHER (VECTOR_BYTES == 64 ? 4 : 3)
#define EACH_OF(count, b) UNROLL for (int b = 0; b < count; b++)

typedef vec tile_vector[TILE_VECTORS];

INLINE ptrdiff_t at_most(ptrdiff_t value, ptrdiff_t limit) { return value < limit ? value : limit; }

/* Tiles with the same columns lie side by side, and a product can keep its sums in registers across
 * such a run. */
INLINE int run_length(const fp_tile *first, const fp_tile *end, int longest) {
    int run = 1;
    while (run < longest && first + run < end && first[run].columns == first->columns &&
           first[run].width == first->width)
        run++;
    return run;
}

INLINE void open_tile(int floats, int full, const fp_tile *tile, const double *offsets,
                      real *restrict room) {
    const int rows = full ? FP_TILE_ROWS : tile->rows, height = full ? FP_TILE_ROWS : tile->height;
    for (int k = 0; k < tile->width; k++) {
        const double offset = floats ? offsets[tile->columns[k]] : 0;
        for (int r = 0; r < FP_TILE_ROWS; r++) {
            const double value = floats ? ((const float *)tile->values)[k * height + r] - offset
                                        : ((const double *)tile->values)[k * height + r];
            room[k * FP_TILE_ROWS + r] = (real)(r < rows ? value : 0);
        }
    }
}

/* The values of a run of tiles in the working precision, with 32 rows a column. Unless they are
 * stored so, they are copied to `room`. */
static inline const real *opened(fp_span span, const fp_tile *first, int length, real *room) {
    const double *offsets = span.float_offsets;
    if (sizeof(real) == sizeof(double) && !offsets && first[length - 1].height == FP_TILE_ROWS)
        return first->values;
    for (int t = 0; t < length; t++) {
        real *place = room + t * first->width * FP_TILE_ROWS;
        const int full = first[t].rows == FP_TILE_ROWS;
        if (offsets && full) open_tile(1, 1, first + t, offsets, place);
        else if (offsets) open_tile(1, 0, first + t, offsets, place);
        else if (full) open_tile(0, 1, first + t, offsets, place);
        else open_tile(0, 0, first + t, offsets, place);
    }
    return room;
}

/* `values` are the tile's, opened. */
INLINE void compute_scores(int count, const fp_tile *tile, const real *values,
                           const real *const *coefs, tile_vector *scores) {
    const int strip = count == 1 || TILE_VECTORS < ABREAST ? TILE_VECTORS : ABREAST;
    for (int first = 0; first < TILE_VECTORS; first += strip) {
        vec sums[TOGETHER][TILE_VECTORS];
        EACH_OF(count, b) EACH_OF(strip, v) sums[b][v] = splat(0);
        for (int k = 0; k < tile->width; k++) {
            vec weights[TOGETHER];
            EACH_OF(count, b) weights[b] = splat(coefs[b][tile->columns[k]]);
            EACH_OF(strip, v) {
                vec column = load(values + k * FP_TILE_ROWS + (first + v) * LANES);
                EACH_OF(count, b) sums[b][v] += weights[b] * column;
            }
        }
        EACH_OF(count, b) EACH_OF(strip, v) scores[b][first + v] = sums[b][v];
    }
}

/* A run of tiles, opened. */
typedef struct {
    const real *values;
    const int32_t *columns;
    int width, length;
} tile_run;

/* `weights` has FP_MAX_BATCH entries for each tile of the run. */
INLINE void add_weighted_columns(int count, int n_columns, int first, tile_run run,
                                 const tile_vector *weights, vec *restrict running,
                                 ptrdiff_t stride) {
    const int32_t *columns = run.columns + first;
    const real *values = run.values + first * FP_TILE_ROWS;
    vec sums[TOGETHER][ABREAST];
    EACH_OF(count, b) EACH_OF(n_columns, k) sums[b][k] = running[b * stride + columns[k]];
    for (int t = 0; t < run.length; t++) {
        _Pragma("GCC unroll 1") for (int v = 0; v < TILE_VECTORS; v++)
            EACH_OF(n_columns, k) {
                vec column = load(values + k * FP_TILE_ROWS + v * LANES);
                EACH_OF(count, b) sums[b][k] += weights[b][v] * column;
            }
        values += run.width * FP_TILE_ROWS;
        weights += FP_MAX_BATCH;
    }
    EACH_OF(count, b) EACH_OF(n_columns, k) running[b * stride + columns[k]] = sums[b][k];
}

/* Add the rows, each times its weight, to one running vector per feature. */
INLINE void add_weighted_rows(int count, tile_run run, const tile_vector *weights, vec *running,
                              ptrdiff_t stride) {
    int k = 0;
    UNROLL for (int n = ABREAST; n >= 1; n--)
        for (; k + n <= run.width; k += n)
            add_weighted_columns(count, n, k, run, weights, running, stride);
}

/* Run the statement over 0 <= b < total, with `count` a constant that inlining can use. */
#define IN_BLOCKS(total, b, count, statement)                 \
    do {                                                      \
        int b = 0;                                            \
        UNROLL for (int count = TOGETHER; count >= 1; count--) \
            for (; b + count <= (total); b += count) statement; \
    } while (0)

#endif
