#include "select/batches.h"

#include "select/batch_loops.h"

/* Larger ones would only take more scratch. */
enum { BATCH_ITEMS = 1 << 29 };

static gpc_status read_start(gpci_handle *handle, const gpci_segments *segments, uint64_t segment,
                             uint64_t *start)
{
    *start = segment * segments->length;
    return segments->offsets
               ? gpci_read_back(handle, start, &segments->offsets[segment], sizeof *start)
               : GPC_OK;
}

/* Gives the batch as many segments as fit, and at least one. */
static gpc_status fill_batch(gpci_handle *handle, const gpci_select_batch *whole,
                             gpci_select_batch *batch)
{
    const gpci_segments *all = &whole->segments;
    uint64_t end = batch->first_segment + 1, stop = 0;
    for (uint64_t span = all->count - end; span > 0; span /= 2) {
        GPCI_TRY(read_start(handle, all, end + span - span / 2, &stop));
        end += stop - batch->first_item <= BATCH_ITEMS ? span - span / 2 : 0;
    }
    GPCI_TRY(read_start(handle, all, end, &stop));
    batch->items = gpci_slice(whole->items, batch->first_item, stop - batch->first_item);
    batch->segments = (gpci_segments){.count = end - batch->first_segment, .length = all->length};
    return GPC_OK;
}

static gpc_status run_batch(gpci_call *call, const uint64_t *offsets, gpci_select_batch batch,
                            gpci_batch_work *work, const void *job)
{
    uint64_t *own = NULL;
    if (batch.items.length > GPC_SORT_MAX_BATCH || (!offsets && batch.segments.count == 1)) {
        batch.segments = (gpci_segments){0};
    } else if (offsets) {
        batch.segments.offsets = own = gpci_scratch(call, batch.segments.count + 1, sizeof *own);
        GPCI_TRY(call->status);
        GPCI_TRY(gpci_shift_offset_loop(&call->handle,
                                        &(gpci_offset_shift){offsets + batch.first_segment, own},
                                        batch.segments.count + 1, NULL));
    }
    GPCI_TRY(work(call, &batch, job));
    gpci_free_scratch(call, own);
    return GPC_OK;
}

gpc_status gpci_for_each_batch(gpci_call *call, const gpci_select_batch *whole,
                               gpci_batch_work *work, const void *job)
{
    if (whole->items.length <= GPC_SORT_MAX_BATCH || whole->segments.count == 0)
        return work(call, whole, job);
    for (gpci_select_batch batch = {0}; batch.first_segment < whole->segments.count;) {
        GPCI_TRY(fill_batch(&call->handle, whole, &batch));
        GPCI_TRY(run_batch(call, whole->segments.offsets, batch, work, job));
        batch.first_item += batch.items.length;
        batch.first_segment += batch.segments.count;
    }
    return GPC_OK;
}

gpci_column gpci_batch_output(const gpci_select_batch *batch, gpci_column output, uint64_t each)
{
    return output.data ? gpci_slice(output, batch->first_segment * each,
                                    gpci_segment_count(&batch->segments) * each)
                       : output;
}
