/* The life of a gpc_matches, and its loops on the CPU. */
#include "join/matches.h"

#include "core/totals.h"
#include "group/kept.h"

enum { GRAIN = 4 }; /* tiles, or tasks */

static void total_tiles(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const gpc_matches *matches = context;
    for (uint64_t tile = begin; tile < end; tile++) {
        const uint64_t stop = gpci_min((tile + 1) * GPCI_RANGE_TILE, matches->range_count);
        uint64_t total = 0;
        for (uint64_t range = tile * GPCI_RANGE_TILE; range < stop; range++)
            total += matches->ranges[range].count;
        matches->before_tile[tile + 1] = total;
    }
    if (begin == 0)
        matches->before_tile[0] = 0;
}

gpc_status gpci_finish_matches(gpci_call *call, gpc_matches draft, bool may_wait,
                               gpc_matches **matches)
{
    gpci_handle *handle = &call->handle;
    draft.device = handle->device;
    draft.tiles = draft.range_count / GPCI_RANGE_TILE + 1;
    draft.before_tile = gpci_scratch(call, draft.tiles + 1, sizeof *draft.before_tile);
    GPCI_TRY(call->status);
    if (draft.device->kind == GPC_DEVICE_GPU)
        GPCI_TRY(GPCI_ON_GPU(gpci_total_ranges_gpu(handle, &draft)));
    else
        gpc_parallel_for(draft.device, draft.tiles, GRAIN, total_tiles, &draft);
    GPCI_TRY(
        gpci_sum_totals(handle, draft.before_tile, draft.tiles, may_wait ? &draft.count : NULL));
    draft.is_counted = may_wait;
    *matches = gpci_host_allocate(draft.device, sizeof draft);
    if (!*matches)
        return GPC_ERR_HOST_MEMORY;
    gpci_keep_scratch(call, draft.ranges, &draft.memory);
    gpci_keep_scratch(call, draft.left_order, &draft.memory);
    gpci_keep_scratch(call, draft.right_order, &draft.memory);
    gpci_keep_scratch(call, draft.before_tile, &draft.memory);
    **matches = draft;
    return GPC_OK;
}

gpc_status gpci_deliver_matches(const gpc_context *context, gpc_status status,
                                gpc_matches **matches)
{
    if (status != GPC_OK) {
        gpc_matches_destroy(context, *matches);
        *matches = NULL;
    }
    return status;
}

void gpc_matches_destroy(const gpc_context *context, gpc_matches *matches)
{
    if (matches)
        gpci_destroy_kept(context, matches, &matches->memory);
}

gpc_status gpc_matches_count(const gpc_context *context, const gpc_matches *matches,
                             uint64_t *count)
{
    gpci_call call;
    if (!context || !matches || matches->device != context->device)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_call_begin(&call, context));
    return gpci_call_end(&call,
                         gpci_report_count(&call, &matches->before_tile[matches->tiles],
                                           matches->is_counted ? &matches->count : NULL, count));
}

static void expand_windows(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const gpci_expansion job = *(const gpci_expansion *)context;
    for (uint64_t task = begin; task < end; task++) {
        const gpci_window window = gpci_window_of(&job, task);
        uint64_t start = job.matches.before_tile[window.tile];
        for (uint64_t r = window.tile * GPCI_RANGE_TILE;
             window.begin < window.end && start < window.end; r++) {
            const gpci_row_range range = job.matches.ranges[r];
            const uint64_t stop = gpci_min(start + range.count, window.end);
            for (uint64_t i = gpci_max(start, window.begin); i < stop; i++)
                gpci_write_pair(&job, i,
                                gpci_pair_at(&job.matches, r, range.first + (uint32_t)(i - start)));
            start += range.count;
        }
        for (uint64_t i = window.padding_begin; i < window.padding_end; i++)
            gpci_write_pair(&job, i, (gpci_row_pair){UINT32_MAX, UINT32_MAX});
    }
}

static gpc_status expand(gpci_call *call, const gpc_matches *matches, const gpc_column *left,
                         const gpc_column *right)
{
    if (!matches || matches->device != call->handle.device || !left)
        return GPC_ERR_ARGUMENT;
    gpci_expansion job = {.matches = *matches};
    GPCI_TRY(gpci_output_indices(call, left, left->length, matches->left_rows, &job.left));
    GPCI_TRY(gpci_output_indices(call, right, left->length, matches->right_rows, &job.right));
    const uint64_t tasks = matches->tiles + gpci_divide_up(left->length, GPCI_PAIR_WINDOW);
    if (matches->device->kind == GPC_DEVICE_GPU)
        return GPCI_ON_GPU(gpci_expand_gpu(&call->handle, &job, tasks));
    gpc_parallel_for(matches->device, tasks, GRAIN, expand_windows, &job);
    return GPC_OK;
}

gpc_status gpc_matches_rows(const gpc_context *context, const gpc_matches *matches,
                            const gpc_column *left_rows, const gpc_column *right_rows)
{
    GPCI_RANGE;
    gpci_call call;
    GPCI_TRY(gpci_call_begin(&call, context));
    return gpci_call_end(&call, expand(&call, matches, left_rows, right_rows));
}
