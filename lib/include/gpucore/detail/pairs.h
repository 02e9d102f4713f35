/* Arrays of keys and values, whose widths are known only when the code runs. */
#ifndef GPUCORE_DETAIL_PAIRS_H
#define GPUCORE_DETAIL_PAIRS_H

#include <gpucore/detail/keycode.h>

/* In bytes. A key has 4 or 8, or in a sort 16; a value 0, 4 or 8, but not 8 beside a key of 16. */
typedef struct gpci_widths {
    unsigned key;
    unsigned value;
} gpci_widths;

/* Reading encodes each key and writing decodes it, so an array of codes has a coding of zeros, as
 * keys of 16 bytes always do. NULL values read as zeros. */
typedef struct gpci_pairs {
    void *keys;
    void *values;
    gpci_coding coding;
} gpci_pairs;

/* Where a sorted result goes: item i to element i of `popped` if i < popped_count, and else to
 * element i of `kept`, which may be overwritten whole. */
typedef struct gpci_outlet {
    gpci_pairs popped;
    gpci_pairs kept;
    uint64_t popped_count;
} gpci_outlet;

/* A stable merge: of equal keys, those of `upper` come first. No output overlaps an input. */
typedef struct gpci_merge {
    gpci_pairs upper;
    gpci_pairs lower;
    uint64_t upper_count;
    uint64_t lower_count;
    gpci_outlet to;
} gpci_merge;

/* The rest are for keys of 4 or 8 bytes. The distance may be negative, modulo 2^64. */
GPCI_INLINE gpci_pairs gpci_pairs_from(gpci_widths widths, gpci_pairs pairs, uint64_t distance)
{
    /* NOLINTNEXTLINE(*.NullPointerArithm): without keys, the distance is 0. */
    pairs.keys = (char *)pairs.keys + (ptrdiff_t)(distance * widths.key);
    if (pairs.values)
        pairs.values = (char *)pairs.values + (ptrdiff_t)(distance * widths.value);
    return pairs;
}

GPCI_INLINE uint64_t gpci_encode(gpci_coding coding, size_t bytes, uint64_t bits)
{
    return bytes == 4 ? gpci_encode32(coding, (uint32_t)bits) : gpci_encode64(coding, bits);
}

GPCI_INLINE uint64_t gpci_decode(gpci_coding coding, size_t bytes, uint64_t code)
{
    return bytes == 4 ? gpci_decode32(coding, (uint32_t)code) : gpci_decode64(coding, code);
}

GPCI_INLINE uint64_t gpci_pair_code(gpci_widths widths, gpci_pairs pairs, uint64_t index)
{
    return gpci_encode(pairs.coding, widths.key, gpci_word_at(pairs.keys, widths.key, index));
}

GPCI_INLINE uint64_t gpci_pair_value(gpci_widths widths, gpci_pairs pairs, uint64_t index)
{
    return widths.value && pairs.values ? gpci_word_at(pairs.values, widths.value, index) : 0;
}

GPCI_INLINE void gpci_set_pair(gpci_widths widths, gpci_pairs pairs, uint64_t index, uint64_t code,
                               uint64_t value)
{
    gpci_set_word(pairs.keys, widths.key, index, gpci_decode(pairs.coding, widths.key, code));
    if (widths.value)
        gpci_set_word(pairs.values, widths.value, index, value);
}

#endif
