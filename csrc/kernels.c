/* Compiled once per instruction set, with FP_KERNELS naming the table that it exports. */
#include "kernels.h"
#include "losses.h"
#include "simd.h"

#define TILE_VECTORS (FP_TILE_ROWS / LANES)
#define EACH_VECTOR(v) UNROLL for (int v = 0; v < TILE_VECTORS; v++)

INLINE const double *column_of(const fp_tile *tile, int k) {
    return tile->values + (ptrdiff_t)k * FP_TILE_ROWS;
}

INLINE void summarise_row(const double *restrict row, ptrdiff_t stride, int columns,
                          double *restrict low, double *restrict high, double *restrict total) {
    for (int k = 0; k < columns; k++) {
        double value = row[k * stride];
        low[k] = value < low[k] ? value : low[k];
        high[k] = value > high[k] ? value : high[k];
        total[k] += value;
    }
}

static void summarise(const fp_table *table, const ptrdiff_t *rows, ptrdiff_t count, double *low,
                      double *high, double *total) {
    for (ptrdiff_t r = 0; r < count; r++) {
        const double *row = table->data + rows[r] * table->row_stride;
        if (table->column_stride == 1) /* a constant stride lets the compiler vectorise */
            summarise_row(row, 1, table->columns, low, high, total);
        else
            summarise_row(row, table->column_stride, table->columns, low, high, total);
    }
}

static void pack(const fp_table *table, const ptrdiff_t *rows, const double *offsets,
                 fp_tile *tile, double *squares) {
    ptrdiff_t starts[FP_TILE_ROWS];
    uint64_t present[FP_TILE_ROWS];
    for (int r = 0; r < FP_TILE_ROWS; r++) {
        starts[r] = rows[r < tile->rows ? r : 0] * table->row_stride;
        present[r] = r < tile->rows ? ~(uint64_t)0 : 0;
    }
    int width = 0;
    for (int k = 0; k < table->columns; k++) {
        const double *source = table->data + k * table->column_stride;
        double *column = tile->values + (ptrdiff_t)width * FP_TILE_ROWS;
        vec square = {0}, offset = splat(offsets[k]);
        bits nonzero = {0}, mask;
        EACH_VECTOR(v) {
            vec value = {0};
            UNROLL for (int lane = 0; lane < LANES; lane++)
                value[lane] = source[starts[v * LANES + lane]];
            memcpy(&mask, present + v * LANES, sizeof mask);
            value = keep(mask, value - offset);
            store(column + v * LANES, value);
            square += value * value;
            nonzero |= (bits)(value != 0.0);
        }
        squares[k] += add_lanes(square);
        tile->columns[width] = k;
        width += add_lanes(keep(nonzero, splat(1.0))) > 0;
    }
    tile->width = width;
}

INLINE void compute_scores(const fp_tile *tile, const double *coef, vec *scores) {
    EACH_VECTOR(v) scores[v] = splat(0.0);
    for (int k = 0; k < tile->width; k++) {
        double weight = coef[tile->columns[k]];
        if (weight == 0.0) continue;
        EACH_VECTOR(v) scores[v] += weight * load(column_of(tile, k) + v * LANES);
    }
}

/* Add the rows, each times its weight, to one running vector per feature. */
INLINE void add_weighted_rows(const fp_tile *tile, const vec *weights, vec *running) {
    for (int k = 0; k < tile->width; k++) {
        vec sum = running[tile->columns[k]];
        EACH_VECTOR(v) sum += weights[v] * load(column_of(tile, k) + v * LANES);
        running[tile->columns[k]] = sum;
    }
}

INLINE void sum_losses_of(fp_loss loss, fp_span span, const double *const *coefs, int count,
                          int with_gradient, double *scratch, double *sums) {
    const ptrdiff_t d = span.n_features;
    vec *gradients = (vec *)scratch;
    loss_total totals[FP_MAX_BATCH];
    for (int b = 0; b < count; b++) totals[b] = (loss_total){splat(0.0), splat(1.0)};
    if (with_gradient) memset(gradients, 0, count * d * sizeof(vec));

    for (const fp_tile *tile = span.tiles; tile < span.tiles + span.n_tiles; tile++)
        for (int b = 0; b < count; b++) {
            vec scores[TILE_VECTORS], slopes[TILE_VECTORS];
            loss_total total = totals[b];
            compute_scores(tile, coefs[b], scores);
            EACH_VECTOR(v)
                slopes[v] = add_loss(loss, scores[v], load(tile->targets + v * LANES), &total);
            totals[b] = total;
            if (with_gradient) add_weighted_rows(tile, slopes, gradients + b * d);
        }

    for (int b = 0; b < count; b++, sums += d + 1) {
        if (with_gradient)
            for (ptrdiff_t k = 0; k < d; k++) sums[k] = add_lanes(gradients[b * d + k]);
        sums[d] = finish_total(totals[b]);
    }
}

static void sum_losses(fp_loss loss, fp_span span, const double *const *coefs, int count,
                       int with_gradient, double *scratch, double *sums) {
    /* A constant loss gives each its own inlined loop. */
    if (loss == FP_LOGISTIC)
        sum_losses_of(FP_LOGISTIC, span, coefs, count, with_gradient, scratch, sums);
    else
        sum_losses_of(FP_SQUARED, span, coefs, count, with_gradient, scratch, sums);
}

/* Products of a few weighted columns with a few plain ones: as many as the registers hold. */
enum { BLOCK_ROWS = 3, BLOCK_COLUMNS = 4 };

INLINE int at_most(int value, int limit) { return value < limit ? value : limit; }

INLINE void add_hessian_block(const fp_tile *tile, const vec *weighted, int top, int left,
                              ptrdiff_t d, double *hessian) {
    const int last = tile->width - 1;
    const double *columns[BLOCK_COLUMNS];
    vec sums[BLOCK_ROWS][BLOCK_COLUMNS] = {0};
    UNROLL for (int j = 0; j < BLOCK_COLUMNS; j++)
        columns[j] = column_of(tile, at_most(left + j, last));
    _Pragma("GCC unroll 1") for (int v = 0; v < TILE_VECTORS; v++)
        UNROLL for (int j = 0; j < BLOCK_COLUMNS; j++) {
            vec plain = load(columns[j] + v * LANES);
            UNROLL for (int i = 0; i < BLOCK_ROWS; i++)
                sums[i][j] += weighted[i * TILE_VECTORS + v] * plain;
        }
    UNROLL for (int i = 0; i < BLOCK_ROWS; i++) {
        if (top + i > last) break;
        double *row = hessian + tile->columns[top + i] * d;
        UNROLL for (int j = 0; j < BLOCK_COLUMNS; j++)
            if (left + j <= last) row[tile->columns[left + j]] += add_lanes(sums[i][j]);
    }
}

static void add_hessian(fp_loss loss, fp_span span, const double *coef, double weight,
                        double *hessian) {
    for (const fp_tile *tile = span.tiles; tile < span.tiles + span.n_tiles; tile++) {
        vec curvatures[TILE_VECTORS], weighted[BLOCK_ROWS * TILE_VECTORS];
        compute_scores(tile, coef, curvatures);
        EACH_VECTOR(v) curvatures[v] =
            weight * loss_curvature(loss, curvatures[v], load(tile->targets + v * LANES));
        for (int top = 0; top < tile->width; top += BLOCK_ROWS) {
            for (int i = 0; i < BLOCK_ROWS; i++) {
                const double *column = column_of(tile, at_most(top + i, tile->width - 1));
                EACH_VECTOR(v)
                    weighted[i * TILE_VECTORS + v] = curvatures[v] * load(column + v * LANES);
            }
            for (int left = top; left < tile->width; left += BLOCK_COLUMNS)
                add_hessian_block(tile, weighted, top, left, span.n_features, hessian);
        }
    }
}

static void add_signed_rows(fp_span span, const uint32_t *signs, ptrdiff_t stride, int count,
                            double *scratch, double *sums) {
    const ptrdiff_t d = span.n_features;
    vec *running = (vec *)scratch;
    memset(running, 0, count * d * sizeof(vec));
    for (int t = 0; t < span.n_tiles; t++)
        for (int b = 0; b < count; b++) {
            vec weights[TILE_VECTORS];
            bits word = {0};
            UNROLL for (int lane = 0; lane < LANES; lane++)
                word[lane] = signs[b * stride + t] >> lane;
            EACH_VECTOR(v) weights[v] = (vec)((bits)splat(1.0) | (word >> (v * LANES) << 63));
            add_weighted_rows(span.tiles + t, weights, running + b * d);
        }
    for (ptrdiff_t k = 0; k < count * d; k++) sums[k] += add_lanes(running[k]);
}

/* `combine` on a strip of `vectors` vectors, which stay in registers across the rows. */
INLINE void combine_strip(int vectors, double *out, double scale, const double *weights,
                          const double *matrix, ptrdiff_t stride, ptrdiff_t rows) {
    vec sums[8] = {0};
    for (ptrdiff_t r = 0; r < rows; r++)
        UNROLL for (int v = 0; v < vectors; v++)
            sums[v] += weights[r] * load(matrix + r * stride + v * LANES);
    UNROLL for (int v = 0; v < vectors; v++)
        store(out + v * LANES, load(out + v * LANES) + scale * sums[v]);
}

static void combine(double *out, double scale, const double *weights, const double *matrix,
                    ptrdiff_t stride, ptrdiff_t rows, ptrdiff_t columns) {
    ptrdiff_t k = 0;
    UNROLL for (int vectors = 8; vectors >= 1; vectors /= 2)
        for (; k + vectors * LANES <= columns; k += vectors * LANES)
            combine_strip(vectors, out + k, scale, weights, matrix + k, stride, rows);
    for (; k < columns; k++) {
        double sum = 0.0;
        for (ptrdiff_t r = 0; r < rows; r++) sum += weights[r] * matrix[r * stride + k];
        out[k] += scale * sum;
    }
}

#define JOIN(prefix, name) prefix##name
#define TABLE(name) JOIN(fp_kernels_, name)
#define QUOTE(name) #name
#define TEXT(name) QUOTE(name)

const fp_kernels TABLE(FP_KERNELS) = {
    TEXT(FP_KERNELS), summarise, pack, sum_losses, add_hessian, add_signed_rows, combine,
};
