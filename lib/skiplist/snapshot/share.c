/* Snapshots. One is a copy of the directory, and counts as a holder in each slab that it names.
 * Before a write, the list copies the held slabs that it may touch and retires them from its pool;
 * rebuilds pass over the others. A retired slab rejoins the pool when its last holder goes. */
#include "core/totals.h"
#include "skiplist/list.h"

/* Lists the shared segments that a batch may write to, or all, and brings the counters. */
static gpc_status list_copies(gpc_skiplist *list, const gpci_sl_batch *batch,
                              gpci_sl_counters *seen)
{
    const uint64_t segments = list->state.segments;
    uint64_t *marks = list->tables.map.marks;
    GPCI_TRY(gpci_fill(&list->handle, marks, !batch, (segments + 2) * sizeof *marks));
    if (batch && batch->arrays.highs) {
        const gpci_sl_ranges ranges = {batch->arrays.keys, batch->arrays.highs,
                                       .format = batch->format};
        GPCI_TRY(GPCI_SL_RUN(list, mark_range, &ranges, batch->arrays.count));
        GPCI_TRY(gpci_sum_totals(&list->handle, marks, segments, NULL));
    } else if (batch) {
        GPCI_TRY(GPCI_SL_RUN(list, mark_key, batch, batch->arrays.count));
    }
    GPCI_TRY(
        GPCI_SL_RUN(list, list_copy, &(gpci_sl_slabs){.segments = list->tables.copies}, segments));
    return GPCI_SL_RUN(list, take_counters, seen);
}

static gpci_sl_sharing sharing_of(const gpc_skiplist *list, uint64_t segments, uint64_t pairs,
                                  uint64_t retired)
{
    return (gpci_sl_sharing){segments, pairs, gpci_min(segments, list->state.segments - segments),
                             retired};
}

gpc_status gpci_sl_copy_segments(gpc_skiplist *list, uint32_t *segments, uint64_t count)
{
    const gpci_sl_slabs slabs = {.segments = segments};
    const uint64_t parts = GPCI_SL_SLAB_NODES * 32 * list->tables.map.width / GPCI_SL_COPY_BYTES;
    list->leaves_ranked = false;
    GPCI_TRY(GPCI_SL_RUN(list, copy_slab, &slabs, count * parts));
    return GPCI_SL_RUN(list, take_copy, &slabs, count);
}

gpc_status gpci_sl_unshare(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    const gpci_sl_sharing before = list->sharing;
    gpci_sl_counters seen = {{0}};
    GPCI_TRY(before.segments > 0 ? list_copies(list, batch, &seen) : GPC_OK);
    const uint64_t copies = seen.of[GPCI_SL_ADDED], pairs = seen.of[GPCI_SL_REMOVED];
    if (copies == 0)
        return GPC_OK;
    const gpci_sl_sharing after =
        sharing_of(list, before.segments - copies, before.pairs - pairs, before.retired + copies);
    const gpci_sl_room room = {.size = list->state.size,
                               .slabs = gpci_max(gpci_sl_pool_for(after, list->state.size),
                                                 list->state.segments + after.retired)};
    if (room.slabs > list->pool) {
        /* Growth may rebuild, and moves the tables, so the list of copies is made again. */
        GPCI_TRY(gpci_sl_ensure_room(list, room, false));
        return gpci_sl_unshare(list, batch);
    }
    GPCI_TRY(gpci_sl_copy_segments(list, list->tables.copies, copies));
    list->sharing = after;
    return GPC_OK;
}

gpc_status gpci_sl_share(gpc_skiplist *list, gpc_skiplist *snapshot)
{
    /* Overflow nodes are reused, and their readers mend hints. */
    if (list->state.used > 0)
        GPCI_TRY(gpci_sl_run_task(list, GPCI_SL_REBUILD_DUE));
    snapshot->tables = list->tables;
    snapshot->state = list->state;
    snapshot->state.rebuilds = 0;
    snapshot->ranked = list->ranked;
    snapshot->leaves_ranked = list->leaves_ranked;
    gpc_status status = gpci_sl_copy_tables(list, snapshot);
    if (status == GPC_OK)
        status = GPCI_SL_RUN(list, hold_slab, &(gpci_sl_slabs){0}, list->state.segments);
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
    const gpci_sl_slabs held = {.addresses = snapshot->tables.map.list.slabs};
    gpci_sl_counters seen;
    GPCI_TRY(GPCI_SL_RUN(list, let_go, &held, snapshot->state.segments));
    GPCI_TRY(list_copies(list, NULL, &seen));
    list->sharing = sharing_of(list, seen.of[GPCI_SL_ADDED], seen.of[GPCI_SL_REMOVED],
                               list->sharing.retired - seen.of[GPCI_SL_EMPTIED]);
    return GPC_OK;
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
