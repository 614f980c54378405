/* Reading the caller's matrix: its columns' summaries, and its rows into tiles. Every layout gives
 * the bits that the same numbers would as dense doubles. Compiled once per instruction set. */
#include "tiles.h"

INLINE double entry(fp_layout layout, const fp_table *table, ptrdiff_t at) {
    return layout == FP_FLOATS ? ((const float *)table->data)[at]
                               : ((const double *)table->data)[at];
}

INLINE const void *address(fp_layout layout, const fp_table *table, ptrdiff_t at) {
    return (const char *)table->data + at * (layout == FP_FLOATS ? 4 : 8);
}

/* One vector of columns, from `first` on. Lanes past the last column mean nothing. Meanwhile fetch
 * the same columns of the rows `ahead`, which is the only hint that the processor gets. */
INLINE void summarise_strip(fp_layout layout, int contiguous, const fp_table *table, int first,
                            const ptrdiff_t *rows, const ptrdiff_t *ahead, ptrdiff_t count,
                            double *low, double *high, double *total) {
    const ptrdiff_t left = first * table->column_stride;
    const int lanes = at_most(LANES, table->columns - first);
    ptrdiff_t at[LANES];
    EACH_OF(LANES, lane) at[lane] = at_most(lane, lanes - 1) * table->column_stride;
    vec lows = load(low + first), highs = load(high + first), totals = load(total + first);
    for (ptrdiff_t r = 0; r < count; r++) {
        const ptrdiff_t row = left + rows[r] * table->row_stride;
        vec value = {0};
        if (contiguous)
            __builtin_prefetch(address(layout, table, left + ahead[r] * table->row_stride), 0, 2);
        if (contiguous && layout == FP_DOUBLES)
            value = load_part(address(layout, table, row), lanes);
        else if (contiguous && lanes == LANES)
            value = load_floats(address(layout, table, row));
        else
            EACH_OF(LANES, lane) value[lane] = entry(layout, table, row + at[lane]);
        lows = smaller(value, lows);
        highs = larger(value, highs);
        totals += value;
    }
    store(low + first, lows), store(high + first, highs), store(total + first, totals);
}

INLINE void summarise_dense(fp_layout layout, const fp_table *table, const ptrdiff_t *rows,
                            ptrdiff_t count, double *low, double *high, double *total) {
    for (ptrdiff_t block; count > 0; rows += block, count -= block) {
        block = at_most(count, FP_TILE_ROWS);
        const ptrdiff_t *ahead = count >= 2 * block ? rows + block : rows;
        for (int k = 0; k < table->columns; k += LANES)
            if (table->column_stride == 1)
                summarise_strip(layout, 1, table, k, rows, ahead, block, low, high, total);
            else
                summarise_strip(layout, 0, table, k, rows, ahead, block, low, high, total);
    }
}

void FOR_THIS_SET(fp_summarise)(const fp_table *table, const ptrdiff_t *rows, ptrdiff_t count,
                                double *low, double *high, double *total) {
    if (table->layout == FP_FLOATS)
        summarise_dense(FP_FLOATS, table, rows, count, low, high, total);
    else
        summarise_dense(FP_DOUBLES, table, rows, count, low, high, total);
}

/* Append column `k` to the tile, less its offset, unless that leaves only zeros. `present` has all
 * bits set for the tile's rows, and none for its padding. */
INLINE void append_column(fp_tile *tile, int k, const tile_vector entries, const bits *present,
                          double offset, double *squares) {
    double *column = tile->values + (ptrdiff_t)tile->width * FP_TILE_ROWS;
    vec square = {0};
    bits nonzero = {0};
    EACH_VECTOR(v) {
        const vec value = keep(present[v], entries[v] - offset);
        store(column + v * LANES, value);
        square += value * value;
        nonzero |= (bits)(value != 0.0);
    }
    squares[k] += add_lanes(square);
    tile->columns[tile->width] = k;
    tile->width += add_lanes(keep(nonzero, splat(1.0))) > 0;
}

INLINE void pack_dense(fp_layout layout, const fp_table *table, const ptrdiff_t *rows,
                       ptrdiff_t count, const bits *present, const double *offsets, fp_tile *tile,
                       double *squares) {
    ptrdiff_t starts[FP_TILE_ROWS];
    for (int r = 0; r < FP_TILE_ROWS; r++)
        starts[r] = rows[r < tile->rows ? r : 0] * table->row_stride;
    for (int k = 0; k < table->columns; k++) {
        /* Fetch the next tile a little at a time: the processor cannot foresee its rows. */
        if (table->column_stride == 1 && count >= 2 * FP_TILE_ROWS)
            EACH_OF(4, r) {
                const ptrdiff_t ahead = rows[FP_TILE_ROWS + k % 8 * 4 + r];
                __builtin_prefetch(address(layout, table, ahead * table->row_stride + k), 0, 2);
            }
        tile_vector entries = {0};
        EACH_VECTOR(v) EACH_OF(LANES, lane) entries[v][lane] =
            entry(layout, table, k * table->column_stride + starts[v * LANES + lane]);
        append_column(tile, k, entries, present, offsets[k], squares);
    }
}

/* Merge the rows' sorted entries. A column that none has is skipped, unless it has an offset. */
static void pack_sparse(const fp_table *table, const ptrdiff_t *rows, const bits *present,
                        const double *offsets, fp_tile *tile, double *squares) {
    ptrdiff_t next[FP_TILE_ROWS];
    for (int r = 0; r < tile->rows; r++) next[r] = table->starts[rows[r]];
    int next_used = 0;
    for (int k = 0; k < table->columns; k++) {
        if (k < next_used && offsets[k] == 0) continue;
        tile_vector entries = {0};
        next_used = table->columns;
        for (int r = 0; r < tile->rows; r++) {
            const ptrdiff_t end = table->starts[rows[r] + 1];
            if (next[r] < end && table->indices[next[r]] == k)
                entries[r / LANES][r % LANES] = entry(FP_SPARSE, table, next[r]++);
            if (next[r] < end) next_used = at_most(next_used, table->indices[next[r]]);
        }
        append_column(tile, k, entries, present, offsets[k], squares);
    }
}

void FOR_THIS_SET(fp_pack)(const fp_table *table, const ptrdiff_t *rows, ptrdiff_t count,
                           const double *offsets, fp_tile *tile, double *squares) {
    bits present[TILE_VECTORS];
    EACH_VECTOR(v) {
        vec row = {0};
        EACH_OF(LANES, lane) row[lane] = v * LANES + lane;
        present[v] = (bits)(row < (double)tile->rows);
    }
    fp_tile packed = *tile; /* a copy can stay in registers */
    packed.width = 0;
    switch (table->layout) {
    case FP_DOUBLES:
        pack_dense(FP_DOUBLES, table, rows, count, present, offsets, &packed, squares);
        break;
    case FP_FLOATS:
        pack_dense(FP_FLOATS, table, rows, count, present, offsets, &packed, squares);
        break;
    case FP_SPARSE: pack_sparse(table, rows, present, offsets, &packed, squares); break;
    }
    tile->width = packed.width;
}
