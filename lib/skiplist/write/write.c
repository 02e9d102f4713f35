/* What surrounds the sequence of a write: the memory that it needs, and what it does without. */
#include "skiplist/list.h"

enum {
    /* A smaller write keeps its scratch, which the next would have to allocate again. */
    LEAST_BULK_WRITE = 1 << 16,
    /* On an H100, new keys of this share of the size would make most segments due anyway. On a
     * 16-core Xeon, a key costs about so many times more to insert than to copy. */
    GPU_MERGE_RATIO = 10,
    CPU_MERGE_RATIO = 8
};

static unsigned merge_ratio(const gpc_skiplist *list)
{
    return list->handle.device->kind == GPC_DEVICE_GPU ? GPU_MERGE_RATIO : CPU_MERGE_RATIO;
}

static gpc_status run(gpc_skiplist *list, gpci_sl_task task, const gpci_sl_batch *batch,
                      gpci_sl_lack lack)
{
    const gpci_sl_work *work = &list->work;
    gpci_sl_writer writer = {.task = task,
                             .map = gpci_sl_map_of(list),
                             .batch = *batch,
                             .rebuild = work->rebuild,
                             .buffers = work->buffers,
                             .state = list->state,
                             .resident = list->capacity ? work->resident : NULL,
                             .capacity = list->capacity ? list->capacity : UINT64_MAX,
                             .merge_ratio = merge_ratio(list),
                             .is_lockfree = list->is_lockfree,
                             /* A view may have added more pairs than a rebuild has room for. */
                             .may_rebuild = gpci_sl_can_rebuild(list) &&
                                            (task != GPCI_SL_RECOUNT || list->capacity),
                             .lack = lack,
                             .list = list};
    writer.rebuild.plans = list->tables.plans;
    writer.rebuild.whole = task == GPCI_SL_REBUILD_ALL;
    writer.batch.deferred = lack ? NULL : writer.buffers.deferred[0];
    if (!list->capacity)
        writer.batch.arrays.changed = NULL;
    list->ranked = list->leaves_ranked = false;
    GPCI_TRY(gpci_sl_run_writer(&writer));
    if (!list->capacity)
        list->state = writer.state;
    return GPC_OK;
}

/* Erases and views don't depend on it, so without memory the list just stays as it is. */
static gpc_status rebuild_if_due(gpc_skiplist *list)
{
    if (list->capacity ||
        !gpci_sl_is_ragged(&list->state, list->work.room.nodes, list->is_lockfree))
        return GPC_OK;
    return gpci_sl_ensure_room(list, (gpci_sl_room){.size = list->state.size}, true) == GPC_OK
               ? gpci_sl_run_task(list, GPCI_SL_REBUILD_DUE)
               : GPC_OK;
}

gpc_status gpci_sl_run_task(gpc_skiplist *list, gpci_sl_task task)
{
    const gpci_sl_sharing cleared = {.retired = list->sharing.retired + list->sharing.segments};
    if (task == GPCI_SL_CLEAR && gpci_sl_pool_for(cleared, 0) > list->pool)
        GPCI_TRY(gpci_sl_ensure_room(list, (gpci_sl_room){.slabs = gpci_sl_pool_for(cleared, 0)},
                                     false));
    if (task >= GPCI_SL_REBUILD_DUE && !gpci_sl_can_rebuild(list))
        GPCI_TRY(gpci_sl_ensure_room(list, (gpci_sl_room){.size = list->state.size}, false));
    GPCI_TRY(run(list, task, &(gpci_sl_batch){0}, GPCI_SL_LACKS_NOTHING));
    if (task == GPCI_SL_CLEAR)
        list->sharing = cleared;
    return task == GPCI_SL_RECOUNT ? rebuild_if_due(list) : GPC_OK;
}

gpc_status gpci_sl_count_absent(gpc_skiplist *list, const gpci_sl_batch *batch,
                                gpci_sl_counters *seen)
{
    GPCI_TRY(GPCI_SL_RUN(list, list_absent, batch, batch->arrays.count));
    return GPCI_SL_RUN(list, take_counters, seen);
}

/* Allocates the room as if every operation added a key, or else for those whose keys are absent.
 * Sets *lack if even that fails, but the batch needs none. */
static gpc_status make_room(gpc_skiplist *list, const gpci_sl_batch *batch, gpci_sl_lack *lack)
{
    const uint64_t count = batch->arrays.count;
    gpci_sl_room room = gpci_sl_room_for(list->state.size + count, count, list->is_lockfree);
    if (batch->arrays.call == GPC_SKIPLIST_LOAD && !list->is_lockfree &&
        count > gpci_sl_most_filled(list->state.size, merge_ratio(list)))
        room.listed = 0;
    gpc_status status = gpci_sl_ensure_room(list, room, true);
    if (status == GPC_OK || status == GPC_ERR_DEVICE)
        return status;
    gpci_sl_counters seen;
    GPCI_TRY(gpci_sl_count_absent(list, batch, &seen));
    room.size = list->state.size + seen.of[GPCI_SL_DEFERRED];
    status = gpci_sl_ensure_room(list, room, false);
    /* Beside an erase, an insert may find absent a key that was present. */
    if (status == GPC_OK || seen.of[GPCI_SL_DEFERRED] ||
        (seen.of[GPCI_SL_REMOVED] && seen.of[GPCI_SL_ADDED]))
        return status;
    *lack = GPCI_SL_LACKS_REBUILD;
    return GPC_OK;
}

/* False if the order of the batch can show, and there is no room to sort it. A sort's scratch lies
 * in the overflow pool, which a rebuild must empty first. */
static bool can_order(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    const gpc_skiplist_batch *arrays = &batch->arrays;
    const gpci_sl_room room = {list->state.used > 0 ? list->state.size : 0, .batch = arrays->count};
    const bool shows = batch->op == GPC_OP_PUT ? arrays->values != NULL
                                               : batch->op == GPC_OP_ERASE && arrays->hits;
    return !shows || arrays->count < 2 || gpci_sl_ensure_room(list, room, true) == GPC_OK;
}

/* A bulk write gives back its scratch. Those that double the list are rare, but others may come in
 * a loop, so from the second in a row they keep it. */
static gpc_status end_write(gpc_skiplist *list, const gpc_skiplist_batch *arrays, uint64_t before,
                            bool keeps_scratch)
{
    const uint64_t bulk = gpci_max(LEAST_BULK_WRITE, before);
    const bool is_bulk = arrays->count >= bulk, is_repeated = list->wrote_bulk;
    const bool doubles =
        arrays->call == GPC_SKIPLIST_LOAD ? is_bulk : list->state.size >= before + bulk;
    list->wrote_bulk = is_bulk && !doubles;
    GPCI_TRY(doubles && !keeps_scratch && list->state.used > 0
                 ? gpci_sl_run_task(list, GPCI_SL_REBUILD_DUE)
                 : rebuild_if_due(list));
    if (is_bulk && (doubles || !is_repeated) && !keeps_scratch && list->state.used == 0)
        gpci_sl_release_work(list);
    return GPC_OK;
}

gpc_status gpci_sl_apply(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    const gpc_skiplist_call call = batch->arrays.call;
    const uint64_t before = list->state.size;
    gpci_sl_lack lack = GPCI_SL_LACKS_NOTHING;
    if (list->capacity)
        return run(list, GPCI_SL_WRITE_BATCH, batch, lack);
    GPCI_TRY(gpci_sl_unshare(list, batch));
    /* Ranges are erased without this room too, only more slowly. */
    if (call == GPC_SKIPLIST_ERASE_RANGE)
        (void)gpci_sl_ensure_room(list, (gpci_sl_room){.size = before}, true);
    else if (call != GPC_SKIPLIST_ERASE)
        GPCI_TRY(make_room(list, batch, &lack));
    if (!can_order(list, batch))
        lack = GPCI_SL_LACKS_SORT;
    /* New keys find no overflow node in the tuned mode, even after a view that overran its room. */
    if (!list->is_lockfree && list->state.used > 0 && gpci_sl_can_rebuild(list))
        GPCI_TRY(gpci_sl_run_task(list, GPCI_SL_REBUILD_DUE));
    GPCI_TRY(run(list, GPCI_SL_WRITE_BATCH, batch, lack));
    if (list->state.refused)
        return GPC_ERR_LIMIT;
    return end_write(list, &batch->arrays, before, list->reserved || lack);
}
