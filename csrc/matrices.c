/* Products of the solvers' own small matrices. Compiled once per instruction set. */
#include "tiles.h"
#include "vectors.h"

/* The sums of a block stay in registers: so many rows of `out`, or one row twice as long. */
enum { BLOCK_ROWS = 4, BLOCK_VECTORS = VECTOR_BYTES == 64 ? 4 : 3, LONGEST = 8 };

/* With fewer, a vector spends longer waiting for the entries just written than it saves. */
enum { FEWEST_COLUMNS = 5 };

/* out[i][k] += scale * (the sum over r < depth of left[r][i] * right[r][k]) */
typedef struct {
    double *out;
    double scale;
    const double *left, *right;
    ptrdiff_t left_stride, stride, depth;
} product;

/* `count` rows from `top` on, and `vectors` vectors from column `first` on, the last of which has
 * only `last_lanes` columns. */
INLINE void add_block(product p, int count, int vectors, ptrdiff_t top, ptrdiff_t first,
                      int last_lanes) {
    vec sums[BLOCK_ROWS][LONGEST];
    EACH_OF(count, i) EACH_OF(vectors, v) sums[i][v] = splat(0);
    for (ptrdiff_t r = 0; r < p.depth; r++) {
        vec right[LONGEST];
        EACH_OF(vectors, v)
            right[v] = load_part(p.right + r * p.stride + first + v * LANES,
                                 v + 1 < vectors ? LANES : last_lanes);
        EACH_OF(count, i) EACH_OF(vectors, v)
            sums[i][v] += p.left[r * p.left_stride + top + i] * right[v];
    }
    EACH_OF(count, i) EACH_OF(vectors, v) {
        const int lanes = v + 1 < vectors ? LANES : last_lanes;
        double *out = p.out + (top + i) * p.stride + first + v * LANES;
        sums[i][v] = load_part(out, lanes) + p.scale * sums[i][v];
    }
    /* A load that overlaps a partial store would wait for it, so the stores come last. */
    EACH_OF(count, i) EACH_OF(vectors, v)
        store_part(p.out + (top + i) * p.stride + first + v * LANES, sums[i][v],
                   v + 1 < vectors ? LANES : last_lanes);
}

INLINE void add_rows(product p, int count, int widest, ptrdiff_t top, ptrdiff_t columns) {
    ptrdiff_t first = 0;
    for (; first + widest * LANES <= columns; first += widest * LANES)
        add_block(p, count, widest, top, first, LANES);
    const int rest = columns - first;
    UNROLL for (int vectors = 1; vectors <= widest; vectors++)
        if (vectors == (rest + LANES - 1) / LANES)
            add_block(p, count, vectors, top, first, rest - (vectors - 1) * LANES);
}

INLINE void add_entries(product p, ptrdiff_t rows, ptrdiff_t columns) {
    for (ptrdiff_t i = 0; i < rows; i++)
        for (ptrdiff_t k = 0; k < columns; k++) {
            double sum = 0;
            for (ptrdiff_t r = 0; r < p.depth; r++)
                sum += p.left[r * p.left_stride + i] * p.right[r * p.stride + k];
            p.out[i * p.stride + k] += p.scale * sum;
        }
}

void FOR_THIS_SET(fp_combine)(double *out, double scale, const double *weights,
                              const double *matrix, ptrdiff_t stride, ptrdiff_t rows,
                              ptrdiff_t columns) {
    const product p = {out, scale, weights, matrix, 1, stride, rows};
    if (columns < FEWEST_COLUMNS) return add_entries(p, 1, columns);
    add_rows(p, 1, LONGEST, 0, columns);
}

void FOR_THIS_SET(fp_add_outer_products)(double *out, double scale, const double *left,
                                         const double *right, ptrdiff_t stride, ptrdiff_t depth,
                                         ptrdiff_t rows, ptrdiff_t columns) {
    const product p = {out, scale, left, right, stride, stride, depth};
    if (columns < FEWEST_COLUMNS) return add_entries(p, rows, columns);
    ptrdiff_t top = 0;
    for (; top + BLOCK_ROWS <= rows; top += BLOCK_ROWS)
        add_rows(p, BLOCK_ROWS, BLOCK_VECTORS, top, columns);
    for (; top < rows; top++) add_rows(p, 1, BLOCK_VECTORS, top, columns);
}

INLINE void dot_block(int count, double *out, const double *vector, const double *matrix,
                      ptrdiff_t stride, ptrdiff_t columns) {
    vec sums[ABREAST] = {0};
    ptrdiff_t k = 0;
    for (; k + LANES <= columns; k += LANES)
        EACH_OF(count, i) sums[i] += load(vector + k) * load(matrix + i * stride + k);
    if (k < columns)
        EACH_OF(count, i) sums[i] += load_part(vector + k, columns - k) *
                                     load_part(matrix + i * stride + k, columns - k);
    EACH_OF(count, i) out[i] = add_lanes(sums[i]);
}

void FOR_THIS_SET(fp_dot_rows)(double *out, const double *vector, const double *matrix,
                               ptrdiff_t stride, ptrdiff_t rows, ptrdiff_t columns) {
    ptrdiff_t top = 0;
    for (; columns < FEWEST_COLUMNS && top < rows; top++)
        out[top] = fp_dot(vector, matrix + top * stride, columns);
    for (; top + ABREAST <= rows; top += ABREAST)
        dot_block(ABREAST, out + top, vector, matrix + top * stride, stride, columns);
    for (; top < rows; top++)
        dot_block(1, out + top, vector, matrix + top * stride, stride, columns);
}
