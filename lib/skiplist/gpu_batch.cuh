/* The kernels that run a batch. Included once for each width. */

/* One thread's operation, taken as far as a leaf. A thread that has none has no node. */
struct GPCI_W(started) {
    uint64_t operation = 0;
    GPCI_WORD key = 0;
    gpci_sl_cursor cursor = {};
};

/* As gpci_sl_enter, but every lane calls it. */
__device__ __forceinline__ gpci_sl_cursor GPCI_W(enter_together)(const gpci_sl_job &job,
                                                                 GPCI_WORD key)
{
    const gpci_sl_list &list = job.list;
    const gpci_index &index = list.index;
    uint32_t at = 0;
    if (list.entry_count || index.depth) {
        at = gpci_sl_segment_of(&list, key);
    } else {
        for (unsigned level = index.levels; level-- > 1;)
            at =
                gpci_index_step(&index, level, at, &index.nodes[index.first_node[level] + at], key);
        const gpci_index_node lowest = load_in_pairs<true>(&index.nodes[at]);
        at = gpci_index_step(&index, 0, at, &lowest, key);
    }
    gpci_index_node root = load_in_pairs<false>(&job.roots[at]);
    uint32_t &distance = root.halves[GPCI_SL_GROUPS / 2];
    gpci_sl_slab *slab =
        job.base ? reinterpret_cast<gpci_sl_slab *>(job.base + uint64_t{distance} * GPC_ALIGNMENT)
                 : list.slabs[at];
    GPCI_IS_GLOBAL(slab);
    distance = INT16_MAX * 0x10001;
    gpci_sl_cursor cursor = {nullptr, slab, at, 0, 0, 0, 0, nullptr};
    const unsigned group = GPCI_W(gpci_sl_group_of)(slab, &root, key);
    const gpci_index_node leaves = load_in_pairs<false>(&slab->groups[group]);
    GPCI_W(gpci_sl_go_to_leaf)(&cursor, GPCI_W(gpci_sl_leaf_in)(slab, group, &leaves, key));
    return cursor;
}

/* Every lane calls it. With SKIP_NOTED, a put whose key is noted as hot ends here. */
template <bool SKIP_NOTED = false>
__device__ __forceinline__ GPCI_W(started)
    GPCI_W(start)(const gpci_sl_job &job, uint64_t item, uint64_t count, bool quiet, bool descends)
{
    GPCI_W(started) mine;
    bool busy = item < count;
    mine.operation = gpci_sl_operation(&job.batch, busy ? item : count - 1);
    mine.key = GPCI_W(key_of)(&job.batch, mine.operation);
    if (SKIP_NOTED && busy && may_be_hot_put(job.batch, mine.operation) &&
        is_noted(job.batch, mine.key)) {
        GPCI_W(report)(&job.batch, mine.operation, false, false, 0, 0);
        busy = false;
    }
    if (descends) {
        mine.cursor = GPCI_W(gpci_sl_enter)(&job.list, quiet, mine.key);
        GPCI_W(gpci_sl_descend)(&job.list, quiet, mine.key, &mine.cursor);
    } else {
        mine.cursor = GPCI_W(enter_together)(job, mine.key);
    }
    mine.cursor.node = busy ? mine.cursor.node : nullptr;
    return mine;
}

/* The usual search ends in one line of memory, which eight lanes fetch together. Every lane calls
 * this. */
template <bool FETCH, bool CACHED>
__device__ __forceinline__ const GPCI_SL_NODE *GPCI_W(quiet_leaf)(const gpci_sl_cursor &cursor,
                                                                  bool swept)
{
    const auto *node = static_cast<const GPCI_SL_NODE *>(cursor.node);
    if constexpr (FETCH) {
        __shared__ staged<LINE_PARTS> lines[THREADS];
        return fetch<CACHED>(node, &lines[threadIdx.x], swept);
    } else {
        return node;
    }
}

QUIET_KERNEL(find, 7)
{
    const bool swept = pass.sweep.runs();
    const gpci_sl_job &job = pass.jobs[swept];
    GPCI_W(started) mine = GPCI_W(start)(job, gpci_thread_index(), count, true, !FETCH);
    const GPCI_SL_NODE *leaf = GPCI_W(quiet_leaf)<FETCH, false>(mine.cursor, swept);
    if (mine.cursor.node)
        GPCI_W(find)(&job, mine.operation, mine.key, &mine.cursor, leaf);
}

QUIET_KERNEL(query, 7)
{
    const bool swept = pass.sweep.runs();
    const gpci_sl_job &job = pass.jobs[swept];
    GPCI_W(started) mine = GPCI_W(start)(job, gpci_thread_index(), count, true, !FETCH);
    const GPCI_SL_NODE *leaf = GPCI_W(quiet_leaf)<FETCH, false>(mine.cursor, swept);
    if (mine.cursor.node)
        GPCI_W(query)(&job, mine.operation, mine.key, &mine.cursor, leaf);
}

QUIET_KERNEL(update, 8)
{
    const bool swept = pass.sweep.runs();
    const gpci_sl_job &job = pass.jobs[swept];
    GPCI_W(started) mine = GPCI_W(start)(job, gpci_thread_index(), count, true, !FETCH);
    const GPCI_SL_NODE *leaf = GPCI_W(quiet_leaf)<FETCH, true>(mine.cursor, swept);
    GPCI_WORD *value = nullptr;
    if (mine.cursor.node)
        value = GPCI_W(update)(&job, mine.operation, mine.key, &mine.cursor, leaf);
    if (job.batch.op == GPCI_SL_OP_ADD)
        add_as_a_block(job.batch.value_type, value, GPCI_W(value_of)(&job.batch, mine.operation));
    const bool defers = mine.cursor.node && !value;
    hand_in(job, defers ? GPCI_SL_DEFERRED : GPCI_SL_PRESENT,
            defers ? pass.sweep.operation_at(mine.operation) : 0);
}

/* Puts on a hot key keep its line busy in the second-level cache, so reads stop at the first. */
QUIET_KERNEL(settle, 8)
{
    const bool swept = pass.sweep.runs();
    const gpci_sl_job &job = pass.jobs[swept];
    GPCI_W(started) mine = GPCI_W(start)<true>(job, gpci_thread_index(), count, true, !FETCH);
    const GPCI_SL_NODE *leaf = GPCI_W(quiet_leaf)<FETCH, true>(mine.cursor, swept);
    gpci_sl_outcome outcome = GPCI_SL_ABSENT;
    if (mine.cursor.node)
        outcome = GPCI_W(settle)(&job, mine.operation, mine.key, &mine.cursor, leaf);
    if (outcome == GPCI_SL_PRESENT && may_be_hot_put(job.batch, mine.operation))
        note_if_hot(job.batch, mine.key);
    take_census(job, mine.cursor.segment, outcome);
    hand_in(job, outcome,
            outcome == GPCI_SL_DEFERRED ? pass.sweep.operation_at(mine.operation) : 0);
}

KERNEL(contend, 256 / GPCI_WIDTH)
{
    GPCI_W(started) mine = GPCI_W(start)(job, gpci_thread_index(), count, false, job.list.descends);
    const auto *leaf = static_cast<const char *>(mine.cursor.node);
    gpci_sl_outcome outcome = leaf ? GPCI_SL_DEFERRED : GPCI_SL_ABSENT;
    const bool crowded =
        !job.batch.may_copy &&
        gpci_popcount(__match_any_sync(
            GPCI_ALL_LANES, static_cast<uint32_t>(reinterpret_cast<uintptr_t>(leaf) /
                                                  sizeof(GPCI_SL_NODE)))) > CROWD_IN_A_WARP;
    if (leaf && !crowded) {
        /* The status word comes alone, by an acquire; let the rest be on its way meanwhile. */
        if (GPCI_WIDTH == 64 || job.batch.op != GPC_OP_ERASE)
            prefetch(leaf + 64);
        outcome = GPCI_W(contend)(&job, mine.operation, mine.key, &mine.cursor);
    } else if (leaf) {
        GPCI_W(report)(&job.batch, mine.operation, false, false, 0, 0);
    }
    take_census(job, mine.cursor.segment, outcome);
    hand_in(job, outcome, mine.operation);
}
