/* The kernels that run a batch. Included once for each width. */

/* One thread's operation, taken as far as a leaf. A thread past the batch's end has leaf 0. */
struct GPCI_W(started) {
    uint64_t operation = 0;
    GPCI_WORD key = 0;
    gpci_sl_cursor cursor = {};
};

__device__ __forceinline__ GPCI_W(started)
    GPCI_W(start)(const gpci_sl_job &job, uint64_t count, bool quiet)
{
    GPCI_W(started) mine;
    if (gpci_thread_index() < count) {
        mine.operation = gpci_sl_operation(&job.batch, gpci_thread_index());
        mine.key = GPCI_W(key_of)(&job.batch, mine.operation);
        mine.cursor = gpci_sl_enter(&job.list, mine.key);
        GPCI_W(gpci_sl_descend)(&job.list, quiet, mine.key, &mine.cursor);
    }
    return mine;
}

/* The usual search is one entry and one line of memory, which eight lanes fetch together. */
template <auto FINISH>
__device__ __forceinline__ gpci_sl_outcome GPCI_W(run_quiet)(const gpci_sl_job &job, uint64_t count,
                                                             uint64_t *operation)
{
    __shared__ staged<LINE_PARTS> lines[THREADS];
    GPCI_W(started) mine = GPCI_W(start)(job, count, true);
    const GPCI_SL_NODE *leaf =
        fetch(GPCI_W(gpci_sl_node_at)(&job.list, 0), mine.cursor.at, &lines[threadIdx.x]);
    *operation = mine.operation;
    return mine.cursor.at ? FINISH(&job, mine.operation, mine.key, &mine.cursor, leaf)
                          : GPCI_SL_ABSENT;
}

KERNEL(find, 8)
{
    uint64_t operation = 0;
    GPCI_W(run_quiet)<GPCI_W(find)>(job, count, &operation);
}

KERNEL(settle, 8)
{
    uint64_t operation = 0;
    const gpci_sl_outcome outcome = GPCI_W(run_quiet)<GPCI_W(settle)>(job, count, &operation);
    hand_in(job, outcome, operation);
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

/* One scan by the 16 lanes of `group`, a slot each, so that reads and writes are whole lines. */
__device__ __forceinline__ uint64_t GPCI_W(scan_together)(const gpci_sl_job &job, uint32_t group,
                                                          uint32_t at, GPCI_WORD from,
                                                          uint64_t first, uint64_t limit)
{
    constexpr unsigned LANES = GPCI_WARP / 2;
    const unsigned slot = threadIdx.x % LANES;
    auto *keys = static_cast<GPCI_WORD *>(job.batch.arrays.scan_keys);
    auto *values = static_cast<GPCI_WORD *>(job.batch.arrays.scan_values);
    /* Packed leaves lie in order, so those that follow in memory are likely the next. */
    constexpr unsigned HALVES = sizeof(GPCI_SL_NODE) / 64;
    if (slot / HALVES * GPCI_SL_FILL < limit && at + 1 + slot / HALVES < job.list.capacity)
        prefetch(reinterpret_cast<const char *>(GPCI_W(gpci_sl_node_at)(&job.list, at + 1)) +
                 64 * slot);
    uint64_t count = 0;
    while (at && count < limit) {
        const GPCI_SL_NODE *node = GPCI_W(gpci_sl_node_at)(&job.list, at);
        const uint64_t status = node->status;
        const GPCI_WORD key = node->keys[slot % GPCI_SL_SLOTS];
        const GPCI_WORD value = node->values[slot % GPCI_SL_SLOTS];
        at = static_cast<uint32_t>(node->next);
        if (gpci_sl_forward(status)) {
            at = gpci_sl_forward(status);
            continue;
        }
        const bool wanted = (gpci_sl_live(status) >> slot & 1) && key >= from;
        const uint32_t slots =
            __ballot_sync(group, wanted) >> gpci_lowest_bit(group) & GPCI_SL_ALL_SLOTS;
        unsigned rank = gpci_popcount(slots & ((1U << slot) - 1));
        if (!gpci_sl_are_in_order(status, slots)) {
            rank = 0;
#pragma unroll
            for (int other = 0; other < GPCI_SL_SLOTS; other++)
                rank += (__shfl_sync(group, key, other, LANES) < key) & slots >> other;
        }
        if (wanted && count + rank < limit && keys)
            keys[first + count + rank] = GPCI_W(gpci_decode)(job.batch.coding, key);
        if (wanted && count + rank < limit && values)
            values[first + count + rank] = value;
        count += gpci_popcount(slots);
    }
    return gpci_min(count, limit);
}

/* Each lane finds the first leaf of its own scan; then each half of the warp takes them in turn. */
KERNEL(scan, 8)
{
    GPCI_W(started) mine = GPCI_W(start)(job, count, true);
    uint64_t first = 0;
    uint64_t found = 0;
    const uint64_t limit =
        mine.cursor.at ? gpci_sl_scan_room(&job.batch, mine.operation, &first) : 0;
    if (limit) {
        GPCI_SL_FRONT front;
        GPCI_W(gpci_sl_locate)(&job.list, true, mine.key, 0, &mine.cursor, &front);
    }
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const uint32_t group = 0xffffU << (lane & 16);
    for (uint32_t left = __ballot_sync(GPCI_ALL_LANES, limit > 0) & group; left; left &= left - 1) {
        const int leader = static_cast<int>(gpci_lowest_bit(left));
        const uint64_t result = GPCI_W(scan_together)(
            job, group, __shfl_sync(group, mine.cursor.at, leader),
            __shfl_sync(group, mine.key, leader), __shfl_sync(group, first, leader),
            __shfl_sync(group, limit, leader));
        found = static_cast<int>(lane) == leader ? result : found;
    }
    if (mine.cursor.at)
        gpci_sl_report_scan(&job.batch, mine.operation, found);
}
