/* Products with a block of the caller's rows, read where they lie. Dense rows must be contiguous.
 * Compiled once per instruction set. */
#include "entries.h"
#include "losses.h"
#include "tiles.h"

#define EACH_ROW(r) EACH_OF(ABREAST, r)

/* The next rows of a dense block, from `first` on. Past its end the last one repeats. */
INLINE void find_rows(fp_layout layout, const fp_table *table, const ptrdiff_t *rows, int first,
                      int count, const char **found) {
    const ptrdiff_t bytes = table->row_stride * entry_size(layout);
    EACH_ROW(r) found[r] = (const char *)table->data + rows[at_most(first + r, count - 1)] * bytes;
}

INLINE const void *entry_at(fp_layout layout, const char *row, int column) {
    return row + column * entry_size(layout);
}

/* Run the statement for each vector of columns, with `lanes` a constant in all but the last. */
#define EACH_STRIP(columns, k, lanes, statement)                         \
    do {                                                                 \
        int k = 0;                                                       \
        for (const int lanes = LANES; k + LANES <= (columns); k += LANES) statement; \
        const int lanes = (columns) - k;                                 \
        if (lanes) statement;                                            \
    } while (0)

/* Scoring a block and adding it up each fetch half of the next, so that memory is never idle. */
INLINE void score_strip(fp_layout layout, const char **rows, const char **ahead, int k, int lanes,
                        const double *coef, vec *sums) {
    const vec factors = load_part(coef + k, lanes);
    EACH_ROW(r) {
        if (r % 2 == 0) __builtin_prefetch(entry_at(layout, ahead[r], k), 0, 2);
        sums[r] += factors * load_entries(layout, entry_at(layout, rows[r], k), lanes);
    }
}

INLINE void score_dense(fp_layout layout, const fp_table *table, fp_block block,
                        const double *coef, double *scores) {
    for (int first = 0; first < block.count; first += ABREAST) {
        const char *rows[ABREAST], *ahead[ABREAST];
        vec sums[ABREAST] = {0};
        find_rows(layout, table, block.rows, first, block.count, rows);
        find_rows(layout, table, block.ahead, first, block.count, ahead);
        EACH_STRIP(table->columns, k, lanes,
                   score_strip(layout, rows, ahead, k, lanes, coef, sums));
        EACH_ROW(r) scores[first + r] = add_lanes(sums[r]);
    }
}

INLINE void add_strip(fp_layout layout, const char **rows, const char **ahead, int k, int lanes,
                      const vec *weights, double *sums, double *squares) {
    vec sum = load_part(sums + k, lanes), square = {0};
    EACH_ROW(r) {
        const vec entries = load_entries(layout, entry_at(layout, rows[r], k), lanes);
        if (r % 2) __builtin_prefetch(entry_at(layout, ahead[r], k), 0, 2);
        sum += weights[r] * entries;
        square += weights[r] * entries * entries;
    }
    store_part(sums + k, sum, lanes);
    if (squares) store_part(squares + k, load_part(squares + k, lanes) + square, lanes);
}

INLINE void add_dense(fp_layout layout, const fp_table *table, fp_block block,
                      const double *weights, double *sums, double *squares) {
    const int columns = table->columns;
    for (int first = 0; first < block.count; first += ABREAST) {
        const char *rows[ABREAST], *ahead[ABREAST];
        vec factors[ABREAST];
        find_rows(layout, table, block.rows, first, block.count, rows);
        find_rows(layout, table, block.ahead, first, block.count, ahead);
        EACH_ROW(r) factors[r] = splat(first + r < block.count ? weights[first + r] : 0);
        EACH_STRIP(columns, k, lanes,
                   add_strip(layout, rows, ahead, k, lanes, factors, sums, squares));
    }
}

/* A group's rows are scattered over the table, so the processor cannot foresee them. It can follow
 * a long row once it has the start. */
INLINE void fetch_sparse_row(const fp_table *table, ptrdiff_t row) {
    const ptrdiff_t start = table->starts[row];
    EACH_OF(5, line) __builtin_prefetch((const double *)table->data + start + 8 * line, 0, 2);
    EACH_OF(3, line) __builtin_prefetch(table->indices + start + 16 * line, 0, 2);
}

INLINE void score_sparse(const fp_table *table, fp_block block, const double *coef,
                         double *scores) {
    const double *entries = table->data;
    const int32_t *columns = table->indices;
    for (int r = 0; r < block.count; r++) {
        const ptrdiff_t end = table->starts[block.rows[r] + 1];
        ptrdiff_t at = table->starts[block.rows[r]];
        double even = 0, odd = 0;
        fetch_sparse_row(table, block.ahead[r]);
        for (; at + 1 < end; at += 2) {
            even += entries[at] * coef[columns[at]];
            odd += entries[at + 1] * coef[columns[at + 1]];
        }
        if (at < end) even += entries[at] * coef[columns[at]];
        scores[r] = even + odd;
    }
}

INLINE void add_sparse(const fp_table *table, fp_block block, const double *weights,
                       double *restrict sums, double *restrict squares) {
    const double *entries = table->data;
    const int32_t *columns = table->indices;
    for (int r = 0; r < block.count; r++) {
        const ptrdiff_t end = table->starts[block.rows[r] + 1];
        const double weight = weights[r];
        fetch_sparse_row(table, block.ahead[r]);
        for (ptrdiff_t at = table->starts[block.rows[r]]; at < end; at++) {
            sums[columns[at]] += weight * entries[at];
            if (squares) squares[columns[at]] += weight * entries[at] * entries[at];
        }
    }
}

void FOR_THIS_SET(fp_score_block)(const fp_table *table, fp_block block, const double *coef,
                                  double *scores) {
    switch (table->layout) {
    case FP_DOUBLES: return score_dense(FP_DOUBLES, table, block, coef, scores);
    case FP_FLOATS: return score_dense(FP_FLOATS, table, block, coef, scores);
    case FP_SPARSE: return score_sparse(table, block, coef, scores);
    }
}

INLINE void add_any(const fp_table *table, fp_block block, const double *weights, double *sums,
                    double *squares) {
    switch (table->layout) {
    case FP_DOUBLES: return add_dense(FP_DOUBLES, table, block, weights, sums, squares);
    case FP_FLOATS: return add_dense(FP_FLOATS, table, block, weights, sums, squares);
    case FP_SPARSE: return add_sparse(table, block, weights, sums, squares);
    }
}

void FOR_THIS_SET(fp_add_block)(const fp_table *table, fp_block block, const double *weights,
                                double *sums, double *squares) {
    /* A constant NULL gets loops of its own. */
    if (squares)
        add_any(table, block, weights, sums, squares);
    else
        add_any(table, block, weights, sums, NULL);
}

double FOR_THIS_SET(fp_differentiate)(fp_loss loss, int twice, const double *scores,
                                      const double *targets, int count, double *derivatives) {
    tile_vector values = {0};
    double padded_targets[FP_TILE_ROWS] = {0};
    loss_total total = {.product = splat(1)};
    memcpy(values, scores, count * sizeof(double));
    memcpy(padded_targets, targets, count * sizeof(double));
    for (int v = 0; v < TILE_VECTORS; v += ABREAST)
        if (twice)
            find_curvatures(loss, values + v, padded_targets + v * LANES);
        else
            add_losses(loss, values + v, padded_targets + v * LANES, &total);
    memcpy(derivatives, values, sizeof values);
    return finish_total(total);
}
