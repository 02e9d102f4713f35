/* The kernels that read pairs in order. Included once for each width. */

/* Packed leaves lie in order, so those that follow a scan's first in its slab are likely its next.
 */
__device__ __forceinline__ void GPCI_W(prefetch_scan)(const GPCI_SL_NODE *node, gpci_sl_slab *slab,
                                                      uint64_t limit)
{
    constexpr unsigned PIECES = sizeof(GPCI_SL_NODE) / 64;
    const unsigned piece = PIECES + threadIdx.x % SCAN_LANES;
    const uintptr_t offset = reinterpret_cast<uintptr_t>(node) - reinterpret_cast<uintptr_t>(slab);
    if (piece / PIECES * GPCI_SL_FILL < limit && offset < GPCI_SL_FIRST_PARENT * sizeof *node)
        prefetch(reinterpret_cast<const char *>(node) + 64 * piece);
}

/* Each half of the warp runs one scan, a lane for each slot, so that reads and writes are whole
 * lines. The halves keep in step. Returns how much of `room` is left. */
__device__ __forceinline__ uint64_t GPCI_W(scan_together)(
    const gpci_sl_map &map, const gpci_sl_batch &batch, const GPCI_SL_NODE *node,
    gpci_sl_slab *slab, uint32_t segment, GPCI_WORD from, uint64_t first, uint64_t room)
{
    const unsigned slot = threadIdx.x % SCAN_LANES;
    const gpci_sl_format *format = &batch.format;
    for (bool busy = room > 0; __any_sync(GPCI_ALL_LANES, busy);) {
        GPCI_IS_GLOBAL(node);
        const uint32_t status = node->status;
        const GPCI_WORD key = node->keys[slot % GPCI_SL_SLOTS];
        const GPCI_WORD value = node->values[slot % GPCI_SL_SLOTS];
        const auto hint = static_cast<uint32_t>(node->next);
        const uint32_t forward = gpci_sl_forward(status);
        const bool wanted = busy && !forward && (gpci_sl_live(status) >> slot & 1) && key >= from;
        const uint32_t slots = GPCI_W(slots_where)(wanted);
        const unsigned rank = GPCI_W(rank_in_leaf)(status, slots, key);
        const auto taken = static_cast<unsigned>(gpci_min(gpci_popcount(slots), room));
        if (wanted && rank < taken) {
            GPCI_W(gpci_sl_set_key)(format, batch.arrays.scan_keys, first + rank,
                                    GPCI_W(gpci_sl_key_of)(format, key));
            GPCI_W(gpci_sl_set_value)(format, batch.arrays.scan_values, first + rank, value);
        }
        first += taken;
        room -= taken;
        const uint32_t next = forward ? forward : hint;
        busy = busy && room > 0 && (next || ++segment < map.segments);
        if (busy && !next)
            busy = (slab = map.list.slabs[segment]) != nullptr;
        if (busy)
            node = GPCI_W(gpci_sl_node_at)(&map.list, slab, next ? next : GPCI_SL_FIRST_LEAF);
    }
    return room;
}

/* Lanes find the first leaves of their own scans; then each half of the warp takes them in turn. */
KERNEL(scan, batch, GPCI_WIDTH == 32 ? 10 : 8)
{
    const unsigned turns = scan_turns(count);
    const unsigned lane = threadIdx.x % SCAN_LANES;
    const uint64_t item = lane < turns ? gpci_thread_index() / SCAN_LANES * turns + lane : count;
    GPCI_W(started) mine = {};
    mine.operation = gpci_sl_operation(&batch, gpci_min(item, count - 1));
    mine.key = GPCI_W(key_of)(&batch, mine.operation);
    mine.cursor = GPCI_W(enter_together)<CACHED, STREAMED, STREAMED>(map, mine.key, true,
                                                                     map.list.index.levels, 0);
    uint64_t first = 0;
    uint64_t room = item < count ? gpci_sl_short_scan_room(&batch, mine.operation, &first) : 0;
    if (room) {
        GPCI_SL_FRONT front;
        GPCI_W(gpci_sl_locate)(&map.list, true, mine.key, 0, &mine.cursor, &front);
    } else {
        mine.cursor.node = GPCI_W(gpci_sl_packed_node)(mine.cursor.slab, GPCI_SL_FIRST_LEAF);
    }
    for (int turn = 0; turn < static_cast<int>(turns); turn++) {
        const auto *node =
            shuffle(static_cast<const GPCI_SL_NODE *>(mine.cursor.node), turn, SCAN_LANES);
        gpci_sl_slab *slab = shuffle(mine.cursor.slab, turn, SCAN_LANES);
        const uint64_t limit = __shfl_sync(GPCI_ALL_LANES, room, turn, SCAN_LANES);
        GPCI_W(prefetch_scan)(node, slab, limit);
        const uint64_t left = GPCI_W(scan_together)(
            map, batch, node, slab,
            __shfl_sync(GPCI_ALL_LANES, mine.cursor.segment, turn, SCAN_LANES),
            __shfl_sync(GPCI_ALL_LANES, mine.key, turn, SCAN_LANES),
            __shfl_sync(GPCI_ALL_LANES, first, turn, SCAN_LANES), limit);
        room -= static_cast<int>(lane) == turn ? left : 0;
    }
    if (item < count)
        gpci_sl_report_scan(&batch, mine.operation, room);
}

/* A block runs one share of a scan, with a thread for each packed leaf. */
__device__ __forceinline__ void
GPCI_W(run_share)(const gpci_sl_map &map, const gpci_sl_batch &batch, gpci_sl_share_of_scan share)
{
    __shared__ gpci::BlockSum<uint32_t, WARPS> sum;
    const unsigned leaf = threadIdx.x;
    for (GPCI_W(scan_part) part = GPCI_W(start_part)(&map, &batch, share, leaf == 0);;
         part.segment += share.parts) {
        gpci_sl_outlet to = GPCI_W(outlet_of)(&map, &part);
        if (to.first >= to.end)
            return;
        gpci_sl_slab *slab = map.list.slabs[part.segment];
        const uint32_t mine =
            leaf < GPCI_SL_LEAVES ? GPCI_W(count_under)(&map.list, slab, leaf, part.from) : 0;
        uint32_t total = 0;
        to.first += sum.before(mine, total);
        if (mine > 0 && to.first < to.end)
            GPCI_W(pairs_under)(&map.list, slab, leaf, part.from, &batch, to);
        __syncthreads();
    }
}

/* Most items may turn out to have no work, so each thread looks at one. */
KERNEL(long_scan, batch, 4)
{
    __shared__ gpci_sl_share_of_scan shares[THREADS];
    for (uint64_t first = blockIdx.x; first < count; first += uint64_t{THREADS} * gridDim.x) {
        const uint64_t item = first + uint64_t{threadIdx.x} * gridDim.x;
        const gpci_sl_share_of_scan mine =
            item < count ? gpci_sl_scan_share(&map, &batch, item) : gpci_sl_share_of_scan{};
        shares[threadIdx.x] = mine;
        for (int left = __syncthreads_count(mine.parts > 0), turn = 0; left > 0; turn++)
            if (shares[turn].parts > 0) {
                GPCI_W(run_share)(map, batch, shares[turn]);
                left--;
            }
        __syncthreads();
    }
}

KERNEL(rank_leaves, slabs, 8)
{
    __shared__ gpci::BlockSum<uint32_t, WARPS> sum;
    const unsigned leaf = threadIdx.x;
    for (uint64_t segment = blockIdx.x; segment < count; segment += gridDim.x) {
        gpci_sl_slab *slab = slabs.addresses[segment];
        if (!slab)
            break;
        uint32_t total = 0;
        const uint32_t rank = sum.before(
            leaf < GPCI_SL_LEAVES ? GPCI_W(count_under)(&map.list, slab, leaf, 0) : 0, total);
        if (leaf < GPCI_SL_LEAVES)
            slab->ranks[leaf] = rank;
        __syncthreads();
    }
}

LAUNCHER(scan, batch, gpci_divide_up(count, THREADS / SCAN_LANES * scan_turns(count)), THREADS)
LAUNCHER(long_scan, batch, gpci_sl_blocks(handle, count, 128), THREADS)
LAUNCHER(rank_leaves, slabs, gpci_sl_blocks(handle, count), THREADS)
