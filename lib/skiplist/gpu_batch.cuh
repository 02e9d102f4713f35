/* The kernels that run a batch. Included once for each width. */

/* One thread's operation, taken as far as a leaf. A thread past the batch's end has leaf 0. */
struct GPCI_W(started) {
    uint64_t operation = 0;
    GPCI_WORD key = 0;
    gpci_sl_cursor cursor = {};
};

/* With SKIP_NOTED, a put whose key is noted as hot ends here, and has leaf 0 too. */
template <bool SKIP_NOTED = false>
__device__ __forceinline__ GPCI_W(started)
    GPCI_W(start)(const gpci_sl_job &job, uint64_t count, bool quiet)
{
    GPCI_W(started) mine;
    if (gpci_thread_index() >= count)
        return mine;
    mine.operation = gpci_sl_operation(&job.batch, gpci_thread_index());
    mine.key = GPCI_W(key_of)(&job.batch, mine.operation);
    if (SKIP_NOTED && may_be_hot_put(job.batch, mine.operation) && is_noted(job.batch, mine.key)) {
        GPCI_W(report)(&job.batch, mine.operation, false, false, 0, 0);
        return mine;
    }
    mine.cursor = gpci_sl_enter(&job.list, mine.key);
    GPCI_W(gpci_sl_descend)(&job.list, quiet, mine.key, &mine.cursor);
    return mine;
}

/* The usual search is one entry and one line of memory, which eight lanes fetch together. Every
 * lane calls this. */
template <bool FETCH, bool CACHED>
__device__ __forceinline__ const GPCI_SL_NODE *GPCI_W(quiet_leaf)(const gpci_sl_list &list,
                                                                  uint32_t at)
{
    if constexpr (FETCH) {
        __shared__ staged<LINE_PARTS> lines[THREADS];
        return fetch<CACHED>(GPCI_W(gpci_sl_node_at)(&list, 0), at, &lines[threadIdx.x]);
    } else {
        return GPCI_W(gpci_sl_node_at)(&list, at);
    }
}

template <bool FETCH> KERNEL(find, 8)
{
    GPCI_W(started) mine = GPCI_W(start)(job, count, true);
    const GPCI_SL_NODE *leaf = GPCI_W(quiet_leaf)<FETCH, false>(job.list, mine.cursor.at);
    if (mine.cursor.at)
        GPCI_W(find)(&job, mine.operation, mine.key, &mine.cursor, leaf);
}

/* Puts on a hot key keep its line busy in the second-level cache, so reads stop at the first. */
template <bool FETCH> KERNEL(settle, 8)
{
    GPCI_W(started) mine = GPCI_W(start)<true>(job, count, true);
    const GPCI_SL_NODE *leaf = GPCI_W(quiet_leaf)<FETCH, true>(job.list, mine.cursor.at);
    gpci_sl_outcome outcome = GPCI_SL_ABSENT;
    if (mine.cursor.at)
        outcome = GPCI_W(settle)(&job, mine.operation, mine.key, &mine.cursor, leaf);
    if (outcome == GPCI_SL_PRESENT && may_be_hot_put(job.batch, mine.operation))
        note_if_hot(job.batch, mine.key);
    hand_in(job, outcome, mine.operation);
}

KERNEL(contend, 256 / GPCI_WIDTH)
{
    GPCI_W(started) mine = GPCI_W(start)(job, count, false);
    gpci_sl_outcome outcome = mine.cursor.at ? GPCI_SL_DEFERRED : GPCI_SL_ABSENT;
    const bool crowded =
        job.batch.patience &&
        gpci_popcount(__match_any_sync(GPCI_ALL_LANES, mine.cursor.at)) > CROWD_IN_A_WARP;
    if (mine.cursor.at && !crowded) {
        /* The status word comes alone, by an acquire; let the rest be on its way meanwhile. */
        const GPCI_SL_NODE *leaf = GPCI_W(gpci_sl_node_at)(&job.list, mine.cursor.at);
        if (GPCI_WIDTH == 64 || job.batch.op != GPC_OP_ERASE)
            prefetch(reinterpret_cast<const char *>(leaf) + 64);
        outcome = GPCI_W(contend)(&job, mine.operation, mine.key, &mine.cursor);
    } else if (mine.cursor.at) {
        GPCI_W(report)(&job.batch, mine.operation, false, false, 0, 0);
    }
    hand_in(job, outcome, mine.operation);
}

/* Packed leaves lie in order, so those that follow a scan's first in memory are likely its next. */
__device__ __forceinline__ void GPCI_W(prefetch_scan)(const gpci_sl_list &list, uint32_t at,
                                                      uint64_t limit)
{
    constexpr unsigned PIECES = sizeof(GPCI_SL_NODE) / 64;
    const unsigned piece = PIECES + threadIdx.x % SCAN_LANES;
    if (piece / PIECES * GPCI_SL_FILL < limit && at + piece / PIECES < list.capacity)
        prefetch(reinterpret_cast<const char *>(GPCI_W(gpci_sl_node_at)(&list, at)) + 64 * piece);
}

/* Each half of the warp runs one scan, a lane for each slot, so that reads and writes are whole
 * lines. The halves keep in step. Returns how much of `room` is left. */
__device__ __forceinline__ uint64_t GPCI_W(scan_together)(const gpci_sl_job &job, uint32_t at,
                                                          GPCI_WORD from, uint64_t first,
                                                          uint64_t room)
{
    const unsigned slot = threadIdx.x % SCAN_LANES;
    auto *keys = static_cast<GPCI_WORD *>(job.batch.arrays.scan_keys);
    auto *values = static_cast<GPCI_WORD *>(job.batch.arrays.scan_values);
    /* A half that has finished reads node 0, which is empty and its own successor. */
    for (at = room ? at : 0; __any_sync(GPCI_ALL_LANES, at != 0);) {
        const GPCI_SL_NODE *node = GPCI_W(gpci_sl_node_at)(&job.list, at);
        const uint32_t status = node->status;
        const GPCI_WORD key = node->keys[slot % GPCI_SL_SLOTS];
        const GPCI_WORD value = node->values[slot % GPCI_SL_SLOTS];
        const auto next = static_cast<uint32_t>(node->next);
        const uint32_t forward = gpci_sl_forward(status);
        const bool wanted = !forward && (gpci_sl_live(status) >> slot & 1) && key >= from;
        const uint32_t slots =
            __ballot_sync(GPCI_ALL_LANES, wanted) >> (threadIdx.x & SCAN_LANES) & GPCI_SL_ALL_SLOTS;
        unsigned rank = gpci_popcount(slots & ((1U << slot) - 1));
        if (!__all_sync(GPCI_ALL_LANES, gpci_sl_are_in_order(status, slots))) {
            rank = 0;
#pragma unroll
            for (int other = 0; other < GPCI_SL_SLOTS; other++)
                rank +=
                    (__shfl_sync(GPCI_ALL_LANES, key, other, SCAN_LANES) < key) & slots >> other;
        }
        const auto taken = static_cast<unsigned>(gpci_min(gpci_popcount(slots), room));
        if (wanted && rank < taken && keys)
            keys[first + rank] = GPCI_W(gpci_decode)(job.batch.coding, key);
        if (wanted && rank < taken && values)
            values[first + rank] = value;
        first += taken;
        room -= taken;
        at = forward ? forward : next;
        at = room ? at : 0;
    }
    return room;
}

/* Each lane finds the first leaf of its own scan; then each half of the warp takes them in turn. */
KERNEL(scan, GPCI_WIDTH == 32 ? 12 : 8)
{
    GPCI_W(started) mine = GPCI_W(start)(job, count, true);
    uint64_t first = 0;
    uint64_t room = mine.cursor.at ? gpci_sl_scan_room(&job.batch, mine.operation, &first) : 0;
    if (room) {
        GPCI_SL_FRONT front;
        GPCI_W(gpci_sl_locate)(&job.list, true, mine.key, 0, &mine.cursor, &front);
    }
    for (int turn = 0; turn < SCAN_LANES; turn++) {
        const uint32_t at = __shfl_sync(GPCI_ALL_LANES, mine.cursor.at, turn, SCAN_LANES);
        const uint64_t limit = __shfl_sync(GPCI_ALL_LANES, room, turn, SCAN_LANES);
        GPCI_W(prefetch_scan)(job.list, at, limit);
        const uint64_t left =
            GPCI_W(scan_together)(job, at, __shfl_sync(GPCI_ALL_LANES, mine.key, turn, SCAN_LANES),
                                  __shfl_sync(GPCI_ALL_LANES, first, turn, SCAN_LANES), limit);
        room -= static_cast<int>(threadIdx.x % SCAN_LANES) == turn ? left : 0;
    }
    if (mine.cursor.at)
        gpci_sl_report_scan(&job.batch, mine.operation, room);
}
