/* The kernels of a rebuild. Included once for each width. A thread handles a node, but in shared
 * memory, so that device memory sees only whole lines. */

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
        fetch<false>(GPCI_W(gpci_sl_node_at)(&job.list, 0), at, &nodes[threadIdx.x]);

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
    gpci_sl_outcome outcomes[MARK_ROUNDS];
#pragma unroll
    for (unsigned round = 0; round < MARK_ROUNDS; round++) {
        const uint64_t item = item_in<MARK_ROUNDS>(round);
        outcomes[round] = item < job.merge.count ? GPCI_W(mark)(&job, item) : GPCI_SL_ABSENT;
    }
#pragma unroll
    for (unsigned round = 0; round < MARK_ROUNDS; round++) {
        const uint64_t item = item_in<MARK_ROUNDS>(round);
        const uint32_t fresh = __ballot_sync(GPCI_ALL_LANES, outcomes[round] == GPCI_SL_ADDED);
        if (item % GPCI_WARP == 0 && item < count) {
            job.merge.fresh[item / GPCI_WARP] = fresh;
            job.merge.fresh_before[item / GPCI_WARP] = gpci_popcount(fresh);
        }
        const bool deferred = outcomes[round] == GPCI_SL_DEFERRED;
        if ((job.batch.arrays.ops || job.batch.op == GPC_OP_PUT) && __syncthreads_or(deferred))
            hand_in(job, deferred ? GPCI_SL_DEFERRED : GPCI_SL_ABSENT,
                    deferred ? static_cast<const uint32_t *>(job.merge.payload)[item] : 0);
    }
}

/* A warp's nodes while it builds them. */
struct GPCI_W(tile) {
    static constexpr unsigned PARTS = GPCI_W(NODE_PARTS);
    staged<PARTS> nodes[GPCI_SL_TILE];
    uint32_t taken[GPCI_SL_FILL]; /* a bit for each pair that came from the batch */

    __device__ GPCI_SL_NODE *node(unsigned index)
    {
        return reinterpret_cast<GPCI_SL_NODE *>(&nodes[index]);
    }

    __device__ void clear(unsigned lane)
    {
        nodes[lane] = {};
        if (lane < GPCI_SL_FILL)
            taken[lane] = 0;
        __syncwarp();
    }

    __device__ void set(unsigned place, GPCI_WORD key, GPCI_WORD value)
    {
        node(place / GPCI_SL_FILL)->keys[place % GPCI_SL_FILL] = key;
        node(place / GPCI_SL_FILL)->values[place % GPCI_SL_FILL] = value;
    }

    /* Writes the first `count` nodes, or all. */
    __device__ void store(unsigned lane, GPCI_SL_NODE *to, uint64_t count)
    {
        __syncwarp();
#pragma unroll
        for (unsigned i = lane; i < GPCI_SL_TILE * PARTS; i += GPCI_WARP)
            if (i / PARTS < count)
                reinterpret_cast<uint4 *>(to)[i] = nodes[i / PARTS].parts[i % PARTS];
    }
};

/* Puts the fresh items from `item` to `end` in their places in a tile that starts at `first`. */
template <unsigned ROUNDS>
__device__ __forceinline__ void GPCI_W(place_fresh)(const gpci_sl_job &job, GPCI_W(tile) & tile,
                                                    uint64_t first, uint64_t item, uint64_t end)
{
    const gpci_sl_merge &merge = job.merge;
    while (item < end) {
        bool fresh[ROUNDS];
        unsigned places[ROUNDS];
        GPCI_WORD keys[ROUNDS];
        GPCI_WORD values[ROUNDS];
        bool any = false;
#pragma unroll
        for (unsigned round = 0; round < ROUNDS; round++) {
            const uint64_t wanted = item + round * GPCI_WARP + threadIdx.x % GPCI_WARP;
            const uint64_t mine = gpci_min(wanted, end - 1);
            any |= fresh[round] = wanted == mine && gpci_sl_is_fresh(&merge, mine);
            places[round] = static_cast<unsigned>(gpci_sl_place_of(&job, mine) - first);
            keys[round] = static_cast<const GPCI_WORD *>(merge.keys)[mine];
            values[round] = GPCI_W(fresh_value)(&job, mine);
        }
#pragma unroll
        for (unsigned round = 0; round < ROUNDS; round++) {
            if (fresh[round])
                tile.set(places[round], keys[round], values[round]);
            if (fresh[round] && job.old.count)
                atomicOr(&tile.taken[places[round] / 32], 1U << places[round] % 32);
        }
        item += ROUNDS * GPCI_WARP;
        if (!__any_sync(GPCI_ALL_LANES, any) && item < end)
            item = gpci_max(item, 32 * gpci_sl_skip_stale(&merge, item / 32));
    }
    __syncwarp();
}

/* Fills the tile's other places with the old pairs from number `old` on. */
__device__ __forceinline__ void GPCI_W(place_old)(const gpci_sl_job &job, GPCI_W(tile) & tile,
                                                  uint64_t old)
{
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const auto *old_keys = static_cast<const GPCI_WORD *>(job.old.keys) + old;
    const auto *old_values = static_cast<const GPCI_WORD *>(job.old.values) + old;
    const auto left = static_cast<unsigned>(gpci_min(job.old.count - old, UINT32_MAX));
    GPCI_WORD keys[GPCI_SL_FILL];
    GPCI_WORD values[GPCI_SL_FILL];
    unsigned earlier = 0;
#pragma unroll
    for (unsigned round = 0; round < GPCI_SL_FILL; round++) {
        const uint32_t vacant = ~tile.taken[round];
        const unsigned mine = earlier + gpci_popcount(vacant & ((1U << lane) - 1));
        keys[round] = mine < left ? old_keys[mine] : 0;
        values[round] = mine < left ? old_values[mine] : 0;
        earlier += gpci_popcount(vacant);
    }
#pragma unroll
    for (unsigned round = 0; round < GPCI_SL_FILL; round++)
        if (!(tile.taken[round] >> lane & 1))
            tile.set(round * GPCI_WARP + lane, keys[round], values[round]);
    __syncwarp();
}

KERNEL(build_leaf, 320 / GPCI_WIDTH)
{
    __shared__ GPCI_W(tile) tiles[WARPS];
    GPCI_W(tile) &tile = tiles[threadIdx.x / GPCI_WARP];
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const uint64_t leaf = gpci_thread_index() - lane;
    if (leaf >= count)
        return;
    tile.clear(lane);
    uint64_t old = leaf * GPCI_SL_FILL;
    if (job.merge.count) {
        const uint64_t *items = &job.tile_starts[leaf / GPCI_SL_TILE];
        old -= gpci_sl_fresh_before(&job.merge, items[0]);
        if (job.old.count)
            GPCI_W(place_fresh)<MERGE_ROUNDS>(job, tile, leaf * GPCI_SL_FILL, items[0], items[1]);
        else
            GPCI_W(place_fresh)<LOAD_ROUNDS>(job, tile, leaf * GPCI_SL_FILL, items[0], items[1]);
    }
    if (job.old.count)
        GPCI_W(place_old)(job, tile, old);
    if (leaf + lane < count)
        GPCI_W(finish_leaf)(&job, leaf + lane, tile.node(lane));
    tile.store(lane, GPCI_W(gpci_sl_node_at)(&job.list, GPCI_SL_FIRST_LEAF + leaf), count - leaf);
}

KERNEL(build_upper, 256 / GPCI_WIDTH)
{
    __shared__ GPCI_W(tile) tiles[WARPS];
    GPCI_W(tile) &tile = tiles[threadIdx.x / GPCI_WARP];
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const uint64_t first = gpci_thread_index() - lane;
    if (first >= count)
        return;
    tile.clear(lane);
    if (first + lane < count)
        GPCI_W(build_upper)(&job, first + lane, tile.node(lane));
    tile.store(lane, GPCI_W(gpci_sl_node_at)(&job.list, job.shape.head[1] + first), count - first);
}
