/* A sorter's top items and unique keys: codes are sorted with their positions, and some unpacked.
 */
#include "sort/subsets.h"

#include "sort/filter.h"
#include "sort/positions.h"
#include "sort/sorter.h"

enum {
    /* A filtering before the sort pays for this many items, if at most this share is wanted. */
    LEAST_SELECTED = 1 << 15,
    MOST_SELECTED_SHARE = 4
};

typedef struct workspace {
    gpci_pairs items;
    void *sample;
    void *sorted_sample;
    gpci_filtering filtering; /* its arrays */
    void *rest;               /* for the sort, and before and after that for picks */
} workspace;

gpci_sort_job gpci_subset_job(const gpci_column_sort *job, const gpc_sort_batch *batch)
{
    const gpci_keys *keys = &job->keys;
    const uint64_t bits = gpci_key_bits(keys);
    const unsigned code_bytes = keys->count == 1 ? keys->columns[0].bytes : gpci_code_bytes(bits);
    bool has_positions = batch->top || job->indices || job->values;
    for (size_t c = 0; c < keys->count; c++)
        has_positions |= gpci_is_float(&keys->columns[c]);
    return (gpci_sort_job){.widths = {code_bytes, has_positions ? sizeof(uint32_t) : 0},
                           .method = job->method,
                           .bits = bits < 8 * code_bytes ? (unsigned)bits : 0,
                           .count = batch->count,
                           .live = job->live,
                           .segments = job->segments,
                           .from.numbered = true,
                           .seed = job->seed};
}

static workspace lay_out(const gpci_sort_job *sort, gpci_layout *layout)
{
    const uint64_t blocks = gpci_filter_blocks(sort->count);
    workspace work = {
        .items = gpci_carve_pairs(layout, sort->widths, sort->count),
        .filtering = {.key_bytes = sort->widths.key, .count = sort->count, .live = sort->live}};
    if (sort->widths.value == 0)
        work.items.values = NULL;
    work.sample = gpci_carve(layout, GPCI_SORT_SAMPLE * sort->widths.key);
    work.sorted_sample = gpci_carve(layout, GPCI_SORT_SAMPLE * sort->widths.key);
    work.filtering.keys = work.items.keys;
    work.filtering.marks = gpci_carve(layout, blocks * GPCI_FILTER_BLOCK / 8);
    work.filtering.starts = gpci_carve(layout, (blocks + 1) * sizeof(uint64_t));
    work.filtering.passed = gpci_carve(layout, sizeof(uint64_t));
    work.rest = gpci_carve(layout, 0);
    return work;
}

gpc_status gpci_subset_scratch(gpc_device *device, const gpci_column_sort *job,
                               const gpc_sort_batch *batch, uint64_t *bytes)
{
    const gpci_sort_job sort = gpci_subset_job(job, batch);
    gpci_layout layout = {NULL, 0};
    if (sort.count > GPC_SORT_MAX_BATCH)
        return GPC_ERR_LIMIT;
    GPCI_TRY(gpci_sort_scratch(device, &sort, false, bytes));
    lay_out(&sort, &layout);
    *bytes += layout.bytes;
    return GPC_OK;
}

/* Whether the first column's own codes are the whole string. */
static bool is_whole(const gpci_keys *keys)
{
    return keys->count == 1 && keys->bits[0] == 0;
}

/* Leaves the positions of some items, among them the first `wanted`, in work->items.values. */
static gpc_status select_top(gpci_handle *handle, const gpci_keys *keys, const gpci_sort_job *sort,
                             const workspace *work, uint64_t wanted)
{
    const unsigned bytes = sort->widths.key;
    const gpci_picking picking = {sort->count, sort->live, work->rest, .seed = sort->seed};
    const gpci_sort_job sample = {.widths.key = bytes,
                                  .count = GPCI_SORT_SAMPLE,
                                  .from.pairs.keys = work->sample,
                                  .to.keys = work->sorted_sample};
    gpci_filtering filtering = work->filtering;
    filtering.sample = work->sorted_sample;
    filtering.wanted = wanted;
    filtering.positions = work->items.values;
    if (is_whole(keys)) {
        filtering.keys = keys->columns[0].data;
        filtering.order = keys->columns[0].order;
    } else {
        GPCI_TRY(gpci_pack_keys(
            handle, keys, (gpci_codes){work->items.keys, bytes, sort->count, sort->live, NULL}));
    }
    GPCI_TRY(gpci_pick_sample_loop(handle, &picking, GPCI_SORT_SAMPLE, NULL));
    GPCI_TRY(gpci_pack_keys(
        handle, keys, (gpci_codes){work->sample, bytes, GPCI_SORT_SAMPLE, NULL, picking.picks}));
    GPCI_TRY(gpci_sort(handle, &sample, (gpci_sort_space){.scratch = work->rest}));
    return gpci_filter(handle, &filtering);
}

/* Leaves sorted codes in work->items, and their count in sort->live if it was selected. */
static gpc_status sort_codes(gpci_handle *handle, const gpci_keys *keys,
                             const gpc_sort_batch *batch, const workspace *work,
                             gpci_sort_job *sort)
{
    const gpci_column *first = &keys->columns[0];
    gpci_codes codes = {work->items.keys, sort->widths.key, sort->count, sort->live, NULL};
    sort->from.pairs = sort->to = work->items;
    if (batch->top && !batch->row_length && batch->count >= LEAST_SELECTED &&
        batch->top <= batch->count / MOST_SELECTED_SHARE) {
        GPCI_TRY(select_top(handle, keys, sort, work, batch->top));
        codes.positions = work->items.values;
        codes.live = sort->live = work->filtering.passed;
        sort->from.numbered = false;
    }
    if (!codes.positions && is_whole(keys) && !gpci_is_float(first))
        sort->from.pairs = (gpci_pairs){first->data, NULL, first->order.coding};
    else
        GPCI_TRY(gpci_pack_keys(handle, keys, codes));
    return gpci_sort(handle, sort, (gpci_sort_space){.scratch = work->rest});
}

static gpc_status pick_unique(gpci_handle *handle, const gpc_sort_batch *batch,
                              gpci_filtering filtering, const gpci_picking *picking)
{
    filtering.positions = picking->picks;
    GPCI_TRY(gpci_filter(handle, &filtering));
    GPCI_TRY(gpci_count_repeats_loop(handle, picking, batch->repeats ? batch->count : 0,
                                     picking->picked));
    return gpci_copy(handle, batch->distinct, picking->picked, sizeof *batch->distinct);
}

gpc_status gpci_subset_run(gpci_handle *handle, const gpci_column_sort *job,
                           const gpc_sort_batch *batch, void *scratch)
{
    gpci_sort_job sort = gpci_subset_job(job, batch);
    gpci_layout layout = {scratch, 0};
    const workspace work = lay_out(&sort, &layout);
    const uint64_t results = gpci_batch_results(batch, batch->count);
    const bool picks = batch->distinct || batch->row_length;
    const gpci_picking picking = {sort.count,
                                  sort.live,
                                  picks ? work.rest : NULL,
                                  work.filtering.passed,
                                  .row_length = (uint32_t)batch->row_length,
                                  .row_picks = (uint32_t)gpci_min(batch->top, batch->row_length),
                                  .repeats = batch->repeats};
    GPCI_TRY(sort_codes(handle, &job->keys, batch, &work, &sort));
    GPCI_TRY(batch->distinct
                 ? pick_unique(handle, batch, work.filtering, &picking)
                 : gpci_pick_row_start_loop(handle, &picking, picks ? results : 0, NULL));
    const gpci_codes codes = {work.items.keys, sort.widths.key, results,
                              picks ? picking.picked : sort.live, work.items.values};
    GPCI_TRY(gpci_unpack_keys(handle, &job->keys, codes, picking.picks, job->sorted_keys));
    if (!job->sorted_values)
        return GPC_OK;
    const gpci_numbering numbering = {
        codes.positions,          picking.picks,
        picking.row_length,       job->values ? job->values->data : NULL,
        job->sorted_values->data, job->sorted_values->bytes};
    return gpci_write_position_loop(handle, &numbering, results, codes.live);
}
