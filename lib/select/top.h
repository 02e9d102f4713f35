/* The first items of rows, as the back ends are asked for them. docs/select.md explains the ways.
 */
#ifndef GPCI_SELECT_TOP_H
#define GPCI_SELECT_TOP_H

#include "select/rows.h"

GPC_BEGIN_DECLS

enum { GPCI_MOST_IN_BLOCK = 2048, GPCI_MOST_IN_WARP = 32, GPCI_MOST_CHUNK_BITS = 7 };

/* The rows have at least `k` items, which is not 0. Either output may have no data. The functions
 * here take no nulls.
 */
typedef struct gpci_top_job {
    gpci_rows rows;
    uint64_t k;
    gpci_column values;
    gpci_column indices;
} gpci_top_job;

gpc_status gpci_top_cpu(gpci_call *call, const gpci_top_job *job);
/* For a `k` of at most GPCI_MOST_IN_BLOCK. */
gpc_status gpci_top_gpu(gpci_call *call, const gpci_top_job *job);
/* For rows of at most GPCI_SHORT_ROW items, and a `k` of at most GPCI_MOST_IN_WARP. */
gpc_status gpci_short_top_gpu(gpci_handle *handle, const gpci_top_job *job);

/* Writes the least code of each chunk of 2^bits items, which are 4 or more, to rows of codes. A
 * row's first k items lie in the chunks of the first k of these. */
gpc_status gpci_minima_gpu(gpci_handle *handle, const gpci_rows *rows, unsigned bits, void *minima);

GPC_END_DECLS

/* Rows for the codes of those, in as few bytes. */
static inline gpci_rows gpci_rows_of_codes(const gpci_rows *rows, uint64_t length, void *data)
{
    const unsigned bits = rows->items.bits;
    const gpc_type type = bits <= 8    ? GPC_U8
                          : bits == 16 ? GPC_U16
                          : bits == 32 ? GPC_U32
                                       : GPC_U64;
    const gpci_rows codes = {gpci_array_column(type, data, rows->count * length), rows->count,
                             length};
    return codes;
}

/* The item at `index` in its row comes at `place` among the first. */
GPCI_INLINE void gpci_set_top(const gpci_top_job *job, uint64_t row, uint64_t place, uint64_t index)
{
    if (job->values.data)
        gpci_set_item(&job->values, row * job->k + place,
                      gpci_item_at(&job->rows.items, row * job->rows.length + index));
    if (job->indices.data)
        gpci_set_item(&job->indices, row * job->k + place, index);
}

#endif
