/* Snapshots. One is a copy of the directory, and counts as a holder in each slab that it names.
 * Before a write, the list copies the held slabs that it may touch and retires them from its pool;
 * repairs pass over the others. A retired slab rejoins the pool when its last holder goes. */
#include "skiplist/list.h"

/* Marks the segments that a batch may write to. */
static gpc_status mark(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    gpci_handle *handle = &list->handle;
    const gpci_sl_map map = gpci_sl_map_of(list);
    const gpci_sl_ranges ranges = {batch->arrays.keys, batch->arrays.highs,
                                   .format = batch->format};
    GPCI_TRY(gpci_fill(handle, map.marks, 0, (map.segments + 1) * sizeof *map.marks));
    if (!ranges.highs)
        return list->steps->mark_key(handle, &map, batch, batch->arrays.count);
    GPCI_TRY(list->steps->mark_range(handle, &map, &ranges, batch->arrays.count));
    return list->backend->sum(handle, map.marks, map.segments + 1);
}

static gpci_sl_sharing sharing_of(const gpc_skiplist *list, uint64_t segments, uint64_t pairs,
                                  uint64_t retired)
{
    return (gpci_sl_sharing){segments, pairs, gpci_min(segments, list->state.segments - segments),
                             retired};
}

/* Lists the shared segments, or those that are marked, and brings the tally. */
static gpc_status list_copies(gpc_skiplist *list, bool all, gpci_sl_control *seen)
{
    const gpci_sl_map map = gpci_sl_map_of(list);
    GPCI_TRY(list->steps->list_copy(&list->handle, &map,
                                    &(gpci_sl_copies){list->tables.copies, all}, map.segments));
    return gpci_sl_read_tally(list, seen);
}

gpc_status gpci_sl_unshare(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    const gpci_sl_sharing before = list->sharing;
    gpci_sl_control seen;
    if (before.segments == 0)
        return GPC_OK;
    GPCI_TRY(batch ? mark(list, batch) : GPC_OK);
    GPCI_TRY(list_copies(list, !batch, &seen));
    const uint64_t copies = seen.tally[GPCI_SL_ADDED], pairs = seen.tally[GPCI_SL_REMOVED];
    if (copies == 0)
        return GPC_OK;
    const gpci_sl_sharing after =
        sharing_of(list, before.segments - copies, before.pairs - pairs, before.retired + copies);
    const gpci_sl_room room = {.size = list->state.size,
                               .slabs = gpci_max(gpci_sl_pool_for(after, list->state.size),
                                                 list->state.segments + after.retired)};
    if (room.slabs > list->pool) {
        /* Growth may repair, and moves the tables, so the list of copies is made again. */
        GPCI_TRY(gpci_sl_ensure_capacity(list, room, false));
        return gpci_sl_unshare(list, batch);
    }
    const gpci_sl_map map = gpci_sl_map_of(list);
    const gpci_sl_copies listed = {list->tables.copies, false};
    const uint64_t parts = GPCI_SL_SLAB_NODES * 32 * list->width / GPCI_SL_COPY_BYTES;
    GPCI_TRY(list->steps->copy_slab(&list->handle, &map, &listed, copies * parts));
    GPCI_TRY(list->steps->take_copy(&list->handle, &map, &listed, copies));
    list->sharing = after;
    list->leaves_ranked = false;
    return GPC_OK;
}

gpc_status gpci_sl_share(gpc_skiplist *list, gpc_skiplist *snapshot)
{
    /* Overflow nodes are reused, and their readers mend hints. */
    if (list->state.used > 0) {
        GPCI_TRY(gpci_sl_ensure_capacity(list, (gpci_sl_room){.size = list->state.size}, false));
        GPCI_TRY(gpci_sl_run_task(list, GPCI_SL_REPAIR));
    }
    snapshot->state.size = list->state.size;
    snapshot->state.segments = list->state.segments;
    snapshot->state.next_row = list->state.next_row;
    snapshot->ranked = list->ranked;
    snapshot->leaves_ranked = list->leaves_ranked;
    const gpci_sl_map map = gpci_sl_map_of(list);
    gpc_status status = gpci_sl_copy_tables(list, snapshot);
    if (status == GPC_OK)
        status = list->steps->hold_slab(&list->handle, &map, &(gpci_sl_slabs){map.list.slabs, NULL},
                                        map.segments);
    if (status != GPC_OK) {
        gpci_release(&list->handle, &snapshot->table_buffer);
        return status;
    }
    list->sharing = sharing_of(list, list->state.segments, list->state.size, list->sharing.retired);
    snapshot->origin = list;
    GPCI_FETCH_ADD(&list->users, 1, RELAXED);
    return GPC_OK;
}

static gpc_status let_go(gpc_skiplist *list, const gpc_skiplist *snapshot)
{
    const gpci_sl_map map = gpci_sl_map_of(list);
    const gpci_sl_slabs held = {snapshot->tables.directory.slabs, NULL};
    gpci_sl_control seen;
    GPCI_TRY(list->steps->let_go(&list->handle, &map, &held, snapshot->state.segments));
    GPCI_TRY(list_copies(list, true, &seen));
    list->sharing = sharing_of(list, seen.tally[GPCI_SL_ADDED], seen.tally[GPCI_SL_REMOVED],
                               list->sharing.retired - seen.tally[GPCI_SL_EMPTIED]);
    return GPC_OK;
}

void gpci_sl_note_departure(gpc_skiplist *list, gpc_skiplist *snapshot)
{
    snapshot->departed = GPCI_LOAD(&list->departed, RELAXED);
    while (!GPCI_SWAP_IF(&list->departed, &snapshot->departed, snapshot, RELEASE, RELAXED))
        continue;
}

gpc_status gpci_sl_end_sharing(gpc_skiplist *list)
{
    gpc_status status = GPC_OK;
    gpc_skiplist *next = __atomic_exchange_n(&list->departed, NULL, __ATOMIC_ACQUIRE);
    for (gpc_skiplist *snapshot = next; snapshot; snapshot = next) {
        if (status == GPC_OK)
            status = let_go(list, snapshot);
        gpci_release(&list->handle, &snapshot->table_buffer);
        next = snapshot->departed;
        gpci_host_free(list->handle.device, snapshot);
    }
    return status;
}
