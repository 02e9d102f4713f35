/* The table of steps on the CPU, and its passes. Included once for each width. */

#include "skiplist/rebuild/merge_cpu.h"

/* Finds the leaves of a group of operations stage by stage, prefetching for the next stage. */
GPCI_INLINE void GPCI_W(approach)(const gpci_sl_map *map, bool in_place, const GPCI_WORD *keys,
                                  size_t count, gpci_sl_cursor *cursors)
{
    const gpci_sl_list *list = &map->list;
    unsigned groups[GROUP];
    for (size_t i = 0; i < count; i++) {
        cursors[i] = GPCI_W(gpci_sl_cursor_in)(list, gpci_sl_segment_of(list, keys[i]));
        __builtin_prefetch(cursors[i].slab);
    }
    for (size_t i = 0; i < count; i++) {
        groups[i] = GPCI_W(gpci_sl_group_of)(cursors[i].slab, &cursors[i].slab->root, keys[i]);
        __builtin_prefetch(&cursors[i].slab->groups[groups[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        gpci_sl_slab *slab = cursors[i].slab;
        if (list->descends)
            GPCI_W(gpci_sl_go_to_top)(list, in_place, &cursors[i]);
        else
            GPCI_W(gpci_sl_go_to_leaf)(
                &cursors[i],
                GPCI_W(gpci_sl_leaf_in)(slab, groups[i], &slab->groups[groups[i]], keys[i]));
        GPCI_W(gpci_sl_descend)(list, in_place, keys[i], &cursors[i]);
        for (size_t line = 0; line < sizeof(GPCI_SL_NODE); line += CACHE_LINE)
            __builtin_prefetch((const char *)cursors[i].node + line);
    }
}

GPCI_INLINE void GPCI_W(short_scan)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                    uint64_t operation, GPCI_WORD key, gpci_sl_cursor *cursor)
{
    char *keys = batch->arrays.scan_keys;
    char *values = batch->arrays.scan_values;
    uint64_t first = 0;
    uint64_t count = gpci_sl_short_scan_room(batch, operation, &first);
    if (count > 0)
        count = GPCI_W(gpci_sl_scan)(
            &map->list, true, cursor, key, count, &batch->format,
            keys ? keys + first * (batch->format.narrow_keys ? 4 : sizeof key) : NULL,
            values ? values + first * (batch->format.narrow_values ? 4 : sizeof key) : NULL);
    gpci_sl_report_scan(batch, operation, count);
}

GPCI_INLINE gpci_sl_outcome GPCI_W(operate)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                            gpci_sl_pass kind, uint64_t operation, GPCI_WORD key,
                                            gpci_sl_cursor *cursor)
{
    const GPCI_SL_NODE *leaf = cursor->node;
    GPCI_WORD *value = NULL;
    switch (kind) {
    case GPCI_SL_FIND:
    case GPCI_SL_APPLY_IN_PLACE:
        return GPCI_W(apply_in_place)(map, batch, operation, gpci_sl_op_of(batch, operation), key,
                                      cursor, leaf);
    case GPCI_SL_FILL_SLOT:
        return GPCI_W(fill_slot)(map, batch, operation, key, GPCI_W(value_of)(batch, operation),
                                 cursor, leaf);
    case GPCI_SL_APPLY_LOCKFREE:
        return GPCI_W(apply_lockfree)(map, batch, operation, key, cursor);
    case GPCI_SL_QUERY:
        GPCI_W(query)(map, batch, operation, key, cursor, leaf);
        break;
    case GPCI_SL_SHORT_SCAN:
        GPCI_W(short_scan)(map, batch, operation, key, cursor);
        break;
    case GPCI_SL_UPDATE:
        value = GPCI_W(update)(map, batch, operation, key, cursor, leaf);
        if (!value)
            return GPCI_SL_DEFERRED;
        for (GPCI_WORD seen = GPCI_SL_PEEK(value); batch->op == GPCI_SL_OP_ADD;)
            if (GPCI_SWAP_IF(value, &seen,
                             GPCI_W(gpci_sl_sum)(batch->value_type, seen,
                                                 GPCI_W(value_of)(batch, operation)),
                             RELAXED, RELAXED))
                break;
    }
    return GPCI_SL_PRESENT;
}

static void GPCI_W(pass_range)(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    const call *given = context;
    const gpci_sl_map map = *given->map;
    const gpci_sl_batch batch = *(const gpci_sl_batch *)given->argument;
    uint64_t seen[GPCI_SL_ABSENT + 1] = {0}, operations[GROUP];
    uint32_t deferred[GRAIN];
    GPCI_WORD keys[GROUP];
    gpci_sl_cursor cursors[GROUP];
    (void)worker;
    for (; begin < end; begin += GROUP) {
        const size_t count = gpci_min(end - begin, GROUP);
        for (size_t i = 0; i < count; i++) {
            operations[i] = gpci_sl_operation(&batch, begin + i);
            keys[i] = GPCI_W(key_of)(&batch, operations[i]);
        }
        GPCI_W(approach)(&map, given->kind != GPCI_SL_APPLY_LOCKFREE, keys, count, cursors);
        for (size_t i = 0; i < count; i++) {
            const gpci_sl_outcome outcome =
                GPCI_W(operate)(&map, &batch, given->kind, operations[i], keys[i], &cursors[i]);
            if (outcome < GPCI_SL_DEFERRED)
                gpci_sl_add(&map.counts[cursors[i].segment], gpci_sl_change_of(outcome));
            deferred[seen[GPCI_SL_DEFERRED]] = (uint32_t)operations[i];
            seen[outcome]++;
        }
    }
    for (size_t outcome = 0; outcome < GPCI_SL_DEFERRED; outcome++)
        if (seen[outcome])
            gpci_sl_add(&map.counters[outcome], seen[outcome]);
    uint64_t *counter = &map.counters[gpci_sl_deferred_counter(given->kind)];
    if (seen[GPCI_SL_DEFERRED])
        memcpy(batch.deferred + gpci_sl_add(counter, seen[GPCI_SL_DEFERRED]), deferred,
               seen[GPCI_SL_DEFERRED] * sizeof *deferred);
}

static gpc_status GPCI_W(pass)(gpci_handle *handle, const gpci_sl_map *map,
                               const gpci_sl_batch *batch, uint64_t count, gpci_sl_pass kind)
{
    count = gpci_sl_items_of(batch, count);
    const uint64_t share = count / handle->device->threads / 2;
    gpc_parallel_for(handle->device, count, gpci_min(gpci_max(share, LEAST_GRAIN), GRAIN),
                     GPCI_W(pass_range), &(call){map, batch, kind});
    return GPC_OK;
}

GPCI_INLINE void GPCI_W(long_scan)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                   uint64_t item)
{
    const gpci_sl_share_of_scan share = gpci_sl_scan_share(map, batch, item);
    if (share.parts > 0)
        GPCI_W(run_share)(map, batch, share);
}

GPCI_SL_THREAD_STEPS(THREAD_STEP)
GPCI_SL_BLOCK_STEPS(BLOCK_STEP)

const gpci_sl_steps GPCI_W(gpci_sl_cpu) = {.pass = GPCI_W(pass),
                                           .rank_segments = rank_segments,
                                           .take_counters = take_counters,
                                           GPCI_SL_THREAD_STEPS(ROW) GPCI_SL_BLOCK_STEPS(ROW)};
