/* Erasing ranges: the pairs in the segments at their ends one leaf at a time, and the segments
 * between as a whole. Included once for each width. */

/* False if the range is empty. */
GPCI_INLINE bool GPCI_W(range_of)(const gpci_sl_ranges *ranges, uint64_t operation, GPCI_WORD *ends)
{
    ends[0] = GPCI_W(gpci_sl_code_at)(&ranges->format, ranges->lows, operation);
    ends[1] = GPCI_W(gpci_sl_code_at)(&ranges->format, ranges->highs, operation);
    return ends[0] <= ends[1];
}

/* Notes where the range's marks begin and end, for a sum to fill in. */
GPCI_INLINE void GPCI_W(mark_range)(const gpci_sl_map *map, const gpci_sl_ranges *ranges,
                                    uint64_t operation)
{
    GPCI_WORD ends[2];
    if (!GPCI_W(range_of)(ranges, operation, ends))
        return;
    const uint32_t first = gpci_sl_segment_of(&map->list, ends[0]) + ranges->inner;
    const uint32_t end = gpci_sl_segment_of(&map->list, ends[1]) + !ranges->inner;
    if (first >= end)
        return;
    gpci_sl_add(&map->marks[first + 1], 1);
    gpci_sl_add(&map->marks[end + 1], UINT64_MAX);
}

/* Takes the pairs and emptied leaves in `erased` out of a segment's counts, and into the step's. */
GPCI_INLINE void GPCI_W(count_erased)(const gpci_sl_map *map, uint64_t segment, uint64_t erased)
{
    const uint64_t pairs = erased % GPCI_SL_ONE_EMPTIED;
    const uint64_t emptied = erased / GPCI_SL_ONE_EMPTIED;
    if (erased == 0)
        return;
    gpci_sl_add(&map->counts[segment], erased - 2 * pairs);
    gpci_sl_add_together(&map->counters[GPCI_SL_REMOVED], pairs - emptied);
    gpci_sl_add_together(&map->counters[GPCI_SL_EMPTIED], emptied);
}

/* Erases a range from every `step`-th of a segment's packed leaves, from `first` to `last`. */
GPCI_INLINE void GPCI_W(erase_under)(const gpci_sl_map *map, uint64_t segment, unsigned first,
                                     unsigned last, unsigned step, const GPCI_WORD *ends)
{
    gpci_sl_slab *slab = map->list.slabs[segment];
    uint64_t erased = 0;
    for (unsigned leaf = first; leaf <= last; leaf += step) {
        GPCI_SL_FRONT front = {0, 0, {0}};
        for (GPCI_SL_NODE *node = NULL;
             (node = GPCI_W(next_under)(&map->list, slab, leaf, node, &front)) != NULL;) {
            uint32_t slots = GPCI_W(gpci_sl_slots_from)(&front, ends[0]);
            if (ends[1] < GPCI_WORD_MAX)
                slots &= ~GPCI_W(gpci_sl_slots_from)(&front, ends[1] + 1);
            const uint32_t live =
                slots ? gpci_sl_live(GPCI_FETCH_AND(&node->status, ~slots, RELAXED)) : 0;
            erased +=
                gpci_popcount(live & slots) + (live && !(live & ~slots)) * GPCI_SL_ONE_EMPTIED;
        }
    }
    GPCI_W(count_erased)(map, segment, erased);
}

GPCI_INLINE void GPCI_W(erase_ends)(const gpci_sl_map *map, const gpci_sl_ranges *ranges,
                                    uint64_t item)
{
    const unsigned parts = ranges->parts;
    const unsigned part = (unsigned)(item % parts);
    GPCI_WORD ends[2];
    uint32_t segments[2];
    unsigned leaves[2];
    if (!GPCI_W(range_of)(ranges, item / parts, ends))
        return;
    for (unsigned i = 0; i < 2; i++) {
        segments[i] = gpci_sl_segment_of(&map->list, ends[i]);
        leaves[i] =
            GPCI_W(gpci_sl_leaf_of)(map->list.slabs[segments[i]], ends[i]) - GPCI_SL_FIRST_LEAF;
    }
    const bool apart = segments[0] != segments[1];
    GPCI_W(erase_under)(map, segments[0], leaves[0] + part, apart ? map->leaves - 1 : leaves[1],
                        parts, ends);
    if (apart)
        GPCI_W(erase_under)(map, segments[1], part, leaves[1], parts, ends);
}

GPCI_INLINE void GPCI_W(erase_segment)(const gpci_sl_map *map, const gpci_sl_ranges *ranges,
                                       uint64_t segment)
{
    const GPCI_WORD all[2] = {0, GPCI_WORD_MAX};
    if (map->marks[segment + 1] == 0)
        return;
    if (ranges->drops)
        GPCI_W(count_erased)(map, segment,
                             gpci_sl_pairs_of(map, segment) +
                                 GPCI_SL_MANY_EMPTIED * GPCI_SL_ONE_EMPTIED);
    else
        GPCI_W(erase_under)(map, segment, 0, map->leaves - 1, 1, all);
}
