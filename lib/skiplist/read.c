/* The reads that need ranks. They allocate nothing. */
#include "skiplist/list.h"

enum {
    /* From this length a scan is shared out by segments. */
    LONG_SCAN = 512,
    /* Counting the leaves before a key takes half a segment's reads, twice for a range. */
    RANGES_A_SEGMENT = 1
};

/* One thread walks all the leaves that have replaced a packed one, so many of those go first. */
static gpc_status rank_segments(gpc_skiplist *list)
{
    if (list->used > GPCI_SL_FEW_NODES && list->size <= list->room.size)
        GPCI_TRY(gpci_sl_repair_now(list, false));
    if (list->ranked)
        return GPC_OK;
    const gpci_sl_job job = gpci_sl_new_job(list);
    uint64_t bytes = list->tables.sum_bytes;
    GPCI_TRY(list->steps->copy_count(&list->handle, &job, list->segments + 1));
    GPCI_TRY(list->backend->sum(&list->handle, job.ranks, list->segments + 1,
                                list->tables.sum_scratch, &bytes));
    list->ranked = true;
    return GPC_OK;
}

static gpc_status run(gpc_skiplist *list, gpci_sl_step *step, const gpci_sl_batch *batch,
                      uint64_t count)
{
    gpci_sl_job job = gpci_sl_new_job(list);
    job.batch = *batch;
    return step(&list->handle, &job, count);
}

gpc_status gpci_sl_run_scans(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    const uint64_t count = batch->arrays.count;
    const uint64_t length = batch->arrays.scan_room / count;
    if (length < LONG_SCAN && batch->arrays.keys)
        return run(list, list->steps->scan, batch, count);
    GPCI_TRY(rank_segments(list));
    gpci_sl_batch shared = *batch;
    shared.scan_parts = gpci_min(length / GPCI_SL_SEGMENT + 2, list->segments);
    return run(list, list->steps->long_scan, &shared, count * shared.scan_parts);
}

gpc_status gpci_sl_count_ranges(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    GPCI_TRY(rank_segments(list));
    if (!list->leaves_ranked && batch->arrays.count > RANGES_A_SEGMENT * list->segments) {
        GPCI_TRY(run(list, list->steps->rank_leaves, batch, list->segments));
        list->leaves_ranked = true;
    }
    return run(list, list->steps->count_range, batch, batch->arrays.count);
}
