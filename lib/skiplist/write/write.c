/* What surrounds the sequence of a write: its memory, and whether the host or a crew runs it. */
#include "skiplist/list.h"

enum {
    /* A smaller write keeps its scratch, which the next would have to allocate again. */
    LEAST_BULK_WRITE = 1 << 16,
    /* A crew sorts more than the first number slower than the library's sort does. From the second,
     * it pays to run that sort even where the crew may turn out to need none. */
    MOST_SORTED_BY_A_CREW = 1 << 16,
    LEAST_SORTED_AHEAD = 1 << 20
};

static gpci_sl_writer new_writer(gpc_skiplist *list, gpci_sl_task task)
{
    gpci_sl_writer writer = {.task = task,
                             .map = gpci_sl_map_of(list),
                             .model = {list->model.data},
                             .repair = list->work.repair,
                             .buffers = list->work.buffers,
                             .state = list->state,
                             .resident = list->capacity ? list->work.resident : NULL,
                             .capacity = list->capacity ? list->capacity : UINT64_MAX,
                             .width = list->width,
                             .is_lockfree = list->mode == GPC_SKIPLIST_LOCKFREE,
                             /* A view may have added more pairs than a repair has room for. */
                             .may_repair = gpci_sl_can_repair(list) &&
                                           (task != GPCI_SL_RECOUNT || list->capacity),
                             .list = list};
    writer.repair.to = list->tables.next;
    if (task == GPCI_SL_CLEAR)
        writer.repair.orders = list->tables.first_order;
    if (list->room.batch < GPCI_SL_FEW_ITEMS)
        writer.buffers.sorted = list->tables.few_items;
    if (list->room.listed < GPCI_SL_FEW_ITEMS)
        writer.buffers.deferred[0] = list->tables.few_deferred;
    return writer;
}

/* Each step from the host costs a launch, and each decision a wait, so a small batch goes to a
 * crew. But the host sorts faster, which is most of the work if all of the batch must be sorted. */
static bool suits_a_crew(const gpc_skiplist *list, const gpci_sl_writer *writer)
{
    const gpci_sl_batch *batch = &writer->batch;
    const uint64_t count = batch->arrays.count;
    const bool sorts_all =
        batch->op == GPC_OP_PUT || gpci_sl_skips_leaves(writer, count, list->backend->merge_ratio);
    return writer->task == GPCI_SL_WRITE_BATCH && writer->may_repair && !writer->is_lockfree &&
           !writer->only_in_place && count <= list->backend->most_for_a_crew &&
           (!sorts_all ||
            (count <= MOST_SORTED_BY_A_CREW && batch->arrays.call != GPC_SKIPLIST_LOAD));
}

/* Whether the order of a batch's operations can show in its outcome. */
static bool may_need_a_sort(const gpci_sl_batch *batch)
{
    return batch->op == GPC_OP_INSERT || batch->op == GPC_OP_PUT ||
           (batch->op == GPC_OP_ERASE && batch->arrays.hits);
}

/* With a capacity the host learns no counts, so it sorts any large batch that may need that. */
static gpc_status run_fixed(gpc_skiplist *list, gpci_sl_writer *writer)
{
    gpci_sl_batch *batch = &writer->batch;
    if (!list->steps->run_crew)
        return gpci_sl_run_on_host(writer);
    if (batch->arrays.count >= LEAST_SORTED_AHEAD && may_need_a_sort(batch)) {
        GPCI_TRY(gpci_sl_run_task(list, GPCI_SL_EMPTY_OVERFLOW));
        batch->sorted = gpci_sl_items_in(writer->buffers.sorted, batch->arrays.count,
                                         gpci_sl_needs_index(batch));
        gpci_sl_sort_items(writer);
        GPCI_TRY(writer->status);
    }
    return list->steps->run_crew(&list->handle, writer);
}

static gpc_status run(gpc_skiplist *list, gpci_sl_writer *writer)
{
    gpci_sl_batch *batch = &writer->batch;
    if (list->capacity)
        return run_fixed(list, writer);
    list->ranked = list->leaves_ranked = false;
    batch->arrays.changed = NULL;
    if (batch->arrays.ops && !writer->is_lockfree && !writer->only_in_place &&
        batch->arrays.count >= list->backend->least_hot_batch) {
        batch->hot_notes = list->work.hot_notes;
        GPCI_TRY(gpci_fill(&list->handle, batch->hot_notes, 0, GPCI_SL_HOT_BYTES));
    }
    if (list->steps->run_crew && suits_a_crew(list, writer))
        writer->resident = list->work.resident;
    GPCI_TRY(writer->resident ? list->steps->run_crew(&list->handle, writer)
                              : gpci_sl_run_on_host(writer));
    list->state = writer->state;
    return GPC_OK;
}

/* An erase needs no room, so without memory the list just stays as it is. */
static gpc_status repair_if_due(gpc_skiplist *list)
{
    return !list->capacity &&
                   gpci_sl_is_ragged(&list->state, list->room.nodes,
                                     list->mode == GPC_SKIPLIST_LOCKFREE) &&
                   gpci_sl_ensure_capacity(list, (gpci_sl_room){.size = list->state.size}, true) ==
                       GPC_OK
               ? gpci_sl_run_task(list, GPCI_SL_REPAIR)
               : GPC_OK;
}

gpc_status gpci_sl_run_task(gpc_skiplist *list, gpci_sl_task task)
{
    gpci_sl_writer writer = new_writer(list, task);
    GPCI_TRY(run(list, &writer));
    return task == GPCI_SL_RECOUNT ? repair_if_due(list) : GPC_OK;
}

gpc_status gpci_sl_clear(gpc_skiplist *list)
{
    const gpci_sl_sharing after = {.retired = list->sharing.retired + list->sharing.segments};
    const gpci_sl_room room = {.slabs = gpci_sl_pool_for(after, 0)};
    if (room.slabs > list->pool)
        GPCI_TRY(gpci_sl_ensure_capacity(list, room, false));
    GPCI_TRY(gpci_sl_run_task(list, GPCI_SL_CLEAR));
    list->sharing = after;
    return GPC_OK;
}

/* Allocates the room as if every operation added a key, or else for those whose keys are absent.
 * Sets *only_in_place if even that fails, but the batch needs none. */
static gpc_status make_room(gpc_skiplist *list, const gpci_sl_batch *batch, bool *only_in_place)
{
    const uint64_t count = batch->arrays.count;
    const bool is_lockfree = list->mode == GPC_SKIPLIST_LOCKFREE;
    gpci_sl_room room = gpci_sl_room_for(list->state.size + count, count, is_lockfree);
    if (batch->arrays.call == GPC_SKIPLIST_LOAD && !is_lockfree &&
        gpci_sl_is_worth_a_merge(count, list->state.size, list->backend->merge_ratio))
        room.listed = 0;
    gpc_status status = gpci_sl_ensure_capacity(list, room, true);
    if (status == GPC_OK || status == GPC_ERR_DEVICE)
        return status;
    gpci_sl_control seen;
    GPCI_TRY(gpci_sl_count_absent(list, batch, &seen));
    room.size = list->state.size + seen.tally[GPCI_SL_DEFERRED];
    status = gpci_sl_ensure_capacity(list, room, false);
    /* Beside an erase, an insert may find absent a key that was present. */
    *only_in_place = status != GPC_OK && seen.tally[GPCI_SL_DEFERRED] == 0 &&
                     (seen.tally[GPCI_SL_REMOVED] == 0 || seen.tally[GPCI_SL_ADDED] == 0);
    return *only_in_place ? GPC_OK : status;
}

/* How many of a batch's operations may run at once. Without memory for a sort of all, whose scratch
 * lies in the overflow pool, that is as many as the list has room for. */
static uint64_t slice_of(gpc_skiplist *list, const gpci_sl_batch *batch, bool only_in_place)
{
    const uint64_t count = batch->arrays.count;
    if (batch->op == GPC_OP_ERASE ? !batch->arrays.hits : batch->op != GPC_OP_PUT || !only_in_place)
        return count;
    if (count > GPCI_SL_FEW_ITEMS)
        (void)gpci_sl_ensure_capacity(list,
                                      (gpci_sl_room){list->state.used > 0 ? list->state.size : 0,
                                                     count, batch->op == GPC_OP_PUT ? count : 0, 0,
                                                     0},
                                      true);
    const uint64_t held =
        batch->op == GPC_OP_PUT ? gpci_min(list->room.batch, list->room.listed) : list->room.batch;
    return gpci_max(list->state.used == 0 || gpci_sl_can_repair(list) ? held : 0,
                    GPCI_SL_FEW_ITEMS);
}

static gpc_status run_slices(gpc_skiplist *list, const gpci_sl_batch *batch, bool only_in_place)
{
    const gpc_skiplist_batch *all = &batch->arrays;
    const uint64_t slice = slice_of(list, batch, only_in_place);
    for (uint64_t first = 0; first < all->count; first += slice) {
        gpci_sl_writer writer = new_writer(list, GPCI_SL_WRITE_BATCH);
        gpc_skiplist_batch *arrays = &writer.batch.arrays;
        writer.only_in_place = only_in_place;
        writer.batch = *batch;
        arrays->count = gpci_min(slice, all->count - first);
        arrays->keys = (const char *)all->keys + first * gpc_key_bytes(list->type);
        if (all->values)
            arrays->values = (const char *)all->values + first * gpc_key_bytes(list->value_type);
        if (all->hits)
            arrays->hits += first;
        GPCI_TRY(run(list, &writer));
    }
    return GPC_OK;
}

gpc_status gpci_sl_apply_fixed(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    gpci_sl_writer writer = new_writer(list, GPCI_SL_WRITE_BATCH);
    writer.batch = *batch;
    return run(list, &writer);
}

gpc_status gpci_sl_apply(gpc_skiplist *list, const gpci_sl_batch *batch)
{
    const gpc_skiplist_call call = batch->arrays.call;
    const uint64_t before = list->state.size;
    const uint64_t bulk = gpci_max(LEAST_BULK_WRITE, before);
    bool only_in_place = false;
    if (batch->arrays.count > GPCI_SL_MAX_WRITE)
        return GPC_ERR_LIMIT;
    GPCI_TRY(gpci_sl_unshare(list, batch));
    /* Ranges are erased without this room too, only more slowly. */
    if (call == GPC_SKIPLIST_ERASE_RANGE)
        (void)gpci_sl_ensure_capacity(list, (gpci_sl_room){.size = before}, true);
    else if (call != GPC_SKIPLIST_ERASE)
        GPCI_TRY(make_room(list, batch, &only_in_place));
    GPCI_TRY(run_slices(list, batch, only_in_place));
    if (list->state.refused)
        return GPC_ERR_LIMIT;
    /* Growth of this size is rare enough to allocate anew each time. */
    if (list->reserved || only_in_place ||
        (call == GPC_SKIPLIST_LOAD ? batch->arrays.count < bulk : list->state.size < before + bulk))
        return repair_if_due(list);
    if (list->state.used > 0)
        GPCI_TRY(gpci_sl_run_task(list, GPCI_SL_REPAIR));
    gpci_sl_release_work(list);
    return GPC_OK;
}
