/* Arrays of keys and values, and the one way for C code to dispatch on their widths. core/items.h
 * is its twin for C++. */
#ifndef GPCI_CORE_PAIRS_H
#define GPCI_CORE_PAIRS_H

#include "core/handle.h"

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

static inline gpci_pairs gpci_carve_pairs(gpci_layout *layout, gpci_widths widths, uint64_t count)
{
    gpci_pairs pairs = {NULL, NULL, {0, 0}};
    pairs.keys = gpci_carve(layout, count * widths.key);
    pairs.values = gpci_carve(layout, count * widths.value);
    return pairs;
}

/* Calls an inline function with the widths as a constant, and then the other arguments. */
#define GPCI_WITH_KEY_WIDTH(function, key, widths, ...)                   \
    ((widths).value == 0   ? function((gpci_widths){key, 0}, __VA_ARGS__) \
     : (widths).value == 4 ? function((gpci_widths){key, 4}, __VA_ARGS__) \
                           : function((gpci_widths){key, 8}, __VA_ARGS__))
#define GPCI_WITH_WIDTHS(function, widths, ...)                                \
    ((widths).key == 4 ? GPCI_WITH_KEY_WIDTH(function, 4, widths, __VA_ARGS__) \
                       : GPCI_WITH_KEY_WIDTH(function, 8, widths, __VA_ARGS__))

#endif
