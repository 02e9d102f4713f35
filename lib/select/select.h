/* The calls of gpucore/select.h, for the library's own use: their columns are checked and on the
 * device. None waits. */
#ifndef GPCI_SELECT_SELECT_H
#define GPCI_SELECT_SELECT_H

#include "select/rows.h"
#include "sort/sort.h"

#include <gpucore/select.h>

GPC_BEGIN_DECLS

typedef struct gpci_shares {
    const double *shares; /* on the host */
    uint64_t count;
    gpc_quantile_method method;
    gpc_nan_policy nans;
} gpci_shares;

/* Checks the shares, and takes an output whose type suits them and the items. */
gpc_status gpci_output_quantiles(gpci_call *call, const gpc_column *given, const gpci_column *items,
                                 const gpci_shares *shares, uint64_t length, gpci_column *column);
gpc_status gpci_quantiles(gpci_call *call, const gpci_column *items, const gpci_segments *segments,
                          const gpci_shares *shares, const gpci_column *to);

/* An output that is not wanted is all zeros. */
typedef struct gpci_picks {
    gpci_column values;
    gpci_column indices;
} gpci_picks;

gpc_status gpci_select_top(gpci_call *call, const gpci_column *items, const gpci_segments *segments,
                           uint64_t k, const gpci_picks *to);
gpc_status gpci_select_kth(gpci_call *call, const gpci_column *items, const gpci_segments *segments,
                           uint64_t k, const gpci_picks *to);

gpc_status gpci_output_ranks(gpci_call *call, const gpc_column *given, gpc_rank_method method,
                             uint64_t length, gpci_column *column);
gpc_status gpci_ranks(gpci_call *call, const gpci_column *items, const gpci_segments *segments,
                      gpc_rank_method method, gpc_nan_policy nans, const gpci_column *to);

GPC_END_DECLS

GPCI_INLINE uint64_t gpci_segment_count(const gpci_segments *segments)
{
    return segments->offsets || segments->length ? segments->count : 1;
}

GPCI_INLINE gpci_segments gpci_segments_of(uint64_t rows, uint64_t length)
{
    const gpci_segments segments = {rows > 1 ? rows : 0, NULL, rows > 1 ? length : 0};
    return segments;
}

/* Segments without offsets, as rows. */
GPCI_INLINE gpci_rows gpci_rows_of(const gpci_column *items, const gpci_segments *segments)
{
    const gpci_rows rows = {*items, gpci_segment_count(segments),
                            segments->length ? segments->length : items->length};
    return rows;
}

#endif
