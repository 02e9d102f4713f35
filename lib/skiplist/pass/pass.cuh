/* A pass on a GPU, and what the lanes of a warp do together at their leaves. Included once for each
 * width. */

/* As gpci_sl_enter; every lane calls it. */
template <locality WHERE>
__device__ __forceinline__ gpci_sl_cursor GPCI_W(enter_together)(const gpci_sl_map &map,
                                                                 directory_top<GPCI_WORD> top,
                                                                 GPCI_WORD key, bool in_place)
{
    /* Ordered neighbours share their nodes of the directory, and few roots are in work. */
    constexpr caching LEVELS = WHERE == ORDERED || WHERE == FUSED ? PLAIN : CACHED;
    constexpr caching ROOTS = WHERE == FUSED ? PLAIN : WHERE == SPREAD ? STREAMED : CACHED;
    constexpr caching GROUPS = WHERE == ORDERED ? STREAMED : ROOTS;
    const gpci_sl_list &list = map.list;
    const gpci_index &index = list.index;
    if (list.descends || list.entry_count) {
        gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&list, in_place, key);
        GPCI_W(gpci_sl_descend)(&list, in_place, key, &cursor);
        return cursor;
    }
    uint32_t at = top.child_of(key);
#pragma unroll 1
    for (unsigned level = top.level; level-- > 0;) {
        const gpci_index_node node = load_node<LEVELS>(&index.nodes[index.first_node[level] + at]);
        at = gpci_index_step(&index, level, at, &node, key, GPCI_WIDTH == 32);
    }
    gpci_index_node root = load_node<ROOTS>(&map.roots[at]);
    uint32_t &distance = root.halves[GPCI_SL_GROUPS / 2];
    gpci_sl_slab *slab =
        map.base ? reinterpret_cast<gpci_sl_slab *>(
                       map.base + int64_t{static_cast<int32_t>(distance)} * GPC_ALIGNMENT)
                 : list.slabs[at];
    GPCI_IS_GLOBAL(slab);
    distance = INT16_MAX * 0x10001;
    gpci_sl_cursor cursor = {nullptr, slab, at, 0, 0, 0, 0, nullptr};
    const unsigned group = GPCI_W(gpci_sl_group_of)(slab, &root, key);
    const gpci_index_node leaves = load_node<GROUPS>(&slab->groups[group]);
    GPCI_W(gpci_sl_go_to_leaf)(&cursor, GPCI_W(gpci_sl_leaf_in)(slab, group, &leaves, key));
    return cursor;
}

/* A find's value is stored a round late, so that nothing waits for it to come. */
struct GPCI_W(late_value) {
    void *to;
    GPCI_WORD value;

    __device__ __forceinline__ void find(const gpci_sl_map &map, const gpci_sl_batch &batch,
                                         uint64_t operation, GPCI_WORD key, gpci_sl_cursor *cursor,
                                         const GPCI_SL_NODE *leaf)
    {
        auto *values = static_cast<char *>(batch.arrays.result_values);
        GPCI_W(gpci_sl_set_value)(&batch.format, to, 0, value);
        to = values ? values + operation * (batch.format.narrow_values ? 4 : sizeof key) : nullptr;
        value = 0;
        const uint32_t match = GPCI_W(look_up)(&map.list, cursor, leaf, key, to, &value);
        if (batch.arrays.hits)
            batch.arrays.hits[operation] = match != 0;
    }
};

/* For the lanes that have a real operation, which are `lanes`. */
template <gpci_sl_pass KIND>
__device__ __forceinline__ gpci_sl_outcome
GPCI_W(operate)(const gpci_sl_map &map, const gpci_sl_batch &batch, hot_keys &hot,
                GPCI_W(late_value) & owed, uint32_t lanes, uint64_t operation, unsigned op,
                GPCI_WORD key, GPCI_WORD value, gpci_sl_cursor *cursor, const GPCI_SL_NODE *leaf)
{
    if constexpr (KIND == GPCI_SL_FIND) {
        owed.find(map, batch, operation, key, cursor, leaf);
        return GPCI_SL_PRESENT;
    } else if constexpr (KIND == GPCI_SL_QUERY) {
        GPCI_W(query)(&map, &batch, operation, key, cursor, leaf);
        return GPCI_SL_PRESENT;
    } else if constexpr (KIND == GPCI_SL_UPDATE) {
        GPCI_WORD *held = GPCI_W(update)(&map, &batch, operation, key, cursor, leaf);
        if (held && batch.op == GPCI_SL_OP_ADD)
            hot.add(batch.value_type, held, GPCI_W(value_of)(&batch, operation));
        return held ? GPCI_SL_PRESENT : GPCI_SL_DEFERRED;
    } else if constexpr (KIND == GPCI_SL_APPLY_IN_PLACE) {
        const bool puts = op == GPC_OP_PUT;
        if (puts && hot.was_put(key)) {
            GPCI_W(report)(&batch, operation, false, false, 0, 0);
            return GPCI_SL_PRESENT;
        }
        const auto outcome = GPCI_W(apply_in_place)(&map, &batch, operation, op, key, cursor, leaf);
        if (puts && outcome == GPCI_SL_PRESENT)
            hot.note_put(key);
        return outcome;
    } else if constexpr (KIND == GPCI_SL_FILL_SLOT) {
        const auto number =
            static_cast<uint32_t>(reinterpret_cast<uintptr_t>(cursor->node) / sizeof *leaf);
        const unsigned peers = gpci_popcount(__match_any_sync(lanes, number));
        const unsigned sharing = gpci_popcount(__ballot_sync(lanes, peers > 1));
        if (peers <= CROWD_AT_A_LEAF && sharing <= CROWD_IN_A_WARP)
            return GPCI_W(fill_slot)(&map, &batch, operation, key, value, cursor, leaf);
        GPCI_W(report)(&batch, operation, true, false, 0, 0);
        return GPCI_SL_DEFERRED;
    } else {
        /* The status word comes alone, by an acquire; let the rest be on its way meanwhile. */
        if (GPCI_WIDTH == 64 || batch.op != GPC_OP_ERASE)
            prefetch(static_cast<const char *>(cursor->node) + 64);
        return GPCI_W(apply_lockfree)(&map, &batch, operation, key, cursor);
    }
}

/* A block's part in a pass. Its warps never wait for each other. */
struct GPCI_W(searcher) {
    const gpci_sl_map &map;
    directory_top<GPCI_WORD> top;
    staged_line *line; /* this thread's */
    outcomes::queues &queues;
    hot_keys &hot;

    /* Runs this thread's items, from `item` on; a thread that has none repeats the last. Changes go
     * to `counts`, and number_of(operation) is what a deferred one is listed as. */
    template <gpci_sl_pass KIND, locality WHERE, class Number>
    __device__ __forceinline__ void run(const gpci_sl_batch &batch, uint64_t item, uint64_t count,
                                        uint64_t *counts, Number number_of) const
    {
        constexpr bool WRITES = KIND > GPCI_SL_QUERY, IN_PLACE = KIND != GPCI_SL_APPLY_LOCKFREE;
        /* Puts on a hot key keep its line busy in the second-level cache. */
        constexpr caching LEAVES = WRITES || WHERE != SPREAD ? CACHED : STREAMED;
        const gpci_sl_format &format = batch.format;
        const gpc_skiplist_batch &arrays = batch.arrays;
        uint64_t next = 0;
        GPCI_WORD next_key = 0;
        unsigned next_op = GPC_OP_FIND;
        const auto load_next = [&] {
            next =
                (IN_PLACE ? gpci_sl_listed : gpci_sl_operation)(&batch, gpci_min(item, count - 1));
            next_key = static_cast<GPCI_WORD>(
                gpci_word_at(arrays.keys, format.narrow_keys ? 4 : sizeof next_key, next));
            if constexpr (KIND == GPCI_SL_APPLY_IN_PLACE)
                next_op = gpci_sl_op_of(&batch, next);
        };
        outcomes seen(queues, gpci_sl_deferred_counter(KIND));
        GPCI_W(late_value) owed = {};
        if constexpr (KIND == GPCI_SL_UPDATE || KIND == GPCI_SL_APPLY_IN_PLACE)
            hot.start(batch.value_type);
        for (load_next(); item - GPCI_LANE < count;) {
            const bool is_real = item < count;
            const uint64_t operation = next;
            const unsigned op = next_op;
            /* Searches for one key cost no fetch. */
            const GPCI_WORD given = gpci_sl_is_left_unread(&batch, op) ? 0 : next_key;
            const GPCI_WORD value =
                KIND == GPCI_SL_FILL_SLOT ? GPCI_W(value_of)(&batch, operation) : 0;
            item += GPCI_BLOCKS * blockDim.x;
            load_next();
            const GPCI_WORD key = GPCI_W(gpci_sl_code_of)(&format, given);
            gpci_sl_cursor cursor = GPCI_W(enter_together)<WHERE>(map, top, key, IN_PLACE);
            const GPCI_SL_NODE *leaf = GPCI_W(gpci_sl_here)(&cursor);
            if constexpr (IN_PLACE)
                leaf = fetch<LEAVES>(leaf, line);
            const uint32_t lanes =
                KIND == GPCI_SL_FILL_SLOT ? __ballot_sync(GPCI_ALL_LANES, is_real) : 0;
            gpci_sl_outcome outcome = GPCI_SL_ABSENT;
            if (is_real)
                outcome = GPCI_W(operate)<KIND>(map, batch, hot, owed, lanes, operation, op, key,
                                                value, &cursor, leaf);
            if constexpr (WRITES)
                seen.note(map, batch, counts + cursor.segment, outcome, operation, number_of);
        }
        GPCI_W(gpci_sl_set_value)(&format, owed.to, 0, owed.value);
        if constexpr (WRITES)
            seen.hand_in(map, batch);
        if constexpr (KIND == GPCI_SL_UPDATE)
            hot.finish(batch.value_type);
    }
};
