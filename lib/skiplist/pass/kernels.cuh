/* The kernels that run a batch. Included once for each width. */

/* One thread's operation, taken as far as a leaf. A thread that has none repeats the last. */
struct GPCI_W(started) {
    bool is_real;
    uint64_t operation;
    GPCI_WORD key;
    gpci_sl_cursor cursor;
};

/* Calls work(mine, line) for the items from `first` on, with whole warps. */
template <caching LEVELS = CACHED, caching ROOTS = STREAMED, caching GROUPS = STREAMED, class Work>
__device__ __forceinline__ void GPCI_W(run_pass)(const gpci_sl_map &map, const gpci_sl_batch &batch,
                                                 directory_top<GPCI_WORD> top, uint64_t first,
                                                 uint64_t count, bool in_place, Work work)
{
    const auto load = [&](uint64_t item) {
        const uint64_t operation =
            (in_place ? gpci_sl_listed : gpci_sl_operation)(&batch, gpci_min(item, count - 1));
        return GPCI_W(started){
            item < count,
            operation,
            static_cast<GPCI_WORD>(gpci_word_at(
                batch.arrays.keys, batch.format.narrow_keys ? 4 : sizeof(GPCI_WORD), operation)),
            {}};
    };
    uint64_t item = first + gpci_thread_index();
    GPCI_W(started) next = load(item);
    while (item - threadIdx.x % GPCI_WARP < count) {
        GPCI_W(started) mine = next;
        next = load(item += gridDim.x * blockDim.x);
        mine.key = GPCI_W(gpci_sl_code_of)(&batch.format, mine.key);
        mine.cursor = GPCI_W(enter_together)<LEVELS, ROOTS, GROUPS>(
            map, mine.key, in_place, top.level, top.child_of(mine.key));
        const size_t after_top = top.bytes() / sizeof(uint4);
        work(mine, reinterpret_cast<staged_line *>(pass_memory + after_top) + threadIdx.x);
    }
}

/* Reads of one line take turns at the second-level cache, so those that crowd must use the first.
 * Every block looks at the same operations, and so decides alike. */
__device__ __forceinline__ bool GPCI_W(do_reads_crowd)(const gpci_sl_map &map,
                                                       const gpci_sl_batch &batch,
                                                       directory_top<GPCI_WORD> top, uint64_t count)
{
    if (count < LEAST_SAMPLED)
        return true;
    const GPCI_WORD key = GPCI_W(key_of)(&batch, threadIdx.x * (count / blockDim.x));
    const gpci_sl_cursor cursor = GPCI_W(enter_together)<CACHED, CACHED, CACHED>(
        map, key, true, top.level, top.child_of(key));
    const uint32_t peers =
        __match_any_sync(GPCI_ALL_LANES, reinterpret_cast<uintptr_t>(cursor.node));
    return __syncthreads_count(gpci_popcount(peers) > 1) >= CROWD_IN_A_SAMPLE;
}

/* The usual search ends in one line of memory. Calls work(batch, mine, that line, note), where all
 * lanes may call note(outcomes, outcome). */
template <bool WRITES, class Work>
__device__ __forceinline__ void GPCI_W(run_in_place)(const gpci::Pass &pass, uint64_t count,
                                                     Work work)
{
    const gpci::Sweep &sweep = pass.sweep;
    const uint32_t swept = sweep.length();
    const auto top = directory_top<GPCI_WORD>::planted(pass.map.list.index);
    const auto run = [&](auto sweeps, auto crowds, uint64_t first, uint64_t end) {
        constexpr bool is_swept = decltype(sweeps)::value;
        constexpr bool is_crowded = decltype(crowds)::value;
        /* A sweep's neighbours share their nodes of the directory, and few roots are in work. */
        constexpr caching levels = is_swept ? PLAIN : CACHED;
        constexpr caching roots = is_swept || is_crowded ? CACHED : STREAMED;
        constexpr caching groups = is_crowded ? CACHED : STREAMED;
        constexpr caching leaves = WRITES ? CACHED : roots;
        const gpci_sl_map &map = pass.map;
        const gpci_sl_batch &batch = pass.batches[is_swept];
        GPCI_W(run_pass)<levels, roots, groups>(
            map, batch, top, first, end, true, [&](GPCI_W(started) & mine, staged_line * line) {
                const auto note = [&](outcomes &seen, gpci_sl_outcome outcome) {
                    const unsigned copy = gpci_thread_index() / GPCI_WARP % sweep.CENSUS_COPIES;
                    uint64_t *census = is_swept ? sweep.changes + copy * map.segments : map.census;
                    seen.note(map, batch, census + mine.cursor.segment, outcome,
                              is_swept && outcome == GPCI_SL_DEFERRED
                                  ? sweep.operation_at(mine.operation)
                                  : sweep.first + mine.operation);
                };
                work(batch, mine, fetch<leaves>(GPCI_W(gpci_sl_here)(&mine.cursor), line), note);
            });
    };
    if (swept)
        run(std::true_type{}, std::false_type{}, 0, swept);
    if constexpr (!WRITES)
        if (!swept && GPCI_W(do_reads_crowd)(pass.map, pass.batches[0], top, count))
            return run(std::false_type{}, std::true_type{}, 0, count);
    run(std::false_type{}, std::false_type{}, swept, count);
}

/* A value is stored a round late, so that nothing waits for it to come. */
PASS_KERNEL(find, SWEEPING)
{
    const gpci_sl_format &format = pass.batches[0].format;
    void *owed = nullptr;
    GPCI_WORD value = 0;
    GPCI_W(run_in_place)<false>(
        pass, count, [&](const gpci_sl_batch &batch, auto &mine, auto leaf, auto) {
            const gpc_skiplist_batch &arrays = batch.arrays;
            GPCI_W(gpci_sl_set_value)(&format, owed, 0, value);
            owed = nullptr;
            value = 0;
            if (!mine.is_real)
                return;
            if (arrays.result_values)
                owed = static_cast<char *>(arrays.result_values) +
                       mine.operation * (format.narrow_values ? 4 : sizeof value);
            const uint32_t match =
                GPCI_W(look_up)(&pass.map.list, &mine.cursor, leaf, mine.key, owed, &value);
            if (arrays.hits)
                arrays.hits[mine.operation] = match != 0;
        });
    GPCI_W(gpci_sl_set_value)(&format, owed, 0, value);
}

PASS_KERNEL(query, SWEEPING)
{
    GPCI_W(run_in_place)<false>(
        pass, count, [&](const gpci_sl_batch &batch, auto &mine, auto leaf, auto) {
            if (mine.is_real)
                GPCI_W(query)(&pass.map, &batch, mine.operation, mine.key, &mine.cursor, leaf);
        });
}

PASS_KERNEL(update, SWEEPING)
{
    __shared__ shared_sums sums;
    const gpc_key_type type = pass.batches[0].value_type;
    outcomes seen(pass_queues);
    sums.start(type);
    GPCI_W(run_in_place)<true>(
        pass, count, [&](const gpci_sl_batch &batch, auto &mine, auto leaf, auto note) {
            note(seen, mine.is_real ? GPCI_W(update_with)(pass.map, batch, sums, mine.operation,
                                                          mine.key, &mine.cursor, leaf)
                                    : GPCI_SL_PRESENT);
        });
    seen.hand_in(pass.map, pass.batches[0]);
    sums.finish(type);
}

/* Puts on a hot key keep its line busy in the second-level cache, so reads stop at the first. */
PASS_KERNEL(apply_in_place, SWEEPING)
{
    outcomes seen(pass_queues);
    GPCI_W(run_in_place)<true>(
        pass, count, [&](const gpci_sl_batch &batch, auto &mine, auto leaf, auto note) {
            const bool may_be_hot = may_be_hot_put(batch, mine.operation);
            gpci_sl_outcome outcome = GPCI_SL_ABSENT;
            if (mine.is_real && may_be_hot && is_noted(batch, mine.key))
                GPCI_W(report)(&batch, mine.operation, false, false, 0, 0);
            else if (mine.is_real)
                outcome = GPCI_W(apply_in_place)(&pass.map, &batch, mine.operation, mine.key,
                                                 &mine.cursor, leaf);
            if (outcome == GPCI_SL_PRESENT && may_be_hot)
                note_if_hot(batch, mine.key);
            note(seen, outcome);
        });
    seen.hand_in(pass.map, pass.batches[0]);
}

PASS_KERNEL(fill, FETCHING)
{
    const gpci_sl_map &map = pass.map;
    const gpci_sl_batch &batch = pass.batches[0];
    const auto top = directory_top<GPCI_WORD>::planted(map.list.index);
    outcomes seen(pass_queues);
    GPCI_W(run_pass)(
        map, batch, top, 0, count, true, [&](GPCI_W(started) & mine, staged_line * line) {
            const GPCI_SL_NODE *leaf = fetch<CACHED>(GPCI_W(gpci_sl_here)(&mine.cursor), line);
            const uint32_t lanes = __ballot_sync(GPCI_ALL_LANES, mine.is_real);
            gpci_sl_outcome outcome = GPCI_SL_ABSENT;
            if (mine.is_real)
                outcome = GPCI_W(fill_unless_crowded)(map, batch, lanes, mine.operation, mine.key,
                                                      &mine.cursor, leaf);
            seen.note(map, batch, map.census + mine.cursor.segment, outcome, mine.operation);
        });
    seen.hand_in(map, batch);
}

/* The protocol needs more registers than two blocks would have. */
PASS_KERNEL(apply_lockfree, CONCURRENT)
{
    const gpci_sl_map &map = pass.map;
    const gpci_sl_batch &batch = pass.batches[0];
    const auto top = directory_top<GPCI_WORD>::planted(map.list.index);
    outcomes seen(pass_queues);
    GPCI_W(run_pass)(map, batch, top, 0, count, false, [&](GPCI_W(started) & mine, staged_line *) {
        gpci_sl_outcome outcome = GPCI_SL_ABSENT;
        if (mine.is_real) {
            /* The status word comes alone, by an acquire; let the rest be on its way meanwhile. */
            if (GPCI_WIDTH == 64 || batch.op != GPC_OP_ERASE)
                prefetch(static_cast<const char *>(mine.cursor.node) + 64);
            outcome = GPCI_W(apply_lockfree)(&map, &batch, mine.operation, mine.key, &mine.cursor);
        }
        seen.note(map, batch, map.census + mine.cursor.segment, outcome, mine.operation);
    });
    seen.hand_in(map, batch);
}
