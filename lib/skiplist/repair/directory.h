/* The items that keep the directory and the pool's addresses. Included once for each width. */

/* Adds the pairs and the empty leaves among some nodes to the censuses and the tally. The items for
 * the slabs come first, and then those for the overflow pool. Leaves that a repair left unused, and
 * any that was replaced, are not current. */
GPCI_INLINE void GPCI_W(recount)(const gpci_sl_map *map, const gpci_sl_slabs *slabs, uint64_t item)
{
    const gpci_sl_list *list = &map->list;
    const uint64_t segment = item / GPCI_SL_RECOUNTS;
    const bool packed = segment < map->segments;
    const uint64_t first =
        (packed ? item % GPCI_SL_RECOUNTS : item - map->segments * GPCI_SL_RECOUNTS) *
        GPCI_SL_RECOUNT_NODES;
    const uint64_t end =
        packed ? (uint64_t)GPCI_SL_LEAVES : gpci_min(list->control->used, list->capacity);
    const GPCI_SL_NODE *nodes =
        packed ? GPCI_W(gpci_sl_packed_node)(slabs->addresses[segment], GPCI_SL_FIRST_LEAF)
               : (const GPCI_SL_NODE *)list->overflow;
    uint64_t total = 0;
    for (uint64_t at = first; at < gpci_min(first + GPCI_SL_RECOUNT_NODES, end); at++) {
        const uint32_t status = nodes[at].status;
        if (!gpci_sl_is_current_leaf(status))
            continue;
        const uint64_t census =
            gpci_sl_live(status) ? gpci_popcount(gpci_sl_live(status)) : GPCI_SL_ONE_EMPTIED;
        total += census;
        if (!packed)
            gpci_sl_add(&map->census[gpci_sl_segment_of(list, nodes[at].keys[0])], census);
    }
    if (packed)
        gpci_sl_add(&map->census[segment], total);
    /* The tally takes an emptied leaf for a removal, so each counts as added too. */
    if (total == 0)
        return;
    gpci_sl_add_together(&map->tally[GPCI_SL_ADDED],
                         total % GPCI_SL_ONE_EMPTIED + total / GPCI_SL_ONE_EMPTIED);
    if (total >= GPCI_SL_ONE_EMPTIED)
        gpci_sl_add(&map->tally[GPCI_SL_EMPTIED], total / GPCI_SL_ONE_EMPTIED);
}

GPCI_INLINE void GPCI_W(note_slab)(const gpci_sl_map *map, const gpci_sl_slabs *slabs,
                                   uint64_t item)
{
    (void)map;
    slabs->addresses[item] =
        (gpci_sl_slab *)((GPCI_SL_NODE *)(void *)slabs->block + item * GPCI_SL_SLAB_NODES);
}

/* Copies a node of the slabs to the block. A slab names nothing by its address. */
GPCI_INLINE void GPCI_W(move_slab)(const gpci_sl_map *map, const gpci_sl_slabs *slabs,
                                   uint64_t node)
{
    (void)map;
    ((GPCI_SL_NODE *)(void *)slabs->block)[node] = *GPCI_W(gpci_sl_packed_node)(
        slabs->addresses[node / GPCI_SL_SLAB_NODES], (uint32_t)(node % GPCI_SL_SLAB_NODES));
}

/* A shared slab is left to its snapshots. Where there are any, the tally must start at 0. */
GPCI_INLINE void GPCI_W(free_slab)(const gpci_sl_map *map, const gpci_sl_slabs *slabs,
                                   uint64_t segment)
{
    uint64_t *freed = &map->tally[GPCI_SL_ADDED];
    if (gpci_sl_is_shared(map, segment))
        slabs->addresses[segment]->retired = 1;
    else
        map->free[map->pool - map->segments +
                  (map->shared ? gpci_sl_add_together(freed, 1) : segment)] =
            slabs->addresses[segment];
}

GPCI_INLINE void GPCI_W(copy_root)(const gpci_sl_map *map, const gpci_sl_slabs *slabs,
                                   uint64_t segment)
{
    gpci_sl_set_root(map, segment, slabs->addresses[segment], &slabs->addresses[segment]->root);
}

/* The entries lie at equal ranks of the model, or else of the segments. */
GPCI_INLINE void GPCI_W(place_entry)(const gpci_sl_map *map, const gpci_sl_model *model,
                                     uint64_t item)
{
    const gpci_sl_list *list = &map->list;
    unsigned steps = 0;
    gpci_sl_entry entry = {GPCI_WORD_MAX, 0};
    if (item < list->entry_count)
        entry.bound =
            model->codes
                ? ((const GPCI_WORD *)model->codes)[item * GPCI_SL_MODEL_KEYS / list->entry_count]
                : list->index.bounds[item * map->segments / list->entry_count];
    if (item > 0)
        entry.segment =
            gpci_sl_bisect_segments(list, 0, gpci_sl_last_segment(list), entry.bound, &steps);
    list->entries[item] = entry;
}
