/* The items that keep the directory and the pool's addresses. Included once for each width. */

/* Adds the pairs and the empty leaves among some nodes to their segments' counts and the step's.
 * The items for the slabs come first, and then those for the overflow pool. Leaves that a rebuild
 * left unused, and any that was replaced, are not current. */
GPCI_INLINE void GPCI_W(recount)(const gpci_sl_map *map, const gpci_sl_slabs *slabs, uint64_t item)
{
    const gpci_sl_list *list = &map->list;
    const uint64_t used = gpci_min(list->control->used, list->capacity);
    const uint64_t segment = gpci_min(item * GPCI_SL_COUNTED_NODES / GPCI_SL_LEAVES, map->segments);
    const uint64_t first = item * GPCI_SL_COUNTED_NODES - segment * GPCI_SL_LEAVES;
    const bool packed = segment < map->segments;
    const uint64_t end = packed ? map->leaves : used;
    const GPCI_SL_NODE *nodes =
        packed ? GPCI_W(gpci_sl_packed_node)(slabs->addresses[segment], GPCI_SL_FIRST_LEAF)
               : (const GPCI_SL_NODE *)list->overflow;
    uint64_t total = 0;
    for (uint64_t at = first; at < gpci_min(first + GPCI_SL_COUNTED_NODES, end); at++) {
        const uint32_t status = nodes[at].status;
        if (!gpci_sl_is_current_leaf(status))
            continue;
        const uint64_t counts =
            gpci_sl_live(status) ? gpci_popcount(gpci_sl_live(status)) : GPCI_SL_ONE_EMPTIED;
        total += counts;
        if (!packed)
            gpci_sl_add(&map->counts[gpci_sl_segment_of(list, nodes[at].keys[0])], counts);
    }
    if (item == 0)
        map->counters[GPCI_SL_NODES_USED] = used;
    if (packed)
        gpci_sl_add(&map->counts[segment], total);
    /* The counters take an emptied leaf for a removal, so each counts as added too. */
    if (total == 0)
        return;
    gpci_sl_add_together(&map->counters[GPCI_SL_ADDED],
                         total % GPCI_SL_ONE_EMPTIED + total / GPCI_SL_ONE_EMPTIED);
    if (total >= GPCI_SL_ONE_EMPTIED)
        gpci_sl_add(&map->counters[GPCI_SL_EMPTIED], total / GPCI_SL_ONE_EMPTIED);
}

GPCI_INLINE void GPCI_W(note_slab)(const gpci_sl_map *map, const gpci_sl_slabs *slabs,
                                   uint64_t item)
{
    (void)map;
    slabs->addresses[item] =
        (gpci_sl_slab *)((GPCI_SL_NODE *)(void *)slabs->block + item * GPCI_SL_SLAB_NODES);
}

/* A shared slab is left to its snapshots. */
GPCI_INLINE void GPCI_W(free_slab)(const gpci_sl_map *map, const gpci_sl_slabs *slabs,
                                   uint64_t segment)
{
    uint64_t *freed = &map->counters[GPCI_SL_ADDED];
    if (gpci_sl_is_shared(map, segment))
        slabs->addresses[segment]->retired = 1;
    else
        map->free[map->pool - map->segments + gpci_sl_add_together(freed, 1)] =
            slabs->addresses[segment];
}

/* The entries lie at equal ranks of the model, or else of the segments. */
GPCI_INLINE void GPCI_W(place_entry)(const gpci_sl_map *map, const gpci_sl_rebuild *rebuild,
                                     uint64_t item)
{
    const gpci_sl_list *list = &map->list;
    unsigned steps = 0;
    (void)rebuild;
    gpci_sl_entry entry = {GPCI_WORD_MAX, 0};
    if (item < list->entry_count)
        entry.bound =
            map->model
                ? ((const GPCI_WORD *)map->model)[item * GPCI_SL_MODEL_KEYS / list->entry_count]
                : list->index.bounds[item * map->segments / list->entry_count];
    if (item > 0)
        entry.segment =
            gpci_sl_bisect_segments(list, 0, gpci_sl_last_segment(list), entry.bound, &steps);
    list->entries[item] = entry;
}
