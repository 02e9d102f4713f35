/* What the lanes of a warp do together at their leaves. Included once for each width. */

/* As gpci_sl_enter, from child `at` of a level of the directory's index. Every lane calls it. */
template <caching LEVELS, caching ROOTS, caching GROUPS>
__device__ __forceinline__ gpci_sl_cursor GPCI_W(enter_together)(const gpci_sl_map &map,
                                                                 GPCI_WORD key, bool in_place,
                                                                 unsigned level, uint32_t at)
{
    const gpci_sl_list &list = map.list;
    const gpci_index &index = list.index;
    if (list.descends || list.entry_count) {
        gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&list, in_place, key);
        GPCI_W(gpci_sl_descend)(&list, in_place, key, &cursor);
        return cursor;
    }
#pragma unroll 1
    while (level-- > 0) {
        const gpci_index_node node = load_node<LEVELS>(&index.nodes[index.first_node[level] + at]);
        at = gpci_index_step(&index, level, at, &node, key, GPCI_WIDTH == 32);
    }
    gpci_index_node root = load_node<ROOTS>(&map.roots[at]);
    uint32_t &distance = root.halves[GPCI_SL_GROUPS / 2];
    gpci_sl_slab *slab =
        map.base ? reinterpret_cast<gpci_sl_slab *>(map.base + uint64_t{distance} * GPC_ALIGNMENT)
                 : list.slabs[at];
    GPCI_IS_GLOBAL(slab);
    distance = INT16_MAX * 0x10001;
    gpci_sl_cursor cursor = {nullptr, slab, at, 0, 0, 0, 0, nullptr};
    const unsigned group = GPCI_W(gpci_sl_group_of)(slab, &root, key);
    const gpci_index_node leaves = load_node<GROUPS>(&slab->groups[group]);
    GPCI_W(gpci_sl_go_to_leaf)(&cursor, GPCI_W(gpci_sl_leaf_in)(slab, group, &leaves, key));
    return cursor;
}

/* Of the lanes in a half of the warp that want their slot, those with a smaller key than this
 * lane's. Every lane calls it. */
__device__ __forceinline__ unsigned GPCI_W(rank_in_leaf)(uint32_t status, uint32_t slots,
                                                         GPCI_WORD key)
{
    if (__all_sync(GPCI_ALL_LANES, gpci_sl_are_in_order(status, slots)))
        return gpci_popcount(slots & ((1U << threadIdx.x % SCAN_LANES) - 1));
    unsigned rank = 0;
#pragma unroll
    for (int other = 0; other < GPCI_SL_SLOTS; other++)
        rank += (__shfl_sync(GPCI_ALL_LANES, key, other, SCAN_LANES) < key) & slots >> other;
    return rank;
}

__device__ __forceinline__ uint32_t GPCI_W(slots_where)(bool wanted)
{
    return __ballot_sync(GPCI_ALL_LANES, wanted) >> (threadIdx.x & SCAN_LANES) & GPCI_SL_ALL_SLOTS;
}

/* The `lanes` call it together. */
__device__ __forceinline__ gpci_sl_outcome GPCI_W(fill_unless_crowded)(
    const gpci_sl_map &map, const gpci_sl_batch &batch, uint32_t lanes, uint64_t operation,
    GPCI_WORD key, gpci_sl_cursor *cursor, const GPCI_SL_NODE *leaf)
{
    const auto number =
        static_cast<uint32_t>(reinterpret_cast<uintptr_t>(cursor->node) / sizeof *leaf);
    const unsigned peers = gpci_popcount(__match_any_sync(lanes, number));
    const unsigned sharing = gpci_popcount(__ballot_sync(lanes, peers > 1));
    if (peers <= CROWD_AT_A_LEAF && sharing <= CROWD_IN_A_WARP)
        return GPCI_W(fill)(&map, &batch, operation, key, cursor, leaf);
    GPCI_W(report)(&batch, operation, true, false, 0, 0);
    return GPCI_SL_DEFERRED;
}

__device__ __forceinline__ gpci_sl_outcome GPCI_W(update_with)(
    const gpci_sl_map &map, const gpci_sl_batch &batch, shared_sums &sums, uint64_t operation,
    GPCI_WORD key, gpci_sl_cursor *cursor, const GPCI_SL_NODE *leaf)
{
    GPCI_WORD *value = GPCI_W(update)(&map, &batch, operation, key, cursor, leaf);
    if (value && batch.op == GPCI_SL_OP_ADD)
        sums.add(batch.value_type, value, GPCI_W(value_of)(&batch, operation));
    return value ? GPCI_SL_PRESENT : GPCI_SL_DEFERRED;
}
