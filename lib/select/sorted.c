#include "select/sorted_loops.h"
#include "sort/by_columns.h"

/* On an H200, sorting the items too costs less than fetching a quarter of a row this long. */
enum { LEAST_UNCACHED_ROW = 1 << 22, ITEMS_FOR_EACH_FETCHED = 4 };

gpc_status gpci_scratch_like(gpci_call *call, const gpci_column *like, uint64_t length,
                             gpci_column *column)
{
    const gpc_type type = like->type == GPC_BITS ? GPC_BOOL : like->type;
    const uint64_t data_bytes = gpci_divide_up(length * gpc_type_bytes(type), 8) * 8;
    const uint64_t bitmap_bytes = like->validity ? gpci_divide_up(length, 64) * 8 : 0;
    char *data = gpci_scratch(call, data_bytes + bitmap_bytes, 1);
    GPCI_TRY(call->status);
    *column = gpci_array_column(type, data, length);
    column->order = like->order;
    column->descending = like->descending;
    if (bitmap_bytes > 0)
        column->validity = (uint8_t *)data + data_bytes;
    return gpci_fill(&call->handle, column->validity, UINT8_MAX, bitmap_bytes);
}

static gpc_status sort_into(gpci_call *call, const gpci_column *items,
                            const gpci_segments *segments, gpci_column *sorted, uint32_t **order)
{
    gpci_column indices;
    gpci_column_sort job = {.keys = {.columns = items, .count = 1},
                            .segments = *segments,
                            .sorted_keys = sorted,
                            .unstable = !order};
    if (order && items->length > GPC_SORT_MAX_BATCH)
        return GPC_ERR_LIMIT;
    if (sorted)
        GPCI_TRY(gpci_scratch_like(call, items, items->length, sorted));
    if (order) {
        *order = gpci_scratch(call, items->length, sizeof **order);
        indices = gpci_array_column(GPC_U32, *order, items->length);
        job.indices = &indices;
    }
    return gpci_sort_columns(call, &job);
}

gpc_status gpci_sorted_copy(gpci_call *call, gpci_column items, const gpci_segments *segments,
                            gpci_column *sorted, uint32_t **order)
{
    items.nulls_first = false;
    return sort_into(call, &items, segments, sorted, order);
}

gpc_status gpci_read_quantiles(gpci_handle *handle, const gpci_column *sorted,
                               const gpci_segments *segments, const gpci_shares *shares,
                               const gpci_column *to)
{
    gpci_sorted_shares job = {.sorted = *sorted,
                              .segments = *segments,
                              .method = shares->method,
                              .nans = shares->nans,
                              .to = *to,
                              .all_shares = shares->count};
    /* The shares travel as a launch's arguments, which a graph keeps. */
    for (; job.first_share < shares->count; job.first_share += job.share_count) {
        job.share_count = gpci_min(shares->count - job.first_share, GPCI_MOST_SHARES);
        memcpy(job.shares, shares->shares + job.first_share, job.share_count * sizeof(double));
        GPCI_TRY(gpci_read_sorted_share_loop(handle, &job,
                                             gpci_segment_count(segments) * job.share_count, NULL));
    }
    return GPC_OK;
}

gpc_status gpci_quantiles_by_sorting(gpci_call *call, const gpci_column *items,
                                     const gpci_segments *segments, const gpci_shares *shares,
                                     const gpci_column *to)
{
    gpci_column sorted;
    GPCI_TRY(gpci_sorted_copy(call, gpci_directed(*items, false), segments, &sorted, NULL));
    GPCI_TRY(gpci_read_quantiles(&call->handle, &sorted, segments, shares, to));
    gpci_free_scratch(call, sorted.data);
    return GPC_OK;
}

gpc_status gpci_pick_by_sorting(gpci_call *call, const gpci_column *items,
                                const gpci_segments *segments, uint64_t first, uint64_t count,
                                const gpci_picks *to)
{
    uint32_t *order = NULL;
    const gpci_row_places places = {
        *items, gpci_rows_of(items, segments).length, first, count, to->values, to->indices};
    if (!segments->offsets && gpci_sorts_places(call->handle.device, items, places.row_length))
        return gpci_sort_places(call, &places);
    const bool is_plain = !segments->offsets && !items->validity;
    if (is_plain && count == places.row_length)
        return gpci_sort_columns(
            call, &(gpci_column_sort){.keys = {.columns = items, .count = 1},
                                      .segments = *segments,
                                      .sorted_keys = to->values.data ? &to->values : NULL,
                                      .indices = to->indices.data ? &to->indices : NULL});
    gpci_column sorted = {0};
    const bool sorts_items = is_plain && to->values.data && gpci_is_words(items) &&
                             places.row_length >= LEAST_UNCACHED_ROW &&
                             count >= places.row_length / ITEMS_FOR_EACH_FETCHED;
    GPCI_TRY(sort_into(call, items, segments, sorts_items ? &sorted : NULL, &order));
    const gpci_sorted_places job = {*items, *segments, order, sorted, first, count, *to};
    GPCI_TRY(gpci_read_sorted_place_loop(&call->handle, &job, gpci_segment_count(segments) * count,
                                         NULL));
    gpci_free_scratch(call, order);
    gpci_free_scratch(call, sorted.data);
    return GPC_OK;
}
