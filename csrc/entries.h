/* One entry of the caller's matrix, in a layout that inlining makes a constant. */
#ifndef FAIRPOOL_ENTRIES_H
#define FAIRPOOL_ENTRIES_H

#include "kernels.h"
#include "simd.h"

INLINE double entry(fp_layout layout, const fp_table *table, ptrdiff_t at) {
    return layout == FP_FLOATS ? ((const float *)table->data)[at]
                               : ((const double *)table->data)[at];
}

INLINE ptrdiff_t entry_size(fp_layout layout) {
    return layout == FP_FLOATS ? sizeof(float) : sizeof(double);
}

INLINE const void *address(fp_layout layout, const fp_table *table, ptrdiff_t at) {
    return (const char *)table->data + at * entry_size(layout);
}

/* So many neighbouring entries from `first` on, and zeros in the other lanes. */
INLINE vec load_entries(fp_layout layout, const void *first, int lanes) {
    if (layout == FP_DOUBLES) return load_part(first, lanes);
    if (lanes == LANES) return load_floats(first);
    vec value = {0};
    for (int lane = 0; lane < lanes; lane++) value[lane] = ((const float *)first)[lane];
    return value;
}

#endif
