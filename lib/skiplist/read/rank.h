/* Ranks, and the long scans that they let many threads share. No one writes meanwhile. Included
 * once for each width. */

#if GPCI_WIDTH == 32
/* One of the parts of a long scan, which takes every `parts`-th segment; or with no parts, nothing.
 */
typedef struct gpci_sl_share_of_scan {
    uint64_t operation;
    uint32_t part;
    uint32_t parts;
} gpci_sl_share_of_scan;

/* With offsets, an item stands for every GPCI_SL_LONG_SCAN-th element of the output, so each long
 * scan has at least one. */
GPCI_INLINE gpci_sl_share_of_scan gpci_sl_scan_share(const gpci_sl_map *map,
                                                     const gpci_sl_batch *batch, uint64_t item)
{
    const uint64_t *offsets = batch->arrays.scan_offsets;
    const uint64_t element = item * GPCI_SL_LONG_SCAN;
    gpci_sl_share_of_scan share = {0, 0, 0};
    if (!offsets) {
        share.parts = (uint32_t)gpci_sl_scan_parts(batch->scan_limit, map->segments);
        share.part = (uint32_t)(item % share.parts);
        share.operation = item / share.parts;
        return share;
    }
    if (element >= offsets[batch->arrays.count])
        return share;
    GPCI_SL_BISECT(share.operation, batch->arrays.count - 1, offsets[middle + 1] <= element);
    uint64_t first = 0;
    const uint64_t room = gpci_sl_scan_room(batch, share.operation, &first);
    const uint64_t part = item - gpci_divide_up(first, GPCI_SL_LONG_SCAN);
    const uint64_t parts =
        gpci_min(room / GPCI_SL_LONG_SCAN, gpci_sl_scan_parts(room, map->segments));
    share.part = (uint32_t)part;
    share.parts = part < parts ? (uint32_t)parts : 0;
    return share;
}
#endif

/* Steps through a packed leaf, or else the leaves that have replaced it, and reads each into
 * `front`. It starts from a NULL node, and ends with one. */
GPCI_INLINE GPCI_SL_NODE *GPCI_W(next_under)(const gpci_sl_list *list, gpci_sl_slab *slab,
                                             unsigned leaf, GPCI_SL_NODE *node,
                                             GPCI_SL_FRONT *front)
{
    uint32_t next = GPCI_SL_FIRST_LEAF + leaf;
    if (node && node->high == GPCI_W(gpci_sl_packed_node)(slab, next)->high)
        return NULL;
    for (next = node ? (uint32_t)node->next : next; next; next = gpci_sl_forward(front->status)) {
        node = GPCI_W(gpci_sl_node_at)(list, slab, next);
        GPCI_W(gpci_sl_read_front)(node, true, front);
    }
    return node;
}

/* Counts the pairs from a key on in a packed leaf, or in the leaves that have replaced it. With a
 * batch, it also writes them to that one's scan arrays from element `first`, but none at or past
 * `end`. */
GPCI_INLINE uint32_t GPCI_W(pairs_under)(const gpci_sl_list *list, gpci_sl_slab *slab,
                                         unsigned leaf, GPCI_WORD from, const gpci_sl_batch *batch,
                                         uint64_t first, uint64_t end)
{
    GPCI_SL_FRONT front = {0, 0, {0}};
    uint32_t count = 0;
    for (GPCI_SL_NODE *node = NULL;
         (node = GPCI_W(next_under)(list, slab, leaf, node, &front)) != NULL;) {
        const uint32_t slots = GPCI_W(gpci_sl_slots_from)(&front, from);
        if (batch)
            GPCI_W(gpci_sl_write_in_order)(node, &front, slots, &batch->format,
                                           batch->arrays.scan_keys, batch->arrays.scan_values,
                                           first + count, end);
        count += gpci_popcount(slots);
    }
    return count;
}

GPCI_INLINE uint32_t GPCI_W(count_under)(const gpci_sl_list *list, gpci_sl_slab *slab,
                                         unsigned leaf, GPCI_WORD from)
{
    const uint32_t status = GPCI_W(gpci_sl_packed_node)(slab, GPCI_SL_FIRST_LEAF + leaf)->status;
    return from || gpci_sl_forward(status) ? GPCI_W(pairs_under)(list, slab, leaf, from, NULL, 0, 0)
                                           : gpci_popcount(gpci_sl_live(status));
}

/* The pairs under some of a slab's packed leaves. The first loop's loads wait for no other. */
GPCI_INLINE uint32_t GPCI_W(count_leaves)(const gpci_sl_list *list, gpci_sl_slab *slab,
                                          unsigned begin, unsigned end)
{
    const GPCI_SL_NODE *leaves = GPCI_W(gpci_sl_packed_node)(slab, GPCI_SL_FIRST_LEAF);
    uint32_t count = 0;
    uint32_t any = 0;
    for (unsigned first = begin; first < end; first += GPCI_SL_COUNTED_NODES) {
        GPCI_UNROLL
        for (unsigned i = 0; i < GPCI_SL_COUNTED_NODES; i++) {
            const uint32_t status = first + i < end ? leaves[first + i].status : 0;
            count += gpci_popcount(gpci_sl_pairs_in(status));
            any |= status;
        }
    }
    for (unsigned leaf = begin; any >> 31 && leaf < end; leaf++)
        if (gpci_sl_forward(leaves[leaf].status))
            count += GPCI_W(count_under)(list, slab, leaf, 0);
    return count;
}

/* The pairs below a key of that segment. */
GPCI_INLINE uint64_t GPCI_W(rank_in)(const gpci_sl_map *map, uint32_t segment, GPCI_WORD key)
{
    gpci_sl_slab *slab = map->list.slabs[segment];
    const unsigned leaf = GPCI_W(gpci_sl_leaf_of)(slab, key) - GPCI_SL_FIRST_LEAF;
    return map->ranks[segment] +
           (map->leaves_ranked ? GPCI_SL_PEEK(&slab->ranks[leaf])
                               : GPCI_W(count_leaves)(&map->list, slab, 0, leaf)) +
           GPCI_W(count_under)(&map->list, slab, leaf, 0) -
           GPCI_W(count_under)(&map->list, slab, leaf, key);
}

GPCI_INLINE uint64_t GPCI_W(rank_of)(const gpci_sl_map *map, GPCI_WORD key)
{
    return GPCI_W(rank_in)(map, gpci_sl_segment_of(&map->list, key), key);
}

GPCI_INLINE void GPCI_W(count_range)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                     uint64_t item)
{
    const GPCI_WORD low = GPCI_W(key_of)(batch, item);
    const GPCI_WORD high = GPCI_W(gpci_sl_code_at)(&batch->format, batch->arrays.highs, item);
    const uint64_t end =
        high == GPCI_WORD_MAX ? map->ranks[map->segments] : GPCI_W(rank_of)(map, high + 1);
    batch->arrays.scan_counts[item] = low > high ? 0 : end - GPCI_W(rank_of)(map, low);
}

/* This and the next are for a block. */
GPCI_INLINE void GPCI_W(rank_leaves)(const gpci_sl_map *map, const gpci_sl_slabs *slabs,
                                     uint64_t segment)
{
    gpci_sl_slab *slab = map->list.slabs[segment];
    uint64_t pairs = 0;
    (void)slabs;
    if (!slab)
        return;
    GPCI_SL_EACH_LEAF(leaf)
    {
        const uint64_t rank = gpci_sl_sum_before(
            leaf < map->leaves ? GPCI_W(count_under)(&map->list, slab, leaf, 0) : 0, &pairs);
        if (leaf < GPCI_SL_LEAVES)
            GPCI_SL_POKE(&slab->ranks[leaf], (uint32_t)rank);
    }
}

/* A batch without keys scans from the least. */
GPCI_INLINE void GPCI_W(run_share)(const gpci_sl_map *map, const gpci_sl_batch *batch,
                                   gpci_sl_share_of_scan share)
{
    uint64_t first = 0, rank = 0, segment = 0;
    GPCI_WORD from = 0;
    uint64_t count = gpci_sl_scan_room(batch, share.operation, &first);
    if (count > 0 && batch->arrays.keys) {
        from = GPCI_W(key_of)(batch, share.operation);
        segment = gpci_sl_segment_of(&map->list, from);
        rank = GPCI_W(rank_in)(map, (uint32_t)segment, from);
    }
    count = gpci_min(count, map->ranks[map->segments] - rank);
    if (GPCI_MEMBER == 0 && share.part == 0)
        gpci_sl_report_scan(batch, share.operation, count);
    for (segment += share.part; segment < map->segments; segment += share.parts) {
        gpci_sl_slab *slab = map->list.slabs[segment];
        uint64_t done = gpci_max(map->ranks[segment], rank) - rank;
        if (done >= count)
            return;
        GPCI_SL_EACH_LEAF(leaf)
        {
            const uint32_t mine =
                leaf < map->leaves ? GPCI_W(count_under)(&map->list, slab, leaf, from) : 0;
            const uint64_t before = gpci_sl_sum_before(mine, &done);
            if (mine > 0 && before < count)
                GPCI_W(pairs_under)(&map->list, slab, leaf, from, batch, first + before,
                                    first + count);
        }
    }
}
