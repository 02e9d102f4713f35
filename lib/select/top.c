/* Chooses the way to the first k items. */
#include "select/sorted.h"
#include "select/top_loops.h"
#include "sort/by_columns.h"

/* Tuned on an H100. Below these, one sort is faster than the several of choose_chunks. Its own
 * choices go further, as do those among nulls, which keeps their scratch small. */
typedef struct chunk_limits {
    uint64_t items;
    uint64_t items_for_each_pick;
} chunk_limits;

static const chunk_limits outer_limits = {1 << 20, 16}, null_limits = {1 << 15, 16},
                          inner_limits = {1 << 15, 8};

/* Within these, a GPU sorts one row sooner than it selects and sorts more than a thousandth. */
enum { LEAST_SORTED_PICKS = 257, MOST_SORTED_ITEMS = 1 << 23 };
enum { ITEMS_FOR_EACH_OF_FEW = 1000, ITEMS_FOR_EACH_IN_BLOCK = 128, ITEMS_FOR_EACH_OF_MANY = 64 };

static gpc_status choose(gpci_call *call, const gpci_top_job *job, chunk_limits limits);

/* Writes so many codes for each row, by `write`, and picks among them. */
static gpc_status choose_codes(gpci_call *call, gpci_chunk_choice *choice, uint64_t length,
                               gpc_status write(gpci_handle *, const gpci_chunk_choice *))
{
    const gpci_rows *rows = &choice->top.rows;
    gpci_rows *codes = &choice->codes;
    *codes = gpci_rows_of_codes(rows, length, NULL);
    gpci_column like = codes->items;
    like.validity = rows->items.validity;
    GPCI_TRY(gpci_scratch_like(call, &like, like.length, &codes->items));
    codes->items.nulls_first = rows->items.nulls_first;
    GPCI_TRY(write(&call->handle, choice));
    GPCI_TRY(choose(call, &(gpci_top_job){*codes, choice->top.k, .indices = choice->picks},
                    inner_limits));
    gpci_free_scratch(call, codes->items.data);
    return GPC_OK;
}

static gpc_status write_minima(gpci_handle *handle, const gpci_chunk_choice *choice)
{
    const gpci_rows *rows = &choice->top.rows;
    if (handle->device->kind == GPC_DEVICE_CPU || rows->items.validity)
        return gpci_find_minimum_loop(handle, choice, choice->codes.items.length, NULL);
    return GPCI_ON_GPU(gpci_minima_gpu(handle, rows, choice->bits, choice->codes.items.data));
}

static gpc_status write_candidates(gpci_handle *handle, const gpci_chunk_choice *choice)
{
    return gpci_gather_candidate_loop(handle, choice, choice->codes.items.length, NULL);
}

/* For nulls, or a k that no block holds: two smaller choices, of chunks by their minima and then
 * among those chunks' items. */
static gpc_status choose_chunks(gpci_call *call, const gpci_top_job *job)
{
    const gpci_rows *rows = &job->rows;
    const uint64_t picks = rows->count * job->k;
    const unsigned bits =
        (unsigned)gpci_min(gpci_log2(rows->length / job->k) / 2 + 1, GPCI_MOST_CHUNK_BITS);
    /* The inner choices write to this one's own indices, if those are narrow enough. */
    const gpc_type type = rows->length > INT32_MAX ? GPC_U64 : GPC_U32;
    const bool borrows = job->indices.type == type;
    char *numbers = gpci_scratch(call, (borrows ? 1 : 2) * picks, gpc_type_bytes(type));
    GPCI_TRY(call->status);
    void *found = borrows ? job->indices.data : numbers + picks * gpc_type_bytes(type);
    gpci_chunk_choice choice = {*job, bits, gpci_array_column(type, numbers, picks),
                                .picks = gpci_array_column(type, found, picks)};
    const gpci_column_sort by_position = {.keys = {.columns = &choice.picks, .count = 1},
                                          .segments = gpci_segments_of(rows->count, job->k),
                                          .sorted_keys = &choice.chunks};
    GPCI_TRY(choose_codes(call, &choice, gpci_divide_up(rows->length, 1U << bits), write_minima));
    GPCI_TRY(gpci_sort_columns(call, &by_position));
    GPCI_TRY(choose_codes(call, &choice, job->k << bits, write_candidates));
    GPCI_TRY(gpci_trace_pick_loop(&call->handle, &choice, picks, NULL));
    gpci_free_scratch(call, numbers);
    return GPC_OK;
}

static gpc_status choose(gpci_call *call, const gpci_top_job *job, chunk_limits limits)
{
    const gpci_rows *rows = &job->rows;
    const uint64_t items_for_each_pick = rows->length / job->k;
    const bool on_gpu = call->handle.device->kind == GPC_DEVICE_GPU;
    if (!rows->items.validity && on_gpu) {
        if (rows->items.length <= GPCI_TINY_COLUMN)
            return GPCI_ON_GPU(gpci_tiny_top_gpu(&call->handle, job));
        if (rows->length <= GPCI_SHORT_ROW && job->k <= GPCI_MOST_IN_WARP)
            return GPCI_ON_GPU(gpci_short_top_gpu(&call->handle, job));
        /* Picks are sorted too, so they must be few, unless a launch is all that it costs. */
        if (job->k <= GPCI_MOST_IN_BLOCK &&
            (items_for_each_pick >= 4 || rows->items.length <= GPCI_MOST_IN_BLOCK))
            return GPCI_ON_GPU(gpci_top_gpu(call, job));
    }
    if (!rows->items.validity && !on_gpu && items_for_each_pick >= 16)
        return gpci_top_cpu(call, job);
    if (rows->items.length >= limits.items && items_for_each_pick >= limits.items_for_each_pick)
        return choose_chunks(call, job);
    const gpci_segments segments = gpci_segments_of(rows->count, rows->length);
    return gpci_pick_by_sorting(call, &rows->items, &segments, 0, job->k,
                                &(gpci_picks){job->values, job->indices});
}

static bool is_sorted_sooner(const gpc_device *device, const gpci_rows *rows, uint64_t k)
{
    const uint64_t length = rows->length;
    if (device->kind != GPC_DEVICE_GPU || rows->count > 1 || length <= GPCI_TINY_COLUMN ||
        length > GPC_SORT_MAX_BATCH || !gpci_is_words(&rows->items) ||
        length / k >= ITEMS_FOR_EACH_OF_FEW)
        return false;
    if (k <= GPCI_MOST_IN_BLOCK)
        return k >= LEAST_SORTED_PICKS && length / k < ITEMS_FOR_EACH_IN_BLOCK;
    return length <= MOST_SORTED_ITEMS || length / k < ITEMS_FOR_EACH_OF_MANY;
}

gpc_status gpci_select_top(gpci_call *call, const gpci_column *items, const gpci_segments *segments,
                           uint64_t k, const gpci_picks *to)
{
    if (to->values.length == 0 && to->indices.length == 0)
        return GPC_OK;
    const gpci_rows rows = gpci_rows_of(items, segments);
    if (segments->offsets || is_sorted_sooner(call->handle.device, &rows, k))
        return gpci_pick_by_sorting(call, items, segments, 0, k, to);
    return choose(call, &(gpci_top_job){rows, k, to->values, to->indices},
                  items->validity ? null_limits : outer_limits);
}
