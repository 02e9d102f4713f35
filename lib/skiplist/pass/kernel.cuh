/* The kernel of a pass. Included once for each width. */

/* Reads of one line take turns at the second-level cache, so those that crowd must use the first.
 * Every block looks at the same operations, and so decides alike. */
__device__ __forceinline__ bool GPCI_W(do_reads_crowd)(const Pass &pass,
                                                       directory_top<GPCI_WORD> top, uint64_t count)
{
    if (count < LEAST_SAMPLED)
        return true;
    const GPCI_WORD key = GPCI_W(key_of)(&pass.given, threadIdx.x * (count / blockDim.x));
    const gpci_sl_cursor cursor = GPCI_W(enter_together)<CROWDED>(pass.map, top, key, true);
    const uint32_t peers =
        __match_any_sync(GPCI_ALL_LANES, reinterpret_cast<uintptr_t>(cursor.node));
    return __syncthreads_count(gpci_popcount(peers) > 1) >= CROWD_IN_A_SAMPLE;
}

template <gpci_sl_pass KIND>
KERNEL(PASS_THREADS<GPCI_WORD>, pass_blocks(KIND))
GPCI_W(pass_kernel)(const __grid_constant__ Pass pass, uint64_t count)
{
    __shared__ outcomes::queues queues;
    __shared__ hot_keys hot;
    const gpci_sl_map &map = pass.map;
    const Ordering &ordering = pass.ordering;
    gpci_await_earlier();
    count = KIND == GPCI_SL_FILL_SLOT ? gpci_sl_items_of(&pass.given, count) : count;
    if (count == 0)
        return;
    const uint32_t ordered = may_be_ordered(KIND) ? ordering.length() : 0;
    const uint64_t thread = gpci_thread_index();
    const auto top = directory_top<GPCI_WORD>::planted(map.list.index);
    const GPCI_W(searcher) searcher = {
        map, top, reinterpret_cast<staged_line *>(pass_memory) + threadIdx.x, queues, hot};
    const auto itself = [](uint64_t operation) { return operation; };
    if constexpr (may_be_ordered(KIND))
        if (ordered)
            searcher.run<KIND, ORDERED>(
                pass.ordered, thread, ordered,
                ordering.changes + thread / GPCI_WARP % Ordering::COUNT_COPIES * map.segments,
                [&](uint64_t position) { return ordering.operation_at(position); });
    if constexpr (KIND <= GPCI_SL_QUERY)
        if (!ordered && GPCI_W(do_reads_crowd)(pass, top, count))
            return searcher.run<KIND, CROWDED>(pass.given, thread, count, nullptr, itself);
    searcher.run<KIND, SPREAD>(pass.given, ordered + thread, count, map.counts, itself);
}

static gpc_status GPCI_W(launch_pass)(gpci_handle *handle, Pass pass, uint64_t count,
                                      gpci_sl_pass kind)
{
    static constexpr void (*kernels[])(Pass, uint64_t) = {
        GPCI_W(pass_kernel) < GPCI_SL_FIND >,      GPCI_W(pass_kernel) < GPCI_SL_QUERY >,
        GPCI_W(pass_kernel) < GPCI_SL_UPDATE >,    GPCI_W(pass_kernel) < GPCI_SL_APPLY_IN_PLACE >,
        GPCI_W(pass_kernel) < GPCI_SL_FILL_SLOT >, GPCI_W(pass_kernel) < GPCI_SL_APPLY_LOCKFREE > };
    if (kind == GPCI_SL_SHORT_SCAN)
        return gpci_launch(handle, GPCI_W(scan_kernel),
                           gpci_divide_up(count, THREADS / LEAF_LANES * scan_turns(count)), THREADS,
                           0, pass.map, pass.given, count);
    /* Older cards have less shared memory. */
    const unsigned threads = PASS_THREADS<GPCI_WORD> / (handle->device->architecture < 80 ? 2 : 1);
    const size_t bytes = kind == GPCI_SL_APPLY_LOCKFREE ? 0 : threads * sizeof(staged_line);
    const uint64_t blocks = gpci_min(gpci_divide_up(count, threads),
                                     pass_blocks(kind) * handle->device->multiprocessors);
    const auto run = [&] {
        return gpci_launch_early(handle, kernels[kind], blocks, threads, bytes, pass, count);
    };
    return may_be_ordered(kind) && plan_ordering(handle, pass, count)
               ? run_ordered(handle, pass, run)
               : run();
}
