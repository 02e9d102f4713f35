/* The order of short rows on a GPU, in one launch and without scratch: each item counts those that
 * come before it. The sort and selection both take their places from it. */
#ifndef GPCI_SORT_RANKED_ROWS_H
#define GPCI_SORT_RANKED_ROWS_H

#include "column/column.h"

GPC_BEGIN_DECLS

/* The work is quadratic, so longer rows must be fewer. Tuned on an H200. */
enum {
    GPCI_ALWAYS_RANKED_ROW = 32,
    GPCI_LONGEST_ROW_FOR_THREADS = 256,
    GPCI_MOST_THREAD_COMPARISONS = 1 << 25,
    GPCI_LONGEST_ROW_FOR_WARPS = 1 << 12,
    GPCI_MOST_ITEMS_FOR_WARPS = 1 << 13
};

/* Writes `count` places of each row's stable order, from `first` on. The items have no nulls.
 * Either output may have no data. */
typedef struct gpci_row_places {
    gpci_column items;
    uint64_t row_length;
    uint64_t first;
    uint64_t count;
    gpci_column values;
    gpci_column indices;
} gpci_row_places;

gpc_status gpci_rank_rows_gpu(gpci_handle *handle, const gpci_row_places *job);

GPC_END_DECLS

/* Whether a thread for each item will do. */
static inline bool gpci_threads_rank(uint64_t items, uint64_t row_length)
{
    return row_length <= GPCI_ALWAYS_RANKED_ROW ||
           (row_length <= GPCI_LONGEST_ROW_FOR_THREADS &&
            items <= GPCI_MOST_THREAD_COMPARISONS / row_length);
}

static inline bool gpci_warps_rank(uint64_t items, uint64_t row_length)
{
    return row_length <= GPCI_LONGEST_ROW_FOR_WARPS && items <= GPCI_MOST_ITEMS_FOR_WARPS;
}

/* Whether gpci_rank_rows_gpu takes such rows. */
static inline bool gpci_are_rows_ranked(const gpc_device *device, const gpci_column *items,
                                        uint64_t row_length)
{
    return device->kind == GPC_DEVICE_GPU && !items->validity &&
           (gpci_threads_rank(items->length, row_length) ||
            gpci_warps_rank(items->length, row_length));
}

#endif
