/* The reads that give one answer by order: neighbours, ranks and the ends. No one writes meanwhile.
 * Included once for each width. */

GPCI_INLINE uint64_t GPCI_W(rank_at)(const gpci_sl_map *map, GPCI_WORD key,
                                     const gpci_sl_cursor *cursor, const GPCI_SL_FRONT *front)
{
    if (!map->leaves_ranked || !cursor->origin || gpci_sl_forward(front->status))
        return GPCI_W(rank_in)(map, cursor->segment, key);
    return map->ranks[cursor->segment] +
           GPCI_SL_PEEK(&cursor->slab->ranks[cursor->origin - GPCI_SL_FIRST_LEAF]) +
           GPCI_W(gpci_sl_rank)(front, gpci_sl_live(front->status), key);
}

/* Replaces *key by its floor if the cursor's packed leaf, or the one before, shows it. */
GPCI_INLINE unsigned GPCI_W(floor_nearby)(gpci_sl_cursor *cursor, GPCI_SL_FRONT *front,
                                          GPCI_WORD *key)
{
    GPCI_WORD best = 0;
    unsigned slot = GPCI_W(gpci_sl_floor)(front, *key, &best);
    if (slot == GPCI_SL_SLOTS && cursor->origin > GPCI_SL_FIRST_LEAF) {
        GPCI_W(gpci_sl_go_to_leaf)(cursor, cursor->origin - 1);
        GPCI_W(gpci_sl_read_front)(GPCI_W(gpci_sl_here)(cursor), true, front);
        slot = gpci_sl_forward(front->status) ? slot : GPCI_W(gpci_sl_floor)(front, *key, &best);
    }
    *key = slot < GPCI_SL_SLOTS ? best : *key;
    return slot;
}

/* `fetched` is as for look_up. */
GPCI_INLINE void GPCI_W(query)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                               uint64_t operation, GPCI_WORD key, gpci_sl_cursor *cursor,
                               const GPCI_SL_NODE *fetched)
{
    GPCI_SL_FRONT front;
    GPCI_W(gpci_sl_read_front)(fetched, true, &front);
    if (batch->op == GPCI_SL_OP_RANK) {
        batch->arrays.scan_counts[operation] = GPCI_W(rank_at)(map, key, cursor, &front);
        return;
    }
    const bool above = batch->op == GPCI_SL_OP_CEILING;
    unsigned slot = GPCI_SL_SLOTS;
    GPCI_WORD found = key;
    if (cursor->origin && !gpci_sl_forward(front.status))
        slot = above ? GPCI_W(gpci_sl_ceiling)(&front, key, &found)
                     : GPCI_W(floor_nearby)(cursor, &front, &found);
    GPCI_WORD value = 0;
    bool hit = slot < GPCI_SL_SLOTS;
    if (!hit) {
        found = key;
        hit = GPCI_W(gpci_sl_nearest)(&map->list, true, cursor,
                                      above ? GPCI_SL_AT_OR_ABOVE : GPCI_SL_AT_OR_BELOW, &found,
                                      &value);
    } else if (batch->arrays.result_values) {
        value = GPCI_W(gpci_sl_value_at)(cursor, slot);
    }
    GPCI_W(report)(batch, operation, hit, hit, found, value);
}

/* The ceiling of the least code, or the floor of the greatest. */
GPCI_INLINE void GPCI_W(find_end)(const gpci_sl_map *map, const gpci_sl_batch *batch, uint64_t item)
{
    const bool least = batch->op == GPCI_SL_OP_CEILING;
    GPCI_WORD key = least ? 0 : GPCI_WORD_MAX;
    GPCI_WORD value = 0;
    gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&map->list, true, key);
    const bool hit = GPCI_W(gpci_sl_nearest)(
        &map->list, true, &cursor, least ? GPCI_SL_AT_OR_ABOVE : GPCI_SL_AT_OR_BELOW, &key, &value);
    GPCI_W(report)(batch, item, hit, hit, key, value);
}

/* The packed leaf with the pair of this rank in its segment. *rank becomes that under the leaf. */
GPCI_INLINE unsigned GPCI_W(leaf_by_rank)(const gpci_sl_map *map, uint64_t segment, uint32_t *rank)
{
    gpci_sl_slab *slab = map->list.slabs[segment];
    uint64_t leaf = 0;
    if (map->leaves_ranked) {
        leaf = (uint32_t)(*rank * GPCI_SL_LEAVES + GPCI_SL_LEAVES - 1) /
               gpci_sl_pairs_of(map, segment);
        leaf = gpci_min(leaf, GPCI_SL_LEAVES - 1);
        while (GPCI_SL_PEEK(&slab->ranks[leaf]) > *rank)
            leaf--;
        while (leaf + 1 < GPCI_SL_LEAVES && GPCI_SL_PEEK(&slab->ranks[leaf + 1]) <= *rank)
            leaf++;
        *rank -= GPCI_SL_PEEK(&slab->ranks[leaf]);
        return (unsigned)leaf;
    }
    for (unsigned span = GPCI_SL_COUNTED_NODES; span > 0; span /= GPCI_SL_COUNTED_NODES)
        for (uint32_t pairs;
             (pairs = GPCI_W(count_leaves)(&map->list, slab, (unsigned)leaf,
                                           (unsigned)gpci_min(leaf + span, map->leaves))) <= *rank;
             leaf += span)
            *rank -= pairs;
    return (unsigned)leaf;
}

/* The live slot whose key has this rank in its leaf. Keys that are in order need not be read. */
GPCI_INLINE unsigned GPCI_W(slot_by_rank)(const GPCI_SL_NODE *node, uint32_t rank)
{
    const uint32_t live = gpci_sl_live(node->status);
    uint32_t rest = live;
    if (gpci_sl_are_in_order(node->status, live)) {
        for (; rank > 0; rank--)
            rest &= rest - 1;
        return gpci_lowest_bit(rest);
    }
    GPCI_SL_FRONT front;
    GPCI_W(gpci_sl_read_front)(node, true, &front);
    while (GPCI_W(gpci_sl_rank)(&front, live, node->keys[gpci_lowest_bit(rest)]) != rank)
        rest &= rest - 1;
    return gpci_lowest_bit(rest);
}

GPCI_INLINE void GPCI_W(select)(const gpci_sl_map *map, const gpci_sl_batch *batch, uint64_t item)
{
    const uint64_t wanted = batch->ranks[item];
    const uint64_t size = map->ranks[map->segments];
    if (wanted >= size) {
        GPCI_W(report)(batch, item, false, false, 0, 0);
        return;
    }
    uint64_t segment = gpci_min((uint64_t)((double)wanted * (double)map->segments / (double)size),
                                map->segments - 1);
    if (map->ranks[segment] > wanted || map->ranks[segment + 1] <= wanted) {
        segment = 0;
        GPCI_SL_BISECT(segment, map->segments, map->ranks[middle + 1] <= wanted);
    }
    uint32_t rank = (uint32_t)(wanted - map->ranks[segment]);
    const unsigned leaf = GPCI_W(leaf_by_rank)(map, segment, &rank);
    GPCI_SL_FRONT front = {0, 0, {0}};
    GPCI_SL_NODE *node = NULL;
    for (uint32_t pairs = 0; !node || pairs <= rank;
         pairs = gpci_popcount(gpci_sl_live(front.status))) {
        rank -= pairs;
        node = GPCI_W(next_under)(&map->list, map->list.slabs[segment], leaf, node, &front);
    }
    const unsigned slot = GPCI_W(slot_by_rank)(node, rank);
    GPCI_W(report)(batch, item, true, true, node->keys[slot],
                   batch->arrays.result_values ? node->values[slot] : 0);
}
