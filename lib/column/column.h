/* The one way from a column's items to unsigned codes of the same order, and back. A column's type
 * is a few masks, so one kernel serves all types. An item travels as its bits, zero-extended. */
#ifndef GPCI_COLUMN_COLUMN_H
#define GPCI_COLUMN_COLUMN_H

#include "core/call.h"

#include <gpucore/column.h>
#include <gpucore/detail/atomics.h>
#include <gpucore/detail/keycode.h>

GPC_BEGIN_DECLS

/* A column that has been checked. */
typedef struct gpci_column {
    char *data;
    uint64_t length;
    int64_t stride;
    uint8_t *validity;
    uint64_t first_bit;
    uint64_t scale;      /* at least 1 */
    gpci_ordering order; /* at the width of its codes; `infinity` is 0 but for floats */
    gpc_type type;
    uint32_t bytes; /* of an item; 0 for GPC_BITS */
    uint32_t bits;  /* of a code: 1, 8, 16, 32 or 64; 0 for GPC_OPAQUE */
    bool descending;
    bool nulls_first;
} gpci_column;

/* Checks a caller's column, and leaves its arrays where they are. */
gpc_status gpci_check_column(const gpc_column *given, gpci_column *column);
/* These also make its arrays ones that the device can use. An output must have that length, and
 * its validity starts as all ones. Keys have an order, and integers are not booleans or times. */
gpc_status gpci_input_column(gpci_call *call, const gpc_column *given, gpci_column *column);
gpc_status gpci_input_keys(gpci_call *call, const gpc_column *given, gpci_column *column);
gpc_status gpci_input_integers(gpci_call *call, const gpc_column *given, gpci_column *column);
gpc_status gpci_output_column(gpci_call *call, const gpc_column *given, uint64_t length,
                              gpci_column *column);
/* An output for items of `like`: of its type, or GPC_BOOL for GPC_BITS. */
gpc_status gpci_output_like(gpci_call *call, const gpc_column *given, const gpci_column *like,
                            uint64_t length, gpci_column *column);
/* An output of integers of 32 or 64 bits; GPC_ERR_LIMIT if they can't hold `greatest`. */
gpc_status gpci_output_indices(gpci_call *call, const gpc_column *given, uint64_t length,
                               uint64_t greatest, gpci_column *column);

/* The column of a dense array, of a type with a width. */
gpci_column gpci_array_column(gpc_type type, void *data, uint64_t length);
/* The same column in that direction. */
gpci_column gpci_directed(gpci_column column, bool descending);

/* gpc_take, on the call's stream. */
gpc_status gpci_take(gpci_handle *handle, const gpci_column *from, const gpci_column *indices,
                     const gpci_column *to);

GPC_END_DECLS

/* Whether its data and its `order` will do for code that knows only dense 32-bit and 64-bit keys.
 */
GPCI_INLINE bool gpci_is_words(const gpci_column *column)
{
    return column->bits >= 32 && column->stride == column->bytes && !column->validity;
}

/* So many items of an input or an output, from `first` on. */
GPCI_INLINE gpci_column gpci_slice(gpci_column column, uint64_t first, uint64_t length)
{
    column.data += (int64_t)first * column.stride;
    column.first_bit += first;
    column.length = length;
    return column;
}

GPCI_INLINE bool gpci_is_float(const gpci_column *column)
{
    return column->order.infinity != 0;
}

/* Of an integer or a time. */
GPCI_INLINE bool gpci_is_signed(const gpci_column *column)
{
    return column->type == GPC_I8 || column->type == GPC_I16 || column->type == GPC_I32 ||
           column->type == GPC_I64 || column->type == GPC_TIME;
}

GPCI_INLINE bool gpci_bit_at(const uint8_t *bitmap, uint64_t place)
{
    return bitmap[place / 8] >> place % 8 & 1;
}

GPCI_INLINE bool gpci_is_null(const gpci_column *column, uint64_t index)
{
    return column->validity && !gpci_bit_at(column->validity, column->first_bit + index);
}

/* A boolean is 0 or 1, and what lies under a null is anything. Not for GPC_OPAQUE. */
GPCI_INLINE uint64_t gpci_item_at(const gpci_column *column, uint64_t index)
{
    const void *item = column->data + (int64_t)index * column->stride;
    if (column->bytes >= 4)
        return column->bytes == 8 ? *(const uint64_t *)item : *(const uint32_t *)item;
    if (column->bytes == 0)
        return gpci_bit_at((const uint8_t *)column->data, column->first_bit + index);
    if (column->bytes == 2)
        return *(const uint16_t *)item;
    return column->bits == 1 ? *(const uint8_t *)item != 0 : *(const uint8_t *)item;
}

GPCI_INLINE void gpci_set_item(const gpci_column *column, uint64_t index, uint64_t item)
{
    if (column->bytes >= 4)
        gpci_set_word(column->data, column->bytes, index, item);
    else if (column->bytes == 2)
        ((uint16_t *)column->data)[index] = (uint16_t)item;
    else
        ((uint8_t *)column->data)[index] = (uint8_t)item;
}

/* Clears an output's bit, if it has a validity. Other threads may be clearing its neighbours. */
GPCI_INLINE void gpci_mark_null(const gpci_column *column, uint64_t index)
{
    if (!column->validity)
        return;
    index += column->first_bit;
    uint8_t *byte = &column->validity[index / 8];
#ifdef __CUDA_ARCH__
    /* A GPU's atomics take whole words. */
    const unsigned skew = (uintptr_t)byte % sizeof(uint32_t);
    GPCI_FETCH_AND((uint32_t *)(byte - skew), ~(1U << (8 * skew + index % 8)), RELAXED);
#else
    GPCI_FETCH_AND(byte, (uint8_t)~(1U << index % 8), RELAXED);
#endif
}

GPCI_INLINE void gpci_set_null(const gpci_column *column, uint64_t index)
{
    gpci_set_item(column, index, 0);
    gpci_mark_null(column, index);
}

GPCI_INLINE uint64_t gpci_last_code(const gpci_column *column)
{
    return UINT64_MAX >> (64 - column->bits);
}

/* The place of an item's sign. */
GPCI_INLINE uint64_t gpci_top_bit(const gpci_column *column)
{
    return UINT64_C(1) << (column->bits - 1);
}

/* NaT counts as one. */
GPCI_INLINE bool gpci_is_nan(const gpci_column *column, uint64_t item)
{
    const uint64_t top = gpci_top_bit(column);
    return gpci_is_float(column) ? (item & (top - 1)) > column->order.infinity
                                 : column->type == GPC_TIME && item == top;
}

/* Equal items share a code: both zeros that of +0, and all NaNs the last, or descending the first.
 */
GPCI_INLINE uint64_t gpci_code_of(const gpci_column *column, uint64_t item)
{
    const uint64_t top = gpci_top_bit(column);
    const uint64_t size = item & (top - 1);
    const gpci_coding *coding = &column->order.coding;
    if (gpci_is_float(column))
        item = size > column->order.infinity ? top - 1 : size == 0 ? 0 : item;
    return ((item ^ coding->always ^ (item & top ? coding->negative : 0)) + coding->rotation) &
           gpci_last_code(column);
}

/* An item with that code: for a zero +0, and for a NaN the one with all bits but the sign. */
GPCI_INLINE uint64_t gpci_item_of(const gpci_column *column, uint64_t code)
{
    const gpci_coding *coding = &column->order.coding;
    const uint64_t item = ((code - coding->rotation) ^ coding->always) & gpci_last_code(column);
    return item ^ (item & gpci_top_bit(column) ? coding->negative : 0);
}

GPCI_INLINE uint64_t gpci_column_code_at(const gpci_column *column, uint64_t index)
{
    return gpci_code_of(column, gpci_item_at(column, index));
}

/* An integer or a time, sign-extended to 64 bits if it has a sign. */
GPCI_INLINE uint64_t gpci_integer_of(const gpci_column *column, uint64_t item)
{
    const uint64_t sign = gpci_is_signed(column) ? gpci_top_bit(column) : 0;
    return (item ^ sign) - sign;
}

#endif
