/* The pieces of each step on the CPU. Included once for each width. Each works on its own copy of
 * the job, which the compiler then knows that no store can change. */

/* Finds the leaves of a group of operations stage by stage, prefetching for the next stage. */
GPCI_INLINE void GPCI_W(approach)(const gpci_sl_list *list, pass kind, const GPCI_WORD *keys,
                                  size_t count, gpci_sl_cursor *cursors)
{
    uint32_t cells[GROUP];
    for (size_t i = 0; list->entries && i < count; i++) {
        cells[i] = gpci_sl_cell_of(list, keys[i]);
        __builtin_prefetch(&list->entries[cells[i] / GPCI_SL_CELLS]);
    }
    for (size_t i = 0; i < count; i++) {
        cursors[i] =
            list->entries ? gpci_sl_enter_at(list, cells[i]) : gpci_sl_enter(list, keys[i]);
        GPCI_W(gpci_sl_descend)(list, kind != CONTEND, keys[i], &cursors[i]);
        const char *leaf = (const char *)GPCI_W(gpci_sl_node_at)(list, cursors[i].at);
        for (size_t line = 0; line < sizeof(GPCI_SL_NODE); line += CACHE_LINE)
            __builtin_prefetch(leaf + line);
    }
}

GPCI_INLINE void GPCI_W(scan)(const gpci_sl_job *job, uint64_t operation, GPCI_WORD key,
                              gpci_sl_cursor *cursor)
{
    const gpci_sl_batch *batch = &job->batch;
    GPCI_WORD *keys = batch->arrays.scan_keys;
    GPCI_WORD *values = batch->arrays.scan_values;
    uint64_t first = 0;
    uint64_t count = gpci_sl_scan_room(batch, operation, &first);
    if (count > 0)
        count = GPCI_W(gpci_sl_scan)(&job->list, true, cursor, key, count, batch->coding,
                                     keys ? keys + first : NULL, values ? values + first : NULL);
    gpci_sl_report_scan(batch, operation, count);
}

GPCI_INLINE void GPCI_W(run_pass)(const gpci_sl_job *job, uint64_t begin, uint64_t end, pass kind)
{
    tally seen;
    memset(seen.counts, 0, sizeof seen.counts);
    for (; begin < end; begin += GROUP) {
        size_t count = gpci_min(end - begin, GROUP);
        uint64_t operations[GROUP];
        GPCI_WORD keys[GROUP];
        gpci_sl_cursor cursors[GROUP];
        for (size_t i = 0; i < count; i++) {
            operations[i] = gpci_sl_operation(&job->batch, begin + i);
            keys[i] = GPCI_W(key_of)(&job->batch, operations[i]);
        }
        GPCI_W(approach)(&job->list, kind, keys, count, cursors);
        for (size_t i = 0; i < count; i++) {
            const GPCI_SL_NODE *leaf = GPCI_W(gpci_sl_node_at)(&job->list, cursors[i].at);
            uint64_t operation = operations[i];
            if (kind == FIND)
                GPCI_W(find)(job, operation, keys[i], &cursors[i], leaf);
            else if (kind == SETTLE)
                note(&seen, GPCI_W(settle)(job, operation, keys[i], &cursors[i], leaf), operation);
            else if (kind == CONTEND)
                note(&seen, GPCI_W(contend)(job, operation, keys[i], &cursors[i]), operation);
            else
                GPCI_W(scan)(job, operation, keys[i], &cursors[i]);
        }
    }
    hand_in(job, &seen);
}

GPCI_INLINE void GPCI_W(export_leaves)(const gpci_sl_job *job, uint64_t begin, uint64_t end)
{
    const uint64_t *ranks = job->order.ranks;
    for (uint64_t i = begin; i < end; i++)
        if (ranks[i + 1] > ranks[i])
            GPCI_W(export_leaf)(
                GPCI_W(gpci_sl_node_at)(&job->list, gpci_sl_ordered_node(&job->order, i)),
                job->old.coding, job->old.keys, job->old.values, ranks[i]);
}

GPCI_INLINE void GPCI_W(mark_items)(const gpci_sl_job *job, uint64_t begin, uint64_t end)
{
    const gpci_sl_merge *merge = &job->merge;
    tally seen;
    memset(seen.counts, 0, sizeof seen.counts);
    for (; begin < end; begin += 32) {
        uint32_t fresh = 0;
        for (uint64_t i = begin; i < gpci_min(begin + 32, merge->count); i++) {
            gpci_sl_outcome outcome = GPCI_W(mark)(job, i);
            fresh |= (uint32_t)(outcome == GPCI_SL_ADDED) << i % 32;
            if (outcome == GPCI_SL_DEFERRED)
                note(&seen, outcome, ((const uint32_t *)merge->payload)[i]);
        }
        merge->fresh[begin / 32] = fresh;
        merge->fresh_before[begin / 32] = gpci_popcount(fresh);
    }
    hand_in(job, &seen);
}

GPCI_INLINE GPCI_SL_NODE *GPCI_W(blank_node)(const gpci_sl_job *job, uint64_t at)
{
    return memset(GPCI_W(gpci_sl_node_at)(&job->list, at), 0, sizeof(GPCI_SL_NODE));
}

GPCI_INLINE void GPCI_W(build_leaves)(const gpci_sl_job *job, uint64_t begin, uint64_t end)
{
    const gpci_sl_merge *merge = &job->merge;
    uint64_t item = merge->count ? job->tile_starts[begin / GPCI_SL_TILE] : 0;
    uint64_t fresh = merge->count ? gpci_sl_fresh_before(merge, item) : 0;
    uint64_t old = begin * GPCI_SL_FILL - fresh;
    for (uint64_t leaf = begin; leaf < end; leaf++) {
        GPCI_SL_NODE *node = GPCI_W(blank_node)(job, GPCI_SL_FIRST_LEAF + leaf);
        for (size_t slot = 0; slot < GPCI_SL_FILL && old + fresh < job->shape.size; slot++) {
            while (fresh < merge->fresh_count && !gpci_sl_is_fresh(merge, item))
                item++;
            if (fresh < merge->fresh_count &&
                (old == job->old.count || merge->old_ranks[item] == old)) {
                node->keys[slot] = ((const GPCI_WORD *)merge->keys)[item];
                node->values[slot] = GPCI_W(fresh_value)(job, item++);
                fresh++;
            } else {
                node->keys[slot] = ((const GPCI_WORD *)job->old.keys)[old];
                node->values[slot] = ((const GPCI_WORD *)job->old.values)[old++];
            }
        }
        GPCI_W(finish_leaf)(job, leaf, node);
    }
}

GPCI_INLINE void GPCI_W(build_uppers)(const gpci_sl_job *job, uint64_t begin, uint64_t end)
{
    for (uint64_t i = begin; i < end; i++)
        GPCI_W(build_upper)(job, i, GPCI_W(blank_node)(job, job->shape.head[1] + i));
}

#define STEP(name, work)                                                                           \
    static void GPCI_W(name##_piece)(void *context, uint64_t begin, uint64_t end, unsigned worker) \
    {                                                                                              \
        (void)worker;                                                                              \
        const gpci_sl_job job = *(const gpci_sl_job *)context;                                     \
        work;                                                                                      \
    }                                                                                              \
    static gpc_status GPCI_W(name##_step)(gpci_handle * handle, const gpci_sl_job *job,            \
                                          uint64_t count)                                          \
    {                                                                                              \
        return run(handle, job, count, GPCI_W(name##_piece));                                      \
    }
#define PLAIN_STEP(name) STEP(name, for (uint64_t i = begin; i < end; i++) GPCI_W(name)(&job, i))
#define ROW(name) .name = GPCI_W(name##_step),

GPCI_SL_PLAIN_STEPS(PLAIN_STEP)
STEP(find, GPCI_W(run_pass)(&job, begin, end, FIND))
STEP(settle, GPCI_W(run_pass)(&job, begin, end, SETTLE))
STEP(contend, GPCI_W(run_pass)(&job, begin, end, CONTEND))
STEP(scan, GPCI_W(run_pass)(&job, begin, end, SCAN))
STEP(export_leaf, GPCI_W(export_leaves)(&job, begin, end))
STEP(build_upper, GPCI_W(build_uppers)(&job, begin, end))
STEP(mark, GPCI_W(mark_items)(&job, begin, end))
STEP(build_leaf, GPCI_W(build_leaves)(&job, begin, end))

static const gpci_sl_primitives GPCI_W(primitives) = {GPCI_SL_PLAIN_STEPS(ROW)
                                                          GPCI_SL_TUNED_STEPS(ROW)};

#undef STEP
#undef PLAIN_STEP
#undef ROW
