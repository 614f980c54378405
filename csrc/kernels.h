/* The vector kernels, compiled once per instruction set and chosen at run time. */
#ifndef FAIRPOOL_KERNELS_H
#define FAIRPOOL_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#include "loss_kinds.h"
#include "terms.h"

#define FP_TILE_ROWS 32  /* one 32-bit word holds a tile's random signs */
#define FP_MAX_BATCH 16  /* coefficient vectors that share one reading of a tile */
#define FP_SCRATCH_PER_COLUMN 512 /* doubles, aligned to 64 bytes */
#define FP_KERNEL_SETS 3

typedef enum { FP_DOUBLES, FP_FLOATS, FP_SPARSE } fp_layout;

/* The caller's matrix. A dense one has any strides, which count entries. A sparse one has doubles
 * in compressed rows, each in the order of its columns. */
typedef struct {
    fp_layout layout;
    const void *data;
    ptrdiff_t row_stride, column_stride;
    int columns;
    const ptrdiff_t *starts;
    const int32_t *indices;
} fp_table;

/* Up to 32 rows of one group, column after column, each with room for `height` of them. Columns
 * that are zero throughout the tile are left out, which makes one-hot data cheap. A tile with the
 * same columns as the one before it shares that one's list. There are always 32 targets.
 *
 * The arithmetic works on 32 rows, of which those past `rows` are zero, targets included. A tile
 * of floats, or a lower one, is opened into that form as it is read. That may read 32 entries past
 * its end. */
typedef struct {
    void *values;
    int32_t *columns;
    double *targets;
    int32_t width;
    int16_t rows, height;
} fp_tile;

/* Consecutive tiles of one group. Without `float_offsets` they hold doubles. With them they hold
 * the caller's floats, since those less their offsets would no longer fit in floats. */
typedef struct {
    fp_tile *tiles;
    int n_tiles, n_features;
    const double *float_offsets;
} fp_span;

/* Up to FP_TILE_ROWS rows of a table, and as many more that will be read next. */
typedef struct {
    const ptrdiff_t *rows, *ahead;
    int count;
} fp_block;

/* A linear function of a row, which adds its value or its square to a line of the output. */
typedef struct {
    const double *coefs; /* one for each feature */
    ptrdiff_t line;
    int n_leading_zeros, is_squared;
} fp_form;

/* Widen `low`, `high` and `total` by the listed rows of a dense table. Each has an entry a column,
 * and room for 8 more. */
typedef void fp_summarise(const fp_table *table, const ptrdiff_t *rows, ptrdiff_t count,
                          double *low, double *high, double *total);

/* Per column: the summed squares of the deviations from `mean`, and the entries at either end. */
typedef struct {
    const double *low, *high, *mean;
    double *squares, *at_low, *at_high;
} fp_spread;

/* Add the listed rows of a dense table to the spread. */
typedef void fp_add_spread(const fp_table *table, const ptrdiff_t *rows, ptrdiff_t count,
                           fp_spread spread);

/* Add to each row's hash those of its entries in a dense table of doubles, whose columns are
 * numbered from `first_column`. */
typedef void fp_add_hashes(const fp_table *table, ptrdiff_t n_rows, ptrdiff_t first_column,
                           uint64_t *hashes);

/* Fill the span's tiles with the listed rows, minus `offsets`, and a column of ones if the span has
 * one feature more than the table. Each tile must have its rows, its height and room for its
 * targets, and the first one room for all their values and columns. Add each column's squares to
 * `squares`. Without `targets`, the tiles' are 0. */
typedef void fp_pack(const fp_table *table, const double *targets, const ptrdiff_t *rows,
                     const double *offsets, fp_span span, double *squares);

/* Per coefficient vector, write the summed gradient (zeros, without `with_gradient`) and then the
 * summed loss to `sums`: n_features + 1 entries each. */
typedef void fp_sum_losses(fp_loss loss, fp_span span, const double *const *coefs, int count,
                           int with_gradient, double *scratch, double *sums);

/* out += scale * (the combination of the rows of `matrix` with these `weights`). */
typedef void fp_combine(double *out, double scale, const double *weights, const double *matrix,
                        ptrdiff_t stride, ptrdiff_t rows, ptrdiff_t columns);

/* out += scale * leftᵀ right, where those two have `depth` rows. All three share a stride. */
typedef void fp_add_outer_products(double *out, double scale, const double *left,
                                   const double *right, ptrdiff_t stride, ptrdiff_t depth,
                                   ptrdiff_t rows, ptrdiff_t columns);

/* out = matrix · vector. */
typedef void fp_dot_rows(double *out, const double *vector, const double *matrix, ptrdiff_t stride,
                         ptrdiff_t rows, ptrdiff_t columns);

/* Each row's product with `coef`. `scores` has room for FP_TILE_ROWS. */
typedef void fp_score_block(const fp_table *table, fp_block block, const double *coef,
                            double *scores);

/* Add each row, times its weight, to `sums`; and likewise its squares, unless `squares` is NULL. */
typedef void fp_add_block(const fp_table *table, fp_block block, const double *weights,
                          double *sums, double *squares);

/* The loss's slopes at a block's scores, or with `twice` its curvatures. `derivatives` has room for
 * FP_TILE_ROWS. Without `twice`, the result is the summed loss. */
typedef double fp_differentiate(fp_loss loss, int twice, const double *scores,
                                const double *targets, int count, double *derivatives);

typedef struct {
    const char *name;

    fp_summarise *summarise;
    fp_add_spread *add_spread;
    fp_add_hashes *add_hashes;
    fp_pack *pack;
    fp_sum_losses *sum_losses;
    fp_sum_losses *sum_losses_roughly; /* in single precision: to steer by, never to certify */

    /* Add `weight` times the summed Hessian of the loss to `hessian`. Only the upper triangle
     * is complete. */
    void (*add_hessian)(fp_loss loss, fp_span span, const double *coef, double weight,
                        double *scratch, double *hessian);

    /* Per draw, add the signed sum of the rows to `sums` (n_features entries each).
     * Bit r of signs[draw * stride + tile] is the sign of row r. */
    void (*add_signed_rows)(fp_span span, const uint32_t *signs, ptrdiff_t stride, int count,
                            double *scratch, double *sums);

    /* The forms are sorted by their leading zeros. Each line of `out` has room for all the span's
     * tiles, and starts `stride` after the last. */
    void (*add_forms)(fp_span span, const fp_form *forms, int count, double *scratch, double *out,
                      ptrdiff_t stride);

    fp_combine *combine;
    fp_add_outer_products *add_outer_products;
    fp_dot_rows *dot_rows;

    fp_score_block *score_block;
    fp_add_block *add_block;
    fp_differentiate *differentiate;

    fp_find_moments *find_moments;
    fp_sum_terms *sum_terms;
    fp_find_log_evidence *find_log_evidence;
    fp_mix_bets *mix_bets;
    fp_solve_bets *solve_bets;
} fp_kernels;

/* List the sets that this processor runs, fastest first, and return their number. */
int fp_supported_kernels(const fp_kernels *sets[FP_KERNEL_SETS]);

#endif
