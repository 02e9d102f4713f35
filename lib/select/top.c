/* Chooses the way to the first k items. */
#include "select/quantile.h"
#include "select/sorted.h"
#include "select/top_loops.h"
#include "sort/by_columns.h"

/* Tuned on an H100. Past these, one sort is faster than the several steps of choose_chunks or of
 * choose_by_threshold. The former's own choices go further, as do those among nulls, which keeps
 * their scratch small. */
typedef struct chunk_limits {
    uint64_t items;
    uint64_t items_for_each_pick;
    uint64_t most_by_threshold;
} chunk_limits;

static const chunk_limits outer_limits = {1 << 20, 16, 1 << 14}, null_limits = {1 << 15, 16, 0},
                          inner_limits = {1 << 15, 8, UINT64_MAX};

/* The rest are for a GPU without nulls, and tuned on an H200. In many short rows, a warp takes out
 * a few items sooner than all are ranked. */
enum { LEAST_ROW_FOR_WARP = 8, ITEMS_FOR_EACH_IN_WARP = 3, LEAST_ITEMS_FOR_WARPS = 1 << 16 };
/* A block takes longer for more picks, and a lone row has just one. */
enum { ALWAYS_IN_BLOCK = 128, ITEMS_FOR_EACH_IN_LONE_BLOCK = 2048 };
/* The sort is at its fastest on so many items of 32 bits, in rows that fit a tile. */
enum { LEAST_FAST_SORT = 1 << 22, LONGEST_FAST_ROW = 1 << 13 };
/* Whatever the limits, a threshold wins where the items exceed twice the picks by so many. */
enum { SPARE_FOR_THRESHOLD = 3 << 20 };
/* Long rows are first cut down to some chunks. */
enum { LEAST_CHUNKED_ITEMS = 1 << 23, ITEMS_FOR_EACH_BY_CHUNKS = 256 };
/* So few picks must take little scratch, and so no sort of the row. */
enum { ITEMS_FOR_EACH_OF_FEW = 1000 };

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

/* Finds the k-th item, and sorts those up to it. */
static gpc_status choose_by_threshold(gpci_call *call, const gpci_top_job *job)
{
    const gpci_rows *rows = &job->rows;
    gpci_locating last = {.rows = *rows, .rank = job->k - 1};
    gpci_column picks;
    GPCI_TRY(gpci_scratch_like(call, &rows->items, rows->count, &last.values));
    GPCI_TRY(gpci_find_kth(call, rows, last.rank, &last.values));
    GPCI_TRY(gpci_scratch_like(call, &rows->items, rows->count * job->k, &picks));
    if (job->indices.data)
        GPCI_TRY(gpci_scratch_like(call, &job->indices, picks.length, &last.indices));
    GPCI_TRY(GPCI_ON_GPU(gpci_collect_gpu(call, &last, &picks)));
    GPCI_TRY(gpci_sort_columns(
        call, &(gpci_column_sort){.keys = {.columns = &picks, .count = 1},
                                  .segments = gpci_segments_of(rows->count, job->k),
                                  .sorted_keys = job->values.data ? &job->values : NULL,
                                  .values = job->indices.data ? &last.indices : NULL,
                                  .sorted_values = &job->indices}));
    gpci_free_scratch(call, last.indices.data);
    gpci_free_scratch(call, picks.data);
    gpci_free_scratch(call, last.values.data);
    return GPC_OK;
}

static gpc_status choose_by_sorting(gpci_call *call, const gpci_top_job *job)
{
    const gpci_segments segments = gpci_segments_of(job->rows.count, job->rows.length);
    return gpci_pick_by_sorting(call, &job->rows.items, &segments, 0, job->k,
                                &(gpci_picks){job->values, job->indices});
}

static bool has_fast_sort(const gpci_rows *rows)
{
    return rows->items.bits == 32 && rows->items.length >= LEAST_FAST_SORT &&
           rows->length <= LONGEST_FAST_ROW;
}

/* A warp pads its rows to a power of 2. */
static bool suits_warps(const gpc_device *device, const gpci_rows *rows, uint64_t k)
{
    if (rows->length > GPCI_SHORT_ROW || k > GPCI_MOST_IN_WARP)
        return false;
    if (gpci_are_rows_ranked(device, &rows->items, rows->length))
        return rows->length >= gpci_max(LEAST_ROW_FOR_WARP, k * ITEMS_FOR_EACH_IN_WARP) &&
               rows->items.length >= LEAST_ITEMS_FOR_WARPS;
    return !has_fast_sort(rows) ||
           k << gpci_log2_up(rows->length) <= GPCI_MOST_IN_WARP * rows->length;
}

/* Picks are sorted too, so they must be few. */
static bool suits_blocks(const gpci_rows *rows, uint64_t k)
{
    const uint64_t items_for_each_pick = rows->length / k;
    if (k > GPCI_MOST_IN_BLOCK)
        return false;
    if (rows->count > 1 || k <= ALWAYS_IN_BLOCK)
        return items_for_each_pick >= (has_fast_sort(rows) ? 12 : 4);
    return items_for_each_pick >=
           ((k - 1) / 2 >= ALWAYS_IN_BLOCK ? ITEMS_FOR_EACH_IN_LONE_BLOCK : k);
}

static bool suits_threshold(const gpci_rows *rows, uint64_t k, chunk_limits limits)
{
    const uint64_t items = rows->items.length, items_for_each_pick = rows->length / k;
    if (items_for_each_pick >= ITEMS_FOR_EACH_OF_FEW)
        return true;
    if (rows->length <= LONGEST_FAST_ROW)
        return false;
    if (items >= limits.items && items_for_each_pick >= limits.items_for_each_pick &&
        k <= limits.most_by_threshold)
        return true;
    return items >= SPARE_FOR_THRESHOLD + 2 * rows->count * k;
}

static gpc_status choose_on_gpu(gpci_call *call, const gpci_top_job *job, chunk_limits limits)
{
    const gpc_device *device = call->handle.device;
    const gpci_rows *rows = &job->rows;
    const uint64_t items_for_each_pick = rows->length / job->k;
    if (suits_warps(device, rows, job->k))
        return GPCI_ON_GPU(gpci_short_top_gpu(&call->handle, job));
    if (gpci_are_rows_ranked(device, &rows->items, rows->length))
        return choose_by_sorting(call, job);
    if (suits_blocks(rows, job->k))
        return GPCI_ON_GPU(gpci_top_gpu(call, job));
    const bool is_huge = rows->length > INT32_MAX;
    if (rows->items.length >= LEAST_CHUNKED_ITEMS &&
        items_for_each_pick >= (is_huge ? limits.items_for_each_pick : ITEMS_FOR_EACH_BY_CHUNKS))
        return choose_chunks(call, job);
    return !is_huge && suits_threshold(rows, job->k, limits) ? choose_by_threshold(call, job)
                                                             : choose_by_sorting(call, job);
}

static gpc_status choose(gpci_call *call, const gpci_top_job *job, chunk_limits limits)
{
    const gpci_rows *rows = &job->rows;
    const uint64_t items_for_each_pick = rows->length / job->k;
    if (!rows->items.validity && call->handle.device->kind == GPC_DEVICE_GPU)
        return choose_on_gpu(call, job, limits);
    if (!rows->items.validity && items_for_each_pick >= 16)
        return gpci_top_cpu(call, job);
    if (rows->items.length >= limits.items && items_for_each_pick >= limits.items_for_each_pick)
        return choose_chunks(call, job);
    return choose_by_sorting(call, job);
}

gpc_status gpci_select_top(gpci_call *call, const gpci_column *items, const gpci_segments *segments,
                           uint64_t k, const gpci_picks *to)
{
    if (to->values.length == 0 && to->indices.length == 0)
        return GPC_OK;
    const gpci_rows rows = gpci_rows_of(items, segments);
    if (segments->offsets)
        return gpci_pick_by_sorting(call, items, segments, 0, k, to);
    return choose(call, &(gpci_top_job){rows, k, to->values, to->indices},
                  items->validity ? null_limits : outer_limits);
}
