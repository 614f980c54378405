/* The other kernels and their table. Compiled once per instruction set, which FP_SET names. */
#include "losses.h"
#include "tiles.h"

INLINE const double *column_of(tile_run run, int t, int k) {
    return run.values + ((ptrdiff_t)t * run.width + k) * FP_TILE_ROWS;
}

/* The Hessian is built in blocks of as many products as the registers hold, each summed over a run
 * of tiles with the same columns before its lanes are added up. */
enum { BLOCK_ROWS = VECTOR_BYTES == 64 ? 6 : 3, BLOCK_COLUMNS = 4, LONGEST_RUN = 16 };
_Static_assert(LONGEST_RUN * FP_TILE_ROWS <= FP_SCRATCH_PER_COLUMN, "the scratch must hold a run");

/* So many columns of a run stay in the second-level cache while every row above meets them. */
enum { PANEL_COLUMNS = 72 };

typedef tile_vector weighted_columns[LONGEST_RUN][BLOCK_ROWS];

INLINE void add_hessian_block(tile_run run, const weighted_columns weighted, int top, int left,
                              int last, ptrdiff_t d, double *hessian) {
    vec sums[BLOCK_ROWS][BLOCK_COLUMNS] = {0};
    for (int t = 0; t < run.length; t++) {
        const double *columns[BLOCK_COLUMNS];
        EACH_OF(BLOCK_COLUMNS, j) columns[j] = column_of(run, t, at_most(left + j, last));
        _Pragma("GCC unroll 1") for (int v = 0; v < TILE_VECTORS; v++)
            EACH_OF(BLOCK_COLUMNS, j) {
                vec plain = load(columns[j] + v * LANES);
                EACH_OF(BLOCK_ROWS, i) sums[i][j] += weighted[t][i][v] * plain;
            }
    }
    EACH_OF(BLOCK_ROWS, i) {
        if (top + i > last) break;
        double *row = hessian + run.columns[top + i] * d;
        EACH_OF(BLOCK_COLUMNS, j)
            if (left + j <= last) row[run.columns[left + j]] += add_lanes(sums[i][j]);
    }
}

INLINE void add_hessian_panel(tile_run run, const tile_vector *curvatures, int first, ptrdiff_t d,
                              double *hessian) {
    const int end = at_most(first + PANEL_COLUMNS, run.width);
    for (int top = 0; top < end; top += BLOCK_ROWS) {
        weighted_columns weighted;
        for (int t = 0; t < run.length; t++)
            for (int i = 0; i < BLOCK_ROWS; i++) {
                const double *column = column_of(run, t, at_most(top + i, end - 1));
                EACH_VECTOR(v) weighted[t][i][v] = curvatures[t][v] * load(column + v * LANES);
            }
        for (int left = top < first ? first : top; left < end; left += BLOCK_COLUMNS)
            add_hessian_block(run, weighted, top, left, end - 1, d, hessian);
    }
}

static void add_hessian(fp_loss loss, fp_span span, const double *coef, double weight,
                        double *scratch, double *hessian) {
    const fp_tile *end = span.tiles + span.n_tiles;
    for (const fp_tile *tile = span.tiles; tile < end;) {
        const int length = run_length(tile, end, LONGEST_RUN);
        const tile_run run = {opened(span, tile, length, scratch), tile->columns, tile->width,
                              length};
        tile_vector curvatures[LONGEST_RUN];
        for (int t = 0; t < length; t++, tile++) {
            compute_scores(1, tile, column_of(run, t, 0), &coef, curvatures + t);
            for (int v = 0; v < TILE_VECTORS; v += ABREAST)
                find_curvatures(loss, curvatures[t] + v, tile->targets + v * LANES);
            EACH_VECTOR(v) curvatures[t][v] *= weight;
        }
        for (int first = 0; first < run.width; first += PANEL_COLUMNS)
            add_hessian_panel(run, curvatures, first, span.n_features, hessian);
    }
}

static void add_signed_rows(fp_span span, const uint32_t *signs, ptrdiff_t stride, int count,
                            double *scratch, double *sums) {
    const ptrdiff_t d = span.n_features;
    vec *running = (vec *)scratch;
    double *room = (double *)(running + count * d);
    memset(running, 0, count * d * sizeof(vec));
    for (int t = 0; t < span.n_tiles; t++) {
        const fp_tile *tile = span.tiles + t;
        tile_vector ones[FP_MAX_BATCH];
        for (int b = 0; b < count; b++) {
            bits draw = {0};
            EACH_OF(LANES, lane) draw[lane] = signs[b * stride + t] >> lane;
            EACH_VECTOR(v) ones[b][v] = (vec)((bits)splat(1) | (draw >> (v * LANES) << 63));
        }
        const tile_run run = {opened(span, tile, 1, room), tile->columns, tile->width, 1};
        IN_BLOCKS(count, b, n, add_weighted_rows(n, run, ones + b, running + b * d, d));
    }
    for (ptrdiff_t k = 0; k < count * d; k++) sums[k] += add_lanes(running[k]);
}

/* The tile, opened, loses the columns that these forms and all later ones ignore. */
INLINE void add_some_forms(int count, const fp_form *forms, fp_tile *tile, const double **values,
                           double *out, ptrdiff_t stride) {
    const double *coefs[TOGETHER];
    tile_vector scores[TOGETHER];
    for (; tile->width > 0 && *tile->columns < forms->n_leading_zeros; tile->width--)
        tile->columns++, *values += FP_TILE_ROWS;
    EACH_OF(count, b) coefs[b] = forms[b].coefs;
    compute_scores(count, tile, *values, coefs, scores);
    EACH_OF(count, b) {
        double *line = out + forms[b].line * stride;
        EACH_VECTOR(v) {
            const vec factor = forms[b].is_squared ? scores[b][v] : splat(1);
            store(line + v * LANES, load(line + v * LANES) + factor * scores[b][v]);
        }
    }
}

static void add_forms(fp_span span, const fp_form *forms, int count, double *scratch, double *out,
                      ptrdiff_t stride) {
    for (int t = 0; t < span.n_tiles; t++, out += FP_TILE_ROWS) {
        fp_tile tile = span.tiles[t];
        const double *values = opened(span, &tile, 1, scratch);
        IN_BLOCKS(count, b, n, add_some_forms(n, forms + b, &tile, &values, out, stride));
    }
}

#define QUOTE(name) #name
#define TEXT(name) QUOTE(name)

const fp_kernels FOR_THIS_SET(fp_kernels) = {
    .name = TEXT(FP_SET),
    .summarise = FOR_THIS_SET(fp_summarise),
    .add_spread = FOR_THIS_SET(fp_add_spread),
    .add_hashes = FOR_THIS_SET(fp_add_hashes),
    .pack = FOR_THIS_SET(fp_pack),
    .sum_losses = FOR_THIS_SET(fp_sum_losses_double),
    .sum_losses_roughly = FOR_THIS_SET(fp_sum_losses_single),
    .add_hessian = add_hessian,
    .add_signed_rows = add_signed_rows,
    .add_forms = add_forms,
    .combine = FOR_THIS_SET(fp_combine),
    .add_outer_products = FOR_THIS_SET(fp_add_outer_products),
    .dot_rows = FOR_THIS_SET(fp_dot_rows),
    .score_block = FOR_THIS_SET(fp_score_block),
    .add_block = FOR_THIS_SET(fp_add_block),
    .differentiate = FOR_THIS_SET(fp_differentiate),
    .find_moments = FOR_THIS_SET(fp_find_moments),
    .sum_terms = FOR_THIS_SET(fp_sum_terms),
    .find_log_evidence = FOR_THIS_SET(fp_find_log_evidence),
    .mix_bets = FOR_THIS_SET(fp_mix_bets),
    .solve_bets = FOR_THIS_SET(fp_solve_bets),
};
