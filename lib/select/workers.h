/* How the CPU's threads share rows: a few long ones are each cut into parts, and many are dealt out
 * whole. For C++. */
#ifndef GPCI_SELECT_WORKERS_H
#define GPCI_SELECT_WORKERS_H

#include "select/rows.h"
#include "sort/run_sort.h"

namespace gpci
{

/* Of each row, with at least `least` items in each. */
static inline uint64_t parts_for(const gpc_device *device, const gpci_rows &rows, uint64_t least)
{
    const uint64_t parts = gpci_clamped(rows.length / least, 1, device->threads);
    return parts > rows.count ? parts : 1;
}

/* Calls work(first row, end row, scratch) for each worker, which has `bytes` of its own. Rows in
 * parts have one worker, on this thread, so that it can use all the others. */
template <class Work>
static gpc_status deal_rows(gpci_call *call, const gpci_rows &rows, uint64_t parts, uint64_t bytes,
                            Work work)
{
    constexpr uint64_t LEAST_ITEMS = 1 << 16; /* for a worker */
    constexpr uint64_t CACHE_LINE = 64;
    gpc_device *device = call->handle.device;
    const uint64_t most = parts > 1 ? 1 : gpci_min(rows.count, device->threads);
    const uint64_t workers = gpci_max(gpci_min(rows.items.length / LEAST_ITEMS, most), 1);
    const uint64_t each = gpci_divide_up(rows.count, workers);
    const uint64_t stride = gpci_divide_up(bytes, CACHE_LINE) * CACHE_LINE;
    char *scratch = static_cast<char *>(gpci_scratch(call, workers, stride));
    GPCI_TRY(call->status);
    if (workers == 1)
        work(0, rows.count, scratch);
    else
        in_parallel(device, rows.count, each, [&](uint64_t begin, uint64_t end) {
            work(begin, end, scratch + begin / each * stride);
        });
    gpci_free_scratch(call, scratch);
    return GPC_OK;
}

} // namespace gpci

#endif
