/* The kernels of a rebuild. Included once for each width. A thread handles a node, but in shared
 * memory, so that device memory sees only whole lines. */

GPCI_SL_PLAIN_STEPS(PLAIN_KERNEL)

constexpr unsigned GPCI_W(NODE_PARTS) = sizeof(GPCI_SL_NODE) / sizeof(uint4);

KERNEL(export_leaf, 256 / GPCI_WIDTH)
{
    __shared__ staged<GPCI_W(NODE_PARTS)> nodes[THREADS];
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const uint64_t item = gpci_thread_index();
    const uint64_t rank = job.order.ranks[gpci_min(item, count)];
    const uint64_t end = job.order.ranks[gpci_min(item + 1, count)];
    const auto at = static_cast<uint32_t>(end > rank ? gpci_sl_ordered_node(&job.order, item) : 0);
    const GPCI_SL_NODE *fetched =
        fetch(GPCI_W(gpci_sl_node_at)(&job.list, 0), at, &nodes[threadIdx.x]);

    /* The warp's pairs take the place of its nodes, so each lane first takes its node out. */
    GPCI_SL_NODE node;
    if (at)
        node = *fetched;
    __syncwarp();
    auto *keys = reinterpret_cast<GPCI_WORD *>(&nodes[threadIdx.x - lane]);
    GPCI_WORD *values = keys + GPCI_WARP * GPCI_SL_SLOTS;
    const uint64_t first = __shfl_sync(GPCI_ALL_LANES, rank, 0);
    const auto total =
        static_cast<unsigned>(__shfl_sync(GPCI_ALL_LANES, end, GPCI_WARP - 1) - first);
    if (at)
        GPCI_W(export_leaf)(&node, job.old.coding, keys, values,
                            static_cast<unsigned>(rank - first));
    __syncwarp();
    for (unsigned i = lane; i < total; i += GPCI_WARP) {
        if (job.old.keys)
            static_cast<GPCI_WORD *>(job.old.keys)[first + i] = keys[i];
        if (job.old.values)
            static_cast<GPCI_WORD *>(job.old.values)[first + i] = values[i];
    }
}

KERNEL(mark, 12)
{
    const uint64_t item = gpci_thread_index();
    gpci_sl_outcome outcome = GPCI_SL_ABSENT;
    uint64_t rank = 0;
    if (item < job.merge.count)
        outcome = GPCI_W(mark)(&job, item, &rank, job.old.count);
    const uint32_t fresh = __ballot_sync(GPCI_ALL_LANES, outcome == GPCI_SL_ADDED);
    if (item % GPCI_WARP == 0 && item < count) {
        job.merge.fresh[item / GPCI_WARP] = fresh;
        job.merge.fresh_before[item / GPCI_WARP] = gpci_popcount(fresh);
    }
    if (!job.batch.arrays.ops && job.batch.op != GPC_OP_PUT)
        return;
    const bool deferred = outcome == GPCI_SL_DEFERRED;
    hand_in(job, deferred ? outcome : GPCI_SL_ABSENT,
            deferred ? static_cast<const uint32_t *>(job.merge.cargo)[item] : 0);
}

KERNEL(build_leaf, 256 / GPCI_WIDTH)
{
    constexpr unsigned PARTS = GPCI_W(NODE_PARTS);
    __shared__ staged<PARTS> nodes[THREADS];
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const uint64_t leaf = gpci_thread_index();
    if (leaf < count) {
        GPCI_SL_NODE node = {};
        GPCI_W(build_leaf)(&job, leaf, gpci_sl_first_item(&job, leaf, 0, job.merge.count), &node);
        *reinterpret_cast<GPCI_SL_NODE *>(&nodes[threadIdx.x]) = node;
    }
    __syncwarp();
    auto *to = reinterpret_cast<uint4 *>(
        GPCI_W(gpci_sl_node_at)(&job.list, GPCI_SL_FIRST_LEAF + leaf - lane));
#pragma unroll
    for (unsigned i = lane; i < GPCI_WARP * PARTS; i += GPCI_WARP)
        if (leaf - lane + i / PARTS < count)
            to[i] = nodes[threadIdx.x - lane + i / PARTS].parts[i % PARTS];
}
