#include "group/unique.h"
#include "group/groups.h"

enum { LEAST_SPARSE_ROWS = 1 << 16 };

/* Of any length, or none. */
static gpc_status output_numbers(gpci_call *call, const gpc_column *given, uint64_t greatest,
                                 gpci_column *column)
{
    return given ? gpci_output_indices(call, given, given->length, greatest, column) : GPC_OK;
}

/* Writes it, or leaves that to the listing's loop, which saves a launch. */
static gpc_status start_inverse(gpci_call *call, const gpc_groups *groups, const gpc_column *given,
                                gpci_listing *listing)
{
    gpci_widening job = {.numbers = groups->numbers};
    GPCI_TRY(gpci_output_indices(call, given, groups->rows, groups->most, &job.inverse));
    if (groups->numbers)
        return gpci_widen_number_loop(&call->handle, &job, groups->rows, NULL);
    if (groups->rows >= GPCI_LEAST_SPLIT_ROWS)
        return gpci_number_rows(call, &groups->runs, groups->order, &job.inverse);
    listing->inverse = job.inverse;
    listing->numbers = groups->inverse;
    return GPC_OK;
}

static gpc_status unique(gpci_call *call, const gpc_groups *groups,
                         const gpc_unique_outputs *outputs)
{
    if (!outputs || !gpci_groups_serve(call, groups, outputs->first_rows || outputs->inverse))
        return GPC_ERR_ARGUMENT;
    gpci_listing job = {.runs = groups->runs, .order = groups->order};
    GPCI_TRY(output_numbers(call, outputs->first_rows, groups->rows, &job.first_rows));
    GPCI_TRY(output_numbers(call, outputs->counts, groups->rows, &job.counts));
    if (groups->numbers && outputs->counts) {
        GPCI_TRY(gpci_reduce_groups(call, groups, NULL, GPC_REDUCE_COUNT, &job.counts));
        job.counts.length = 0;
    }
    if (outputs->inverse)
        GPCI_TRY(start_inverse(call, groups, outputs->inverse, &job));
    for (size_t c = 0; c < groups->key_count; c++) {
        job.sorted = groups->keys[c];
        if (outputs->keys)
            GPCI_TRY(gpci_output_like(call, &outputs->keys[c], &job.sorted, outputs->keys[c].length,
                                      &job.keys));
        job.room = gpci_max(job.keys.length, gpci_max(job.first_rows.length, job.counts.length));
        const bool is_sparse = job.runs.length >= gpci_max(LEAST_SPARSE_ROWS, 3 * groups->most);
        job.span = is_sparse && (job.inverse.length == 0 || job.numbers) ? GPCI_SPARSE_SPAN : 1;
        if (job.room > 0 || job.inverse.length > 0)
            GPCI_TRY(gpci_list_group_loop(
                &call->handle, &job, gpci_divide_up(gpci_max(job.room, job.runs.length), job.span),
                NULL));
        job.first_rows.length = job.counts.length = job.inverse.length = 0;
    }
    return GPC_OK;
}

gpc_status gpc_groups_unique(const gpc_context *context, const gpc_groups *groups,
                             const gpc_unique_outputs *outputs)
{
    GPCI_RANGE;
    gpci_call call;
    GPCI_TRY(gpci_call_begin(&call, context));
    return gpci_call_end(&call, unique(&call, groups, outputs));
}
