/* Packing the caller's rows into tiles. Every layout gives the bits that the same numbers would as
 * dense doubles. Compiled once per instruction set. */
#include "entries.h"
#include "tiles.h"

/* A tile while it is being filled. */
typedef struct {
    fp_tile tile;
    bits present[TILE_VECTORS]; /* all bits for its rows, and none for its padding */
    double *squares;
} filling;

INLINE void store_column(int floats, const fp_tile *tile, const tile_vector values, int height) {
    double entries[FP_TILE_ROWS];
    memcpy(entries, values, sizeof entries);
    for (int r = 0; r < height; r++)
        if (floats)
            ((float *)tile->values)[tile->width * height + r] = (float)entries[r];
        else
            ((double *)tile->values)[tile->width * height + r] = entries[r];
}

/* Append column `k`, unless its offset leaves only zeros. */
INLINE void append_column(fp_layout layout, filling *to, int k, const tile_vector entries,
                          double offset) {
    const int floats = layout == FP_FLOATS;
    tile_vector values;
    vec square = {0};
    bits nonzero = {0};
    EACH_VECTOR(v) {
        values[v] = keep(to->present[v], entries[v] - offset);
        square += values[v] * values[v];
        nonzero |= (bits)(values[v] != 0.0);
    }
    if (to->tile.height == FP_TILE_ROWS) /* a constant height makes these a few vector stores */
        store_column(floats, &to->tile, floats ? entries : values, FP_TILE_ROWS);
    else
        store_column(floats, &to->tile, floats ? entries : values, to->tile.height);
    to->squares[k] += add_lanes(square);
    to->tile.columns[to->tile.width] = k;
    to->tile.width += any_lane(nonzero);
}

/* Meanwhile fetch the rows `ahead` a little at a time: the processor cannot foresee them. */
INLINE void append_dense(fp_layout layout, filling *to, const fp_table *table,
                         const ptrdiff_t *rows, const ptrdiff_t *ahead, const double *offsets) {
    ptrdiff_t starts[FP_TILE_ROWS];
    for (int r = 0; r < FP_TILE_ROWS; r++)
        starts[r] = rows[r < to->tile.rows ? r : 0] * table->row_stride;
    for (int k = 0; k < table->columns; k++) {
        if (table->column_stride == 1 && ahead)
            EACH_OF(4, r) __builtin_prefetch(
                address(layout, table, ahead[k % 8 * 4 + r] * table->row_stride + k), 0, 2);
        if (table->row_stride == 1 && ahead)
            EACH_OF(FP_TILE_ROWS / 4, r) __builtin_prefetch(
                address(layout, table, ahead[4 * r] + k * table->column_stride), 0, 2);
        const ptrdiff_t left = k * table->column_stride;
        tile_vector entries;
        EACH_VECTOR(v) {
            vec part = {0};
            EACH_OF(LANES, lane) part[lane] = entry(layout, table, left + starts[v * LANES + lane]);
            entries[v] = part;
        }
        append_column(layout, to, k, entries, offsets[k]);
    }
}

/* The rows' sorted entries are spread over so many columns at a time. */
enum { WINDOW = 64 };

/* Move the entries before column `end` into the window that starts at `first`, and mark their
 * columns. Return the least column of those that are left. */
INLINE int spread_entries(const fp_table *table, const ptrdiff_t *rows, int count, ptrdiff_t *next,
                          int first, int end, double (*window)[FP_TILE_ROWS], char *is_used) {
    int least = table->columns;
    for (int r = 0; r < count; r++) {
        const ptrdiff_t stop = table->starts[rows[r] + 1];
        ptrdiff_t at = next[r];
        for (; at < stop && table->indices[at] < end; at++) {
            window[table->indices[at] - first][r] = entry(FP_SPARSE, table, at);
            is_used[table->indices[at] - first] = 1;
        }
        if ((next[r] = at) < stop) least = at_most(least, table->indices[at]);
    }
    return least;
}

/* A column that no row has is skipped, unless it has an offset. */
INLINE void append_sparse(filling *to, const fp_table *table, const ptrdiff_t *rows,
                          const double *offsets, double (*window)[FP_TILE_ROWS]) {
    ptrdiff_t next[FP_TILE_ROWS];
    for (int r = 0; r < to->tile.rows; r++) next[r] = table->starts[rows[r]];
    for (int first = 0, next_used = 0; first < table->columns; first += WINDOW) {
        const int end = at_most(first + WINDOW, table->columns);
        char is_used[WINDOW] = {0};
        if (next_used < end)
            next_used =
                spread_entries(table, rows, to->tile.rows, next, first, end, window, is_used);
        for (int k = first; k < end; k++) {
            if (!is_used[k - first] && offsets[k] == 0) continue;
            tile_vector entries;
            memcpy(entries, window[k - first], sizeof entries);
            memset(window[k - first], 0, sizeof entries);
            append_column(FP_SPARSE, to, k, entries, offsets[k]);
        }
    }
}

INLINE filling empty(fp_tile tile, double *squares) {
    filling to = {.tile = tile, .squares = squares};
    to.tile.width = 0;
    EACH_VECTOR(v) {
        vec row = {0};
        EACH_OF(LANES, lane) row[lane] = v * LANES + lane;
        to.present[v] = (bits)(row < (double)tile.rows);
    }
    return to;
}

INLINE int same_columns(const fp_tile *tile, const fp_tile *other) {
    return tile->width == other->width &&
           memcmp(tile->columns, other->columns, tile->width * sizeof *tile->columns) == 0;
}

INLINE void pack(fp_layout layout, const fp_table *table, const double *targets,
                 const ptrdiff_t *rows, const double *offsets, fp_span span, double *squares) {
    tile_vector ones;
    EACH_VECTOR(v) ones[v] = splat(1);
    double window[WINDOW][FP_TILE_ROWS];
    if (layout == FP_SPARSE) memset(window, 0, sizeof window);
    char *free_values = span.tiles->values;
    int32_t *free_columns = span.tiles->columns;
    for (int t = 0; t < span.n_tiles; t++, rows += FP_TILE_ROWS) {
        fp_tile *tile = span.tiles + t;
        tile->values = free_values, tile->columns = free_columns;
        for (int r = 0; r < FP_TILE_ROWS; r++)
            tile->targets[r] = targets && r < tile->rows ? targets[rows[r]] : 0;

        filling to = empty(*tile, squares);
        const int next_is_full = t + 1 < span.n_tiles && tile[1].rows == FP_TILE_ROWS;
        if (layout == FP_SPARSE)
            append_sparse(&to, table, rows, offsets, window);
        else
            append_dense(layout, &to, table, rows, next_is_full ? rows + FP_TILE_ROWS : NULL,
                         offsets);
        if (span.n_features > table->columns) append_column(layout, &to, table->columns, ones, 0);
        tile->width = to.tile.width;

        free_values += tile->width * tile->height * entry_size(layout);
        if (t > 0 && same_columns(tile, tile - 1))
            tile->columns = tile[-1].columns;
        else
            free_columns += tile->width;
    }
}

void FOR_THIS_SET(fp_pack)(const fp_table *table, const double *targets, const ptrdiff_t *rows,
                           const double *offsets, fp_span span, double *squares) {
    /* A constant layout gives each its own inlined loop. */
    switch (table->layout) {
    case FP_DOUBLES: pack(FP_DOUBLES, table, targets, rows, offsets, span, squares); return;
    case FP_FLOATS: pack(FP_FLOATS, table, targets, rows, offsets, span, squares); return;
    case FP_SPARSE: pack(FP_SPARSE, table, targets, rows, offsets, span, squares); return;
    }
}
