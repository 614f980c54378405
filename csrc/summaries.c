/* Summing up a dense matrix where it lies: its columns' ranges and spreads, and its rows' hashes.
 * Floats give the bits that the same numbers would as doubles. Compiled once per instruction set. */
#include "entries.h"
#include "hashes.h"
#include "tiles.h"

enum { LONGEST_RUN = 8192 };

/* One vector of columns, on a block of rows. Lanes past the last column mean nothing. */
typedef struct {
    fp_layout layout;
    int contiguous, first, lanes;
    const fp_table *table;
    const ptrdiff_t *rows, *ahead;
    ptrdiff_t count;
} strip;

/* Meanwhile fetch the same columns of a row ahead, which is the only hint that the processor gets. */
INLINE vec read_row(strip from, ptrdiff_t r) {
    const fp_table *table = from.table;
    const ptrdiff_t left = from.first * table->column_stride;
    const ptrdiff_t row = left + from.rows[r] * table->row_stride;
    if (from.contiguous) {
        const ptrdiff_t later = left + from.ahead[r] * table->row_stride;
        __builtin_prefetch(address(from.layout, table, later), 0, 2);
        if (from.layout == FP_DOUBLES) return load_part(address(FP_DOUBLES, table, row), from.lanes);
        if (from.lanes == LANES) return load_floats(address(FP_FLOATS, table, row));
    }
    vec value = {0};
    EACH_OF(LANES, lane) value[lane] =
        entry(from.layout, table, row + at_most(lane, from.lanes - 1) * table->column_stride);
    return value;
}

typedef void strip_reader(strip from, const void *sums);

INLINE void read_strips_of(fp_layout layout, int contiguous, const fp_table *table,
                           const ptrdiff_t *rows, ptrdiff_t count, strip_reader read,
                           const void *sums) {
    /* A frame keeps each column together, and those are best read in long runs. */
    const ptrdiff_t longest = table->row_stride == 1 ? LONGEST_RUN : FP_TILE_ROWS;
    for (ptrdiff_t block; count > 0; rows += block, count -= block) {
        block = at_most(count, longest);
        const ptrdiff_t *ahead = count >= 2 * block ? rows + block : rows;
        for (int k = 0; k < table->columns; k += LANES) {
            const int lanes = at_most(LANES, table->columns - k);
            read((strip){layout, contiguous, k, lanes, table, rows, ahead, block}, sums);
        }
    }
}

/* Constants give each kind of table its own inlined loop. */
INLINE void read_strips(const fp_table *table, const ptrdiff_t *rows, ptrdiff_t count,
                        strip_reader read, const void *sums) {
    const int floats = table->layout == FP_FLOATS, contiguous = table->column_stride == 1;
    if (floats && contiguous) read_strips_of(FP_FLOATS, 1, table, rows, count, read, sums);
    else if (floats) read_strips_of(FP_FLOATS, 0, table, rows, count, read, sums);
    else if (contiguous) read_strips_of(FP_DOUBLES, 1, table, rows, count, read, sums);
    else read_strips_of(FP_DOUBLES, 0, table, rows, count, read, sums);
}

typedef struct {
    double *low, *high, *total;
} summary;

INLINE void summarise_strip(strip from, const void *sums) {
    const summary *to = sums;
    const int k = from.first;
    vec lows = load(to->low + k), highs = load(to->high + k), totals = load(to->total + k);
    for (ptrdiff_t r = 0; r < from.count; r++) {
        const vec value = read_row(from, r);
        lows = smaller(value, lows);
        highs = larger(value, highs);
        totals += value;
    }
    store(to->low + k, lows), store(to->high + k, highs), store(to->total + k, totals);
}

void FOR_THIS_SET(fp_summarise)(const fp_table *table, const ptrdiff_t *rows, ptrdiff_t count,
                                double *low, double *high, double *total) {
    read_strips(table, rows, count, summarise_strip, &(summary){low, high, total});
}

INLINE void spread_strip(strip from, const void *sums) {
    const fp_spread *to = sums;
    const int k = from.first, lanes = from.lanes;
    const vec low = load_part(to->low + k, lanes), high = load_part(to->high + k, lanes);
    const vec mean = load_part(to->mean + k, lanes);
    vec squares = load_part(to->squares + k, lanes);
    vec at_low = load_part(to->at_low + k, lanes), at_high = load_part(to->at_high + k, lanes);
    for (ptrdiff_t r = 0; r < from.count; r++) {
        const vec value = read_row(from, r);
        squares += (value - mean) * (value - mean);
        at_low += keep((bits)(value == low), splat(1));
        at_high += keep((bits)(value == high), splat(1));
    }
    store_part(to->squares + k, squares, lanes);
    store_part(to->at_low + k, at_low, lanes), store_part(to->at_high + k, at_high, lanes);
}

void FOR_THIS_SET(fp_add_spread)(const fp_table *table, const ptrdiff_t *rows, ptrdiff_t count,
                                 fp_spread spread) {
    read_strips(table, rows, count, spread_strip, &spread);
}

/* The compiler makes vectors of whichever loop reads neighbouring entries. */
void FOR_THIS_SET(fp_add_hashes)(const fp_table *table, ptrdiff_t n_rows, ptrdiff_t first_column,
                                 uint64_t *restrict hashes) {
    const double *entries = table->data;
    const ptrdiff_t down = table->row_stride, across = table->column_stride;
    if (across == 1 && table->columns >= LANES)
        for (ptrdiff_t r = 0; r < n_rows; r++)
            for (ptrdiff_t k = 0; k < table->columns; k++)
                hashes[r] += fp_hash_entry(entries[r * down + k], first_column + k);
    else
        for (ptrdiff_t k = 0; k < table->columns; k++)
            for (ptrdiff_t r = 0; r < n_rows; r++)
                hashes[r] += fp_hash_entry(entries[r * down + k * across], first_column + k);
}
