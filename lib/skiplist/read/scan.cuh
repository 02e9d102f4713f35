/* The kernel of short scans. Included once for each width. */

/* Packed leaves lie in order, so those that follow a scan's first in its slab are likely its next.
 */
__device__ __forceinline__ void GPCI_W(prefetch_scan)(const GPCI_SL_NODE *node, gpci_sl_slab *slab,
                                                      uint64_t limit)
{
    constexpr unsigned PARTS = sizeof(GPCI_SL_NODE) / 64;
    const unsigned part = PARTS + threadIdx.x % LEAF_LANES;
    const uintptr_t offset = reinterpret_cast<uintptr_t>(node) - reinterpret_cast<uintptr_t>(slab);
    if (part / PARTS * GPCI_SL_FILL < limit && offset < GPCI_SL_SLAB_NODES * sizeof *node)
        prefetch(reinterpret_cast<const char *>(node) + 64 * part);
}

/* Each half of the warp runs one scan, a lane for each slot, so that reads and writes are whole
 * lines. The halves keep in step. Returns how much of `room` is left. */
__device__ __forceinline__ uint64_t GPCI_W(scan_together)(
    const gpci_sl_map &map, const gpci_sl_batch &batch, const GPCI_SL_NODE *node,
    gpci_sl_slab *slab, uint32_t segment, GPCI_WORD from, uint64_t first, uint64_t room)
{
    const unsigned slot = threadIdx.x % LEAF_LANES;
    const gpci_sl_format *format = &batch.format;
    for (bool busy = room > 0; __any_sync(GPCI_ALL_LANES, busy);) {
        GPCI_IS_GLOBAL(node);
        const uint32_t status = node->status;
        const GPCI_WORD key = node->keys[slot % GPCI_SL_SLOTS];
        const GPCI_WORD value = node->values[slot % GPCI_SL_SLOTS];
        const auto hint = static_cast<uint32_t>(node->next);
        const uint32_t forward = gpci_sl_forward(status);
        const bool wanted = busy && !forward && (gpci_sl_live(status) >> slot & 1) && key >= from;
        const uint32_t slots =
            __ballot_sync(GPCI_ALL_LANES, wanted) >> (threadIdx.x & LEAF_LANES) & GPCI_SL_ALL_SLOTS;
        unsigned rank = 0;
        if (__all_sync(GPCI_ALL_LANES, gpci_sl_are_in_order(status, slots)))
            rank = gpci_popcount(slots & ((1U << slot) - 1));
        else
#pragma unroll
            for (int other = 0; other < GPCI_SL_SLOTS; other++)
                rank +=
                    (__shfl_sync(GPCI_ALL_LANES, key, other, LEAF_LANES) < key) & slots >> other;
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
KERNEL(THREADS, GPCI_WIDTH == 32 ? 10 : 8)
GPCI_W(scan_kernel)(const __grid_constant__ gpci_sl_map map,
                    const __grid_constant__ gpci_sl_batch batch, uint64_t count)
{
    const unsigned turns = scan_turns(count);
    const unsigned lane = threadIdx.x % LEAF_LANES;
    const uint64_t item = lane < turns ? gpci_thread_index() / LEAF_LANES * turns + lane : count;
    const uint64_t operation = gpci_min(item, count - 1);
    const GPCI_WORD key = GPCI_W(key_of)(&batch, operation);
    gpci_sl_cursor cursor = GPCI_W(enter_together)<SPREAD>(map, {map.list.index.levels}, key, true);
    uint64_t first = 0;
    uint64_t room = item < count ? gpci_sl_short_scan_room(&batch, operation, &first) : 0;
    if (room) {
        GPCI_SL_FRONT front;
        GPCI_W(gpci_sl_locate)(&map.list, true, key, 0, &cursor, &front);
    } else {
        cursor.node = GPCI_W(gpci_sl_packed_node)(cursor.slab, GPCI_SL_FIRST_LEAF);
    }
    for (int turn = 0; turn < static_cast<int>(turns); turn++) {
        const auto *node =
            shuffle(static_cast<const GPCI_SL_NODE *>(cursor.node), turn, LEAF_LANES);
        gpci_sl_slab *slab = shuffle(cursor.slab, turn, LEAF_LANES);
        const uint64_t limit = __shfl_sync(GPCI_ALL_LANES, room, turn, LEAF_LANES);
        GPCI_W(prefetch_scan)(node, slab, limit);
        const uint64_t left = GPCI_W(scan_together)(
            map, batch, node, slab, __shfl_sync(GPCI_ALL_LANES, cursor.segment, turn, LEAF_LANES),
            __shfl_sync(GPCI_ALL_LANES, key, turn, LEAF_LANES),
            __shfl_sync(GPCI_ALL_LANES, first, turn, LEAF_LANES), limit);
        room -= static_cast<int>(lane) == turn ? left : 0;
    }
    if (item < count)
        gpci_sl_report_scan(&batch, operation, room);
}
