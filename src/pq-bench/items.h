/* Items are keys with values, in two arrays. */
#ifndef PQ_BENCH_ITEMS_H
#define PQ_BENCH_ITEMS_H

#include "common/bits.h"
#include <gpucore/key.h>

typedef struct item_shape {
    gpc_key_type type;
    size_t key_bytes;
    size_t value_bytes;
    bool greatest_first;
} item_shape;

typedef struct item_arrays {
    void *keys;
    void *values; /* never NULL, even if values have no bytes */
} item_arrays;

PORTABLE size_t item_bytes(item_shape shape)
{
    return shape.key_bytes + shape.value_bytes;
}

PORTABLE item_arrays items_from(item_shape shape, item_arrays items, uint64_t first)
{
    item_arrays rest = {(char *)items.keys + first * shape.key_bytes,
                        (char *)items.values + first * shape.value_bytes};
    return rest;
}

/* Item n of the input has a value of its own that uses the whole width: n times an odd number. */
PORTABLE uint64_t value_of_item(uint64_t number)
{
    return number * UINT64_C(0x9e3779b97f4a7c15);
}

PORTABLE uint64_t item_of_value(item_shape shape, uint64_t value)
{
    uint64_t number = value * UINT64_C(0xf1de83e19937733d);
    return shape.value_bytes == 4 ? (uint32_t)number : number;
}

#endif
