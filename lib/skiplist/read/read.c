/* The reads. None allocates, and what they write to the list is the same each time. */
#include "core/totals.h"
#include "skiplist/list.h"

enum {
    /* Counting the leaves before a key takes half a segment's reads. */
    RANKS_A_SEGMENT = 2,
    /* One thread walks all the leaves that have replaced a packed one, which with more overflow
     * nodes than this is noticeably long. */
    FEW_NODES = 1024
};

/* Readies the list to give the ranks of so many keys. A graph may run at any time, or never, and
 * may change a list that has a capacity, so those remember nothing. */
static gpc_status rank(gpc_skiplist *list, uint64_t keys, bool may_rebuild, gpci_sl_map *map)
{
    const bool remembers = !list->capacity && !list->handle.capturing;
    if (may_rebuild && list->state.used > FEW_NODES && gpci_sl_can_rebuild(list))
        GPCI_TRY(gpci_sl_run_task(list, GPCI_SL_REBUILD_DUE));
    *map = gpci_sl_map_of(list);
    if (!list->ranked) {
        GPCI_TRY(list->steps->rank_segments(&list->handle, map));
        list->ranked = remembers;
    }
    if (!map->leaves_ranked && keys > RANKS_A_SEGMENT * map->segments) {
        GPCI_TRY(GPCI_SL_RUN(list, rank_leaves, &(gpci_sl_slabs){0}, map->segments));
        map->leaves_ranked = true;
        list->leaves_ranked = remembers;
    }
    return GPC_OK;
}

/* Without keys, it reads an end of the list. */
gpc_status gpci_sl_read(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    if (!batch->arrays.keys)
        return GPCI_SL_RUN(list, find_end, batch, 1);
    return GPCI_SL_RUN(list, pass, batch, batch->arrays.count,
                       batch->op > UINT8_MAX      ? GPCI_SL_QUERY
                       : batch->op == GPC_OP_FIND ? GPCI_SL_FIND
                                                  : GPCI_SL_APPLY_IN_PLACE);
}

/* Selects, counts ranges, or ranks. With nowhere for their counts to go, those two have no work. */
gpc_status gpci_sl_read_by_rank(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    const uint64_t count = batch->arrays.count;
    gpci_sl_map map;
    if (!batch->ranks && !batch->arrays.scan_counts)
        return GPC_OK;
    GPCI_TRY(rank(list, batch->arrays.highs ? 2 * count : count, true, &map));
    if (batch->op == GPCI_SL_OP_RANK)
        return list->steps->pass(&list->handle, &map, batch, count, GPCI_SL_QUERY);
    return (batch->ranks ? list->steps->select : list->steps->count_range)(&list->handle, &map,
                                                                           batch, count);
}

/* Each scan goes by its own length. Where only the device knows those, both steps run, and each
 * leaves the other's scans alone. */
gpc_status gpci_sl_run_scans(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    const gpc_skiplist_batch *arrays = &batch->arrays;
    const uint64_t longest = arrays->scan_offsets ? arrays->scan_room : batch->scan_limit;
    const bool all_short = longest < GPCI_SL_LONG_SCAN && arrays->keys;
    gpci_sl_map map;
    if (all_short || arrays->scan_offsets)
        GPCI_TRY(GPCI_SL_RUN(list, pass, batch, arrays->count, GPCI_SL_SHORT_SCAN));
    if (all_short)
        return GPC_OK;
    GPCI_TRY(rank(list, 0, !arrays->ops, &map));
    return list->steps->long_scan(&list->handle, &map, batch,
                                  arrays->scan_offsets
                                      ? gpci_divide_up(longest, GPCI_SL_LONG_SCAN)
                                      : arrays->count * gpci_sl_scan_parts(longest, map.segments));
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

gpc_status gpci_sl_scan_ranges(gpc_skiplist *list, gpci_sl_batch batch, uint64_t *offsets)
{
    GPCI_TRY(gpci_fill(&list->handle, offsets, 0, sizeof *offsets));
    if (batch.arrays.count == 0)
        return GPC_OK;
    batch.arrays.scan_counts = offsets + 1;
    GPCI_TRY(gpci_sl_read_by_rank(list, &batch));
    GPCI_TRY(gpci_sum_totals(&list->handle, offsets, batch.arrays.count, NULL));
    batch.arrays.scan_counts = NULL;
    batch.arrays.scan_offsets = offsets;
    return batch.arrays.scan_room ? gpci_sl_run_scans(list, &batch) : GPC_OK;
}
