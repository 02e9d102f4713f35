/* The pieces of each step on the CPU. Included once for each width. Each works on its own copy of
 * the arguments, which the compiler then knows that no store can change. */

/* Finds the leaves of a group of operations stage by stage, prefetching for the next stage. */
GPCI_INLINE void GPCI_W(approach)(const gpci_sl_map *map, pass kind, const GPCI_WORD *keys,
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
            GPCI_W(gpci_sl_go_to_top)(list, kind != LOCKFREE, &cursors[i]);
        else
            GPCI_W(gpci_sl_go_to_leaf)(
                &cursors[i],
                GPCI_W(gpci_sl_leaf_in)(slab, groups[i], &slab->groups[groups[i]], keys[i]));
        GPCI_W(gpci_sl_descend)(list, kind != LOCKFREE, keys[i], &cursors[i]);
        for (size_t line = 0; line < sizeof(GPCI_SL_NODE); line += CACHE_LINE)
            __builtin_prefetch((const char *)cursors[i].node + line);
    }
}

GPCI_INLINE void GPCI_W(find)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                              uint64_t operation, GPCI_WORD key, gpci_sl_cursor *cursor,
                              const GPCI_SL_NODE *leaf)
{
    GPCI_WORD value = 0;
    bool hit = GPCI_W(look_up)(&map->list, cursor, leaf, key, batch->arrays.result_values != NULL,
                               &value) != 0;
    GPCI_W(report)(batch, operation, hit, hit, key, value);
}

GPCI_INLINE void GPCI_W(scan)(const gpci_sl_map *map, const gpci_sl_batch *batch,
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

GPCI_INLINE gpci_sl_outcome GPCI_W(add_to)(const gpci_sl_batch *batch, uint64_t operation,
                                           GPCI_WORD *value)
{
    if (!value)
        return GPCI_SL_DEFERRED;
    if (batch->op != GPCI_SL_OP_ADD)
        return GPCI_SL_PRESENT;
    const GPCI_WORD amount = GPCI_W(value_of)(batch, operation);
    for (GPCI_WORD seen = GPCI_SL_PEEK(value);;)
        if (GPCI_SWAP_IF(value, &seen, GPCI_W(gpci_sl_sum)(batch->value_type, seen, amount),
                         RELAXED, RELAXED))
            return GPCI_SL_REPLACED;
}

GPCI_INLINE void GPCI_W(run_pass)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                  uint64_t begin, uint64_t end, pass kind)
{
    tally seen;
    memset(seen.counts, 0, sizeof seen.counts);
    for (; begin < end; begin += GROUP) {
        size_t count = gpci_min(end - begin, GROUP);
        uint64_t operations[GROUP];
        GPCI_WORD keys[GROUP];
        gpci_sl_cursor cursors[GROUP];
        for (size_t i = 0; i < count; i++) {
            operations[i] = gpci_sl_operation(batch, begin + i);
            keys[i] = GPCI_W(key_of)(batch, operations[i]);
        }
        GPCI_W(approach)(map, kind, keys, count, cursors);
        for (size_t i = 0; i < count; i++) {
            const GPCI_SL_NODE *leaf = cursors[i].node;
            const uint32_t segment = cursors[i].segment;
            uint64_t operation = operations[i];
            if (kind == FIND)
                GPCI_W(find)(map, batch, operation, keys[i], &cursors[i], leaf);
            else if (kind == QUERY)
                GPCI_W(query)(map, batch, operation, keys[i], &cursors[i], leaf);
            else if (kind == UPDATE)
                note(map, &seen, segment,
                     GPCI_W(add_to)(
                         batch, operation,
                         GPCI_W(update)(map, batch, operation, keys[i], &cursors[i], leaf)),
                     operation);
            else if (kind == IN_PLACE)
                note(map, &seen, segment,
                     GPCI_W(apply_in_place)(map, batch, operation, keys[i], &cursors[i], leaf),
                     operation);
            else if (kind == FILL)
                note(map, &seen, segment,
                     GPCI_W(fill)(map, batch, operation, keys[i], &cursors[i], leaf), operation);
            else if (kind == LOCKFREE)
                note(map, &seen, segment,
                     GPCI_W(apply_lockfree)(map, batch, operation, keys[i], &cursors[i]),
                     operation);
            else
                GPCI_W(scan)(map, batch, operation, keys[i], &cursors[i]);
        }
    }
    hand_in(map, batch, &seen);
}

GPCI_INLINE void GPCI_W(long_scan)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                   uint64_t item)
{
    const gpci_sl_share_of_scan share = gpci_sl_scan_share(map, batch, item);
    if (share.parts == 0)
        return;
    for (GPCI_W(scan_part) part = GPCI_W(start_part)(map, batch, share, true);;
         part.segment += share.parts) {
        gpci_sl_outlet to = GPCI_W(outlet_of)(map, &part);
        if (to.first >= to.end)
            return;
        for (unsigned leaf = 0; leaf < GPCI_SL_LEAVES && to.first < to.end; leaf++)
            to.first += GPCI_W(pairs_under)(&map->list, map->list.slabs[part.segment], leaf,
                                            part.from, batch, to);
    }
}

GPCI_INLINE void GPCI_W(rank_leaves)(const gpci_sl_map *map, const gpci_sl_slabs *slabs,
                                     uint64_t segment)
{
    gpci_sl_slab *slab = slabs->addresses[segment];
    for (uint32_t leaf = 0, rank = 0; slab && leaf < GPCI_SL_LEAVES; leaf++) {
        GPCI_SL_POKE(&slab->ranks[leaf], rank);
        rank += GPCI_W(count_under)(&map->list, slab, leaf, 0);
    }
}

#define STEP(name, type, grain, work)                                                              \
    static void GPCI_W(name##_range)(void *context, uint64_t begin, uint64_t end, unsigned worker) \
    {                                                                                              \
        (void)worker;                                                                              \
        const gpci_sl_map map = *((const call *)context)->map;                                     \
        const gpci_sl_##type argument =                                                            \
            *(const gpci_sl_##type *)((const call *)context)->argument;                            \
        work;                                                                                      \
    }                                                                                              \
    static GPCI_SL_STEP(GPCI_W(name##_step), type)                                                 \
    {                                                                                              \
        gpc_parallel_for(handle->device, count, grain, GPCI_W(name##_range),                       \
                         &(call){map, argument});                                                  \
        return GPC_OK;                                                                             \
    }
#define EACH(name, type, grain) \
    STEP(name, type, grain, for (uint64_t i = begin; i < end; i++) GPCI_W(name)(&map, &argument, i))
#define PLAIN_STEP(name, type) EACH(name, type, PIECE)
#define PASS(name, kind) \
    STEP(name, batch, grain_for(handle, count), GPCI_W(run_pass)(&map, &argument, begin, end, kind))
#define ROW(name, type) .name = GPCI_W(name##_step),

GPCI_SL_PLAIN_STEPS(PLAIN_STEP)
PASS(find, FIND)
PASS(query, QUERY)
PASS(update, UPDATE)
PASS(apply_in_place, IN_PLACE)
PASS(fill, FILL)
PASS(apply_lockfree, LOCKFREE)
PASS(scan, SCAN)
EACH(long_scan, batch, SEGMENTS_A_PIECE)
EACH(rank_leaves, slabs, SEGMENTS_A_PIECE)
EACH(build, repair, SEGMENTS_A_PIECE)
EACH(merge_piece, repair, SEGMENTS_A_PIECE)

static GPCI_SL_STEP(GPCI_W(merge_step), repair)
{
    return GPCI_W(merge_piece_step)(handle, map, argument,
                                    gpci_min(count, gpci_sl_pieces_to_merge(map, argument)));
}

static const gpci_sl_primitives GPCI_W(primitives) = {GPCI_SL_PLAIN_STEPS(ROW)
                                                          GPCI_SL_TUNED_STEPS(ROW)};

#undef STEP
#undef EACH
#undef PASS
#undef PLAIN_STEP
#undef ROW
