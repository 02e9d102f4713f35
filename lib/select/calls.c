/* The public calls of selection, which check their arguments and bring them to the device. */
#include "select/batches.h"
#include "select/rolling.h"
#include "sort/by_columns.h"
#include "sort/strings.h"

static gpc_status take_input(gpci_call *call, const gpc_column *items, const gpc_segments *segments,
                             gpci_select_batch *in)
{
    GPCI_TRY(gpci_input_any_keys(call, items, &in->items));
    GPCI_TRY(gpci_input_segments(call, segments, items->length, &in->segments));
    /* No rows are not one empty stretch. */
    if (segments && items->length == 0)
        in->segments.length = segments->row_length;
    return GPC_OK;
}

static gpc_status output_length(const gpci_select_batch *in, uint64_t each, uint64_t *length)
{
    return __builtin_mul_overflow(gpci_segment_count(&in->segments), each, length) ? GPC_ERR_LIMIT
                                                                                   : GPC_OK;
}

typedef struct quantiles_request {
    gpci_shares shares;
    gpci_column to;
} quantiles_request;

static gpc_status quantiles_of_batch(gpci_call *call, const gpci_select_batch *batch,
                                     const void *job)
{
    const quantiles_request *asked = job;
    const gpci_column to = gpci_batch_output(batch, asked->to, asked->shares.count);
    return gpci_quantiles(call, &batch->items, &batch->segments, &asked->shares, &to);
}

static gpc_status quantiles_in(gpci_call *call, const gpc_column *items,
                               const gpc_segments *segments, gpci_shares shares,
                               const gpc_column *quantiles)
{
    gpci_select_batch in = {0};
    quantiles_request asked = {.shares = shares};
    uint64_t length = 0;
    if (gpci_are_strings(items))
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(take_input(call, items, segments, &in));
    GPCI_TRY(output_length(&in, shares.count, &length));
    GPCI_TRY(gpci_output_quantiles(call, quantiles, &in.items, &shares, length, &asked.to));
    return gpci_for_each_batch(call, &in, quantiles_of_batch, &asked);
}

gpc_status gpc_quantiles(const gpc_context *context, const gpc_column *items,
                         const gpc_segments *segments, const double *shares, uint64_t share_count,
                         gpc_quantile_method method, gpc_nan_policy nans,
                         const gpc_column *quantiles)
{
    GPCI_RANGE;
    gpci_call call;
    const gpci_shares wanted = {shares, share_count, method, nans};
    GPCI_TRY(gpci_call_begin(&call, context));
    return gpci_call_end(&call, quantiles_in(&call, items, segments, wanted, quantiles));
}

static gpc_status roll(gpci_call *call, const gpc_column *items, gpci_rolling *job,
                       const gpc_column *quantiles)
{
    const gpci_shares shares = {&job->share, 1, job->method, GPC_NANS_OMIT};
    if (job->window == 0 || job->min_count > job->window)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(gpci_input_keys(call, items, &job->items));
    GPCI_TRY(gpci_output_quantiles(call, quantiles, &job->items, &shares, items->length, &job->to));
    return gpci_rolling_quantile(call, *job);
}

gpc_status gpc_rolling_quantile(const gpc_context *context, const gpc_column *items,
                                uint64_t window, uint64_t min_count, double share,
                                gpc_quantile_method method, const gpc_column *quantiles)
{
    GPCI_RANGE;
    gpci_call call;
    gpci_rolling job = {.window = window, .min_count = min_count, .share = share, .method = method};
    GPCI_TRY(gpci_call_begin(&call, context));
    return gpci_call_end(&call, roll(&call, items, &job, quantiles));
}

typedef struct picks_request {
    uint64_t k;
    bool only_kth;
    gpci_picks to;
} picks_request;

static gpc_status pick_in_batch(gpci_call *call, const gpci_select_batch *batch, const void *job)
{
    const picks_request *asked = job;
    const uint64_t each = asked->only_kth ? 1 : asked->k;
    const gpci_picks to = {gpci_batch_output(batch, asked->to.values, each),
                           gpci_batch_output(batch, asked->to.indices, each)};
    /* A segment that has become a column may be too short, which only a sort would allow for. */
    if (!batch->segments.offsets && batch->items.length > GPC_SORT_MAX_BATCH &&
        asked->k > batch->items.length - asked->only_kth)
        return GPC_ERR_LIMIT;
    return (asked->only_kth ? gpci_select_kth : gpci_select_top)(call, &batch->items,
                                                                 &batch->segments, asked->k, &to);
}

static gpc_status pick(gpci_call *call, const gpc_column *items, const gpc_segments *segments,
                       uint64_t k, bool only_kth, const gpc_column *values,
                       const gpc_column *indices)
{
    gpci_select_batch in = {0};
    gpci_picks to = {0};
    uint64_t length = 0;
    GPCI_TRY(take_input(call, items, segments, &in));
    const uint64_t longest = gpci_rows_of(&in.items, &in.segments).length;
    if (!in.segments.offsets && (only_kth ? k >= longest : k > longest))
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(output_length(&in, only_kth ? 1 : k, &length));
    if (values)
        GPCI_TRY(gpci_output_like(call, values, &in.items, length, &to.values));
    if (indices)
        GPCI_TRY(gpci_output_indices(call, indices, length, gpci_max(longest, 1) - 1, &to.indices));
    return gpci_for_each_batch(call, &in, pick_in_batch, &(picks_request){k, only_kth, to});
}

gpc_status gpc_select_top(const gpc_context *context, const gpc_column *items,
                          const gpc_segments *segments, uint64_t k, const gpc_column *values,
                          const gpc_column *indices)
{
    GPCI_RANGE;
    gpci_call call;
    GPCI_TRY(gpci_call_begin(&call, context));
    return gpci_call_end(&call, pick(&call, items, segments, k, false, values, indices));
}

gpc_status gpc_select_kth(const gpc_context *context, const gpc_column *items,
                          const gpc_segments *segments, uint64_t k, const gpc_column *values,
                          const gpc_column *indices)
{
    GPCI_RANGE;
    gpci_call call;
    GPCI_TRY(gpci_call_begin(&call, context));
    return gpci_call_end(&call, pick(&call, items, segments, k, true, values, indices));
}

typedef struct ranks_request {
    gpc_rank_method method;
    gpc_nan_policy nans;
    gpci_column to;
} ranks_request;

static gpc_status rank_batch(gpci_call *call, const gpci_select_batch *batch, const void *job)
{
    const ranks_request *asked = job;
    if (batch->items.length == 0)
        return GPC_OK;
    const gpci_column to = gpci_slice(asked->to, batch->first_item, batch->items.length);
    return gpci_ranks(call, &batch->items, &batch->segments, asked->method, asked->nans, &to);
}

static gpc_status rank(gpci_call *call, const gpc_column *items, const gpc_segments *segments,
                       gpc_rank_method method, gpc_nan_policy nans, const gpc_column *ranks)
{
    gpci_select_batch in = {0};
    gpci_column to;
    if ((unsigned)nans > GPC_NANS_OMIT)
        return GPC_ERR_ARGUMENT;
    GPCI_TRY(take_input(call, items, segments, &in));
    GPCI_TRY(gpci_output_ranks(call, ranks, method, items->length, &to));
    return gpci_for_each_batch(call, &in, rank_batch, &(ranks_request){method, nans, to});
}

gpc_status gpc_ranks(const gpc_context *context, const gpc_column *items,
                     const gpc_segments *segments, gpc_rank_method method, gpc_nan_policy nans,
                     const gpc_column *ranks)
{
    GPCI_RANGE;
    gpci_call call;
    GPCI_TRY(gpci_call_begin(&call, context));
    return gpci_call_end(&call, rank(&call, items, segments, method, nans, ranks));
}
