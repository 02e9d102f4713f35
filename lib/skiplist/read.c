/* The reads. Only a scan of ranges allocates. */
#include "skiplist/list.h"

enum {
    /* From this length a scan is shared out by segments. */
    LONG_SCAN = 512,
    /* Counting the leaves before a key takes half a segment's reads. */
    RANKS_A_SEGMENT = 2
};

/* One thread walks all the leaves that have replaced a packed one, so many of those go first. */
static gpc_status rank_segments(gpc_skiplist *list)
{
    if (list->used > GPCI_SL_FEW_NODES && gpci_sl_can_repair(list))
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

static gpc_status prepare_ranks(gpc_skiplist *list, uint64_t count)
{
    GPCI_TRY(rank_segments(list));
    if (list->leaves_ranked || count <= RANKS_A_SEGMENT * list->segments)
        return GPC_OK;
    GPCI_TRY(run(list, list->steps->rank_leaves, &(gpci_sl_batch){0}, list->segments));
    list->leaves_ranked = true;
    return GPC_OK;
}

gpc_status gpci_sl_read(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    const gpci_sl_primitives *steps = list->steps;
    gpci_sl_step *step = batch->op == GPC_OP_FIND       ? steps->find
                         : batch->op <= UINT8_MAX       ? steps->settle
                         : batch->op <= GPCI_SL_OP_RANK ? steps->query
                                                        : steps->find_end;
    if (batch->op == GPCI_SL_OP_RANK)
        GPCI_TRY(prepare_ranks(list, batch->arrays.count));
    return run(list, step, batch, batch->arrays.count);
}

gpc_status gpci_sl_select(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    GPCI_TRY(prepare_ranks(list, batch->arrays.count));
    return run(list, list->steps->select, batch, batch->arrays.count);
}

gpc_status gpci_sl_count_ranges(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    GPCI_TRY(prepare_ranks(list, 2 * batch->arrays.count));
    return run(list, list->steps->count_range, batch, batch->arrays.count);
}

gpc_status gpci_sl_scan_ranges(gpc_skiplist *list, const gpci_sl_batch *batch, uint64_t *offsets)
{
    gpci_handle *handle = &list->handle;
    const uint64_t count = batch->arrays.count;
    gpci_sl_batch ranges = *batch;
    uint64_t bytes = 0;
    GPCI_TRY(gpci_fill(handle, offsets + count, 0, sizeof *offsets));
    if (count == 0)
        return GPC_OK;
    GPCI_TRY(list->backend->sum(handle, NULL, count + 1, NULL, &bytes));
    GPCI_TRY(gpci_reserve_scratch(handle, &list->range_buffer, bytes));
    ranges.arrays.scan_counts = offsets;
    GPCI_TRY(gpci_sl_count_ranges(list, &ranges));
    GPCI_TRY(list->backend->sum(handle, offsets, count + 1, list->range_buffer.data, &bytes));
    ranges.arrays.scan_counts = NULL;
    ranges.arrays.scan_offsets = offsets;
    return ranges.arrays.scan_room ? gpci_sl_run_scans(list, &ranges) : GPC_OK;
}
