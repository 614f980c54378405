/* A row's hash is the sum of its entries'. Zeros add nothing, so sparse equals dense. */
#ifndef FAIRPOOL_HASHES_H
#define FAIRPOOL_HASHES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t fp_hash_entry(double value, ptrdiff_t column) {
    uint64_t word;
    memcpy(&word, &value, sizeof word);
    word = value == value ? word : 0x7FF8000000000000; /* one pattern for every NaN */
    word += (uint64_t)column * 0x9E3779B97F4A7C15;
    /* The finaliser of SplitMix64. */
    word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9;
    word = (word ^ (word >> 27)) * 0x94D049BB133111EB;
    return (word ^ (word >> 31)) & -(uint64_t)(value != 0);
}

#endif
