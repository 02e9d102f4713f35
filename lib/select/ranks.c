/* Ranks, from the runs of equal items that a sort makes. */
#include "select/ranks_loops.h"

gpc_status gpci_output_ranks(gpci_call *call, const gpc_column *given, gpc_rank_method method,
                             uint64_t length, gpci_column *column)
{
    if (!given || (unsigned)method > GPC_RANK_ORDINAL)
        return GPC_ERR_ARGUMENT;
    if (given->type == GPC_F32 || given->type == GPC_F64)
        return gpci_output_column(call, given, length, column);
    return method == GPC_RANK_AVERAGE ? GPC_ERR_ARGUMENT
                                      : gpci_output_indices(call, given, length, length, column);
}

gpc_status gpci_ranks(gpci_call *call, const gpci_column *items, const gpci_segments *segments,
                      gpc_rank_method method, gpc_nan_policy nans, const gpci_column *to)
{
    gpci_handle *handle = &call->handle;
    const uint64_t length = items->length, words = gpci_bit_words(length);
    gpci_ranking job = {.segments = *segments, .method = method, .nans = nans, .to = *to};
    uint32_t *order = NULL;
    if (length == 0)
        return GPC_OK;
    GPCI_TRY(gpci_sorted_copy(call, *items, segments, &job.sorted, &order));
    job.order = order;
    job.heads = gpci_scratch(call, words + gpci_bit_sums(words), sizeof *job.heads);
    job.starts = gpci_scratch(call, length + 1, sizeof *job.starts);
    GPCI_TRY(call->status);
    GPCI_TRY(gpci_mark_rank_heads_loop(handle, &job, words, NULL));
    GPCI_TRY(gpci_sum_bit_words(handle, job.heads, words, job.heads + words));
    GPCI_TRY(gpci_list_rank_head_loop(handle, &job, length + 1, NULL));
    GPCI_TRY(gpci_rank_item_loop(handle, &job, length, NULL));
    gpci_free_scratch(call, job.starts);
    gpci_free_scratch(call, job.heads);
    gpci_free_scratch(call, order);
    gpci_free_scratch(call, job.sorted.data);
    return GPC_OK;
}
