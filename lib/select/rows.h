/* A column as rows of one length, and the codes by which selection orders its items. */
#ifndef GPCI_SELECT_ROWS_H
#define GPCI_SELECT_ROWS_H

#include "column/column.h"

/* So many items fit the registers of a warp. */
enum { GPCI_SHORT_ROW = 512 };

typedef struct gpci_rows {
    gpci_column items;
    uint64_t count;
    uint64_t length;
} gpci_rows;

/* The column with its codes rotated so that all NaNs lie at one end. Every item can then keep a
 * code of its own, which is cheaper to work out than one that equal items share. */
GPCI_INLINE gpci_column gpci_rotated(gpci_column column)
{
    const uint64_t signed_nans = gpci_top_bit(&column) - 1 - column.order.infinity;
    if (gpci_is_float(&column))
        column.order.coding.rotation = column.descending ? signed_nans : 0 - signed_nans;
    return column;
}

/* The code of the item that comes last, NaNs aside. */
GPCI_INLINE uint64_t gpci_last_number(const gpci_column *column)
{
    if (gpci_is_float(column))
        return gpci_code_of(column, column->order.infinity |
                                        (column->descending ? gpci_top_bit(column) : 0));
    return gpci_last_code(column) - (column->type == GPC_TIME && !column->descending);
}

/* The least exponent whose power of 2 is at least `count`. */
GPCI_INLINE unsigned gpci_log2_up(uint64_t count)
{
    return count > 1 ? gpci_log2(count - 1) + 1 : 0;
}

GPCI_INLINE uint64_t gpci_clamped(uint64_t value, uint64_t least, uint64_t most)
{
    return gpci_min(gpci_max(value, least), most);
}

#ifdef __cplusplus

namespace gpci
{

/* The least shift that puts the offsets up to `span` into 2^bits bins. */
template <class Code> GPCI_INLINE unsigned bin_shift(Code span, unsigned bits)
{
    return span >> bits ? gpci_log2(span) + 1 - bits : 0;
}

} // namespace gpci

#endif

#endif
