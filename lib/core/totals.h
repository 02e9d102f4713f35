/* The second step of a scan by tiles. */
#ifndef GPCI_CORE_TOTALS_H
#define GPCI_CORE_TOTALS_H

#include "core/handle.h"

GPC_BEGIN_DECLS

gpc_status gpci_sum_totals_gpu(gpci_handle *handle, uint64_t *totals, uint64_t tiles,
                               uint64_t *sum);

GPC_END_DECLS

/* Tile t has written its own total at t + 1, and the first one also a 0 at 0. This makes each the
 * sum of all the tiles before its place. With a `sum`, on the host, it waits for the last. */
static inline gpc_status gpci_sum_totals(gpci_handle *handle, uint64_t *totals, uint64_t tiles,
                                         uint64_t *sum)
{
    if (handle->device->kind == GPC_DEVICE_GPU)
        return tiles > 1 || sum ? GPCI_ON_GPU(gpci_sum_totals_gpu(handle, totals, tiles, sum))
                                : GPC_OK;
    for (uint64_t tile = 1; tile < tiles; tile++)
        totals[tile + 1] += totals[tile];
    if (sum)
        *sum = totals[tiles];
    return GPC_OK;
}

#endif
