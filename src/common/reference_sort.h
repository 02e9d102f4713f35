/* The order of keys and a threaded sort, for the checkers. They share no code with the library's
 * key codes or sorts, so that a fault there can't hide itself. */
#ifndef COMMON_REFERENCE_SORT_H
#define COMMON_REFERENCE_SORT_H

#include <gpucore/device.h>
#include <gpucore/key.h>
#include <stdbool.h>

GPC_BEGIN_DECLS

/* An unsigned number of the key's width, in the keys' order; 32-bit keys are zero-extended. */
static inline uint64_t reference_rank(gpc_key_type type, uint64_t bits)
{
    uint64_t sign = UINT64_C(1) << (type >= GPC_U64 ? 63 : 31);
    if (type == GPC_U32 || type == GPC_U64)
        return bits;
    if ((type == GPC_F32 || type == GPC_F64) && bits >= sign)
        return sign - 1 - (bits - sign);
    return bits ^ sign;
}

/* The key of a rank. */
static inline uint64_t reference_key(gpc_key_type type, uint64_t rank)
{
    uint64_t sign = UINT64_C(1) << (type >= GPC_U64 ? 63 : 31);
    if (type == GPC_U32 || type == GPC_U64)
        return rank;
    if ((type == GPC_F32 || type == GPC_F64) && rank < sign)
        return sign + (sign - 1 - rank);
    return rank ^ sign;
}

/* Orders two uint64_t, for qsort. */
int reference_compare(const void *left, const void *right);

/* Sorts host arrays in place, ascending and stably, on the device's host threads. `value_bytes`
 * is 0, 4 or 8. */
void reference_sort(gpc_device *device, gpc_key_type type, void *keys, void *values,
                    size_t value_bytes, uint64_t count);

/* The host memory that such a sort takes while it runs. */
uint64_t reference_sort_bytes(gpc_key_type type, size_t value_bytes, uint64_t count);

GPC_END_DECLS

#endif
