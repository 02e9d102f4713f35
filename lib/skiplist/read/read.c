/* The reads. None allocates, and what they write to the list is the same each time. */
#include "skiplist/list.h"

/* Counting the leaves before a key takes half a segment's reads. */
enum { RANKS_A_SEGMENT = 2 };

/* A graph may run at any time, or never, and may change a list that has a capacity. */
static bool can_remember(const gpc_skiplist *list)
{
    return !list->capacity && !list->handle.capturing;
}

/* One thread walks all the leaves that have replaced a packed one, so many of those go first. */
static gpc_status shorten_chains(gpc_skiplist *list)
{
    return list->state.used > GPCI_SL_FEW_NODES && gpci_sl_can_repair(list)
               ? gpci_sl_run_task(list, GPCI_SL_REPAIR)
               : GPC_OK;
}

static gpc_status rank_segments(gpc_skiplist *list)
{
    if (list->ranked)
        return GPC_OK;
    const gpci_sl_map map = gpci_sl_map_of(list);
    GPCI_TRY(list->backend->rank_segments(&list->handle, &map));
    list->ranked = can_remember(list);
    return GPC_OK;
}

static gpc_status run(gpc_skiplist *list, gpci_sl_batch_step *step, const gpci_sl_batch *batch,
                      uint64_t count)
{
    gpci_sl_map map = gpci_sl_map_of(list);
    return step(&list->handle, &map, batch, count);
}

/* Each scan goes by its own length. Where only the device knows those, both steps run, and each
 * leaves the other's scans alone. */
gpc_status gpci_sl_run_scans(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    const gpc_skiplist_batch *arrays = &batch->arrays;
    const uint64_t longest = arrays->scan_offsets ? arrays->scan_room : batch->scan_limit;
    const bool all_short = longest < GPCI_SL_LONG_SCAN && arrays->keys;
    if (all_short || arrays->scan_offsets)
        GPCI_TRY(run(list, list->steps->scan, batch, arrays->count));
    if (all_short)
        return GPC_OK;
    if (!arrays->ops)
        GPCI_TRY(shorten_chains(list));
    GPCI_TRY(rank_segments(list));
    return run(list, list->steps->long_scan, batch,
               arrays->scan_offsets
                   ? gpci_divide_up(longest, GPCI_SL_LONG_SCAN)
                   : arrays->count * gpci_sl_scan_parts(longest, list->state.segments));
}

gpc_status gpci_sl_export(gpc_skiplist *list, void *keys, void *values, uint64_t room)
{
    const gpci_sl_batch all = {
        .arrays = {.count = 1,
                   .scan_room = room,
                   .scan_keys = keys,
                   .scan_values = list->value_type == GPC_KEY_NONE ? NULL : values},
        .op = GPC_OP_SCAN,
        .format = list->format,
        .scan_limit = room};
    return gpci_sl_run_scans(list, &all);
}

/* Runs a step that needs the ranks of so many keys. */
static gpc_status run_ranked(gpc_skiplist *list, gpci_sl_batch_step *step,
                             const gpci_sl_batch *batch, uint64_t keys)
{
    GPCI_TRY(shorten_chains(list));
    GPCI_TRY(rank_segments(list));
    gpci_sl_map map = gpci_sl_map_of(list);
    if (!map.leaves_ranked && keys > RANKS_A_SEGMENT * map.segments) {
        GPCI_TRY(list->steps->rank_leaves(&list->handle, &map,
                                          &(gpci_sl_slabs){map.list.slabs, NULL}, map.segments));
        map.leaves_ranked = true;
        list->leaves_ranked = can_remember(list);
    }
    return step(&list->handle, &map, batch, batch->arrays.count);
}

gpc_status gpci_sl_read(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    const gpci_sl_primitives *steps = list->steps;
    gpci_sl_batch_step *step = batch->op == GPC_OP_FIND       ? steps->find
                               : batch->op <= UINT8_MAX       ? steps->apply_in_place
                               : batch->op <= GPCI_SL_OP_RANK ? steps->query
                                                              : steps->find_end;
    return (batch->op == GPCI_SL_OP_RANK ? run_ranked : run)(list, step, batch,
                                                             batch->arrays.count);
}

gpc_status gpci_sl_select(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    return run_ranked(list, list->steps->select, batch, batch->arrays.count);
}

gpc_status gpci_sl_count_ranges(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    return run_ranked(list, list->steps->count_range, batch, 2 * batch->arrays.count);
}

gpc_status gpci_sl_scan_ranges(gpc_skiplist *list, const gpci_sl_batch *batch, uint64_t *offsets)
{
    gpci_handle *handle = &list->handle;
    const uint64_t count = batch->arrays.count;
    gpci_sl_batch ranges = *batch;
    GPCI_TRY(gpci_fill(handle, offsets + count, 0, sizeof *offsets));
    if (count == 0)
        return GPC_OK;
    ranges.arrays.scan_counts = offsets;
    GPCI_TRY(gpci_sl_count_ranges(list, &ranges));
    GPCI_TRY(list->backend->sum(handle, offsets, count + 1));
    ranges.arrays.scan_counts = NULL;
    ranges.arrays.scan_offsets = offsets;
    return ranges.arrays.scan_room ? gpci_sl_run_scans(list, &ranges) : GPC_OK;
}
