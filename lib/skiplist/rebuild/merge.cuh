/* The merge of a tile by one block. Included once for each width. */

struct GPCI_W(merger) {
    static constexpr unsigned PART = GPCI_SL_PART, LANES = GPCI_SL_COLUMNS / PART;
    static constexpr unsigned AT_ONCE = REBUILD_THREADS / LANES; /* leaves */
    static constexpr unsigned LEAF_ROUNDS = (GPCI_SL_LEAVES + AT_ONCE - 1) / AT_ONCE;
    static constexpr unsigned ITEM_ROUNDS = GPCI_SL_TILE / REBUILD_THREADS;
    static constexpr unsigned WORDS = GPCI_SL_MOST_HELD / GPCI_WARP + 1;
    static constexpr unsigned NEW = GPCI_SL_SLAB_PAIRS; /* where the held items start */
    static constexpr unsigned STALE = UINT32_MAX;       /* an item that adds no key */

    GPCI_W(held) held;
    alignas(4) uint8_t counts[LEAF_ROUNDS * AT_ONCE]; /* of the leaves */
    uint32_t fresh[GPCI_SL_TILE / GPCI_WARP];         /* a bit for each item that is not stale */
    uint64_t first;

    /* They arrive with the next wait for copies, so the values' gather holds up nothing. */
    __device__ __forceinline__ void fetch_items(const gpci_sl_batch &batch,
                                                const gpci_sl_tile &tile)
    {
        const gpci_sl_items &items = batch.sorted;
        const bool is_wide = batch.arrays.values && !batch.format.narrow_values;
#pragma unroll 2
        for (unsigned i = threadIdx.x; i < tile.end - tile.begin; i += REBUILD_THREADS) {
            const uint32_t item = tile.begin + i;
            GPCI_WORD *value = &held.values[NEW + i];
            GPCI_SL_START_COPY(&held.keys[NEW + i], static_cast<GPCI_WORD *>(items.keys) + item);
            if (!items.indexed)
                GPCI_SL_START_COPY(value, static_cast<GPCI_WORD *>(items.payload) + item);
            else if (is_wide)
                GPCI_SL_START_COPY(value, static_cast<const GPCI_WORD *>(batch.arrays.values) +
                                              static_cast<uint32_t *>(items.payload)[item]);
            else
                *value = GPCI_W(item_value)(&batch, item);
        }
    }

    /* Writes the pairs that a leaf's status calls live, in order, from `to` on. Its lanes each have
     * a part of its two rows. */
    __device__ __forceinline__ void hold_leaf(uint32_t status, const GPCI_WORD *keys,
                                              const GPCI_WORD *values, unsigned to)
    {
        const unsigned first = threadIdx.x % LANES * PART;
        const uint32_t columns = gpci_sl_live(status) << GPCI_SL_FIRST_SLOT;
        unsigned ranks[PART] = {};
        const bool in_order =
            __all_sync(GPCI_ALL_LANES, gpci_sl_are_in_order(status, gpci_sl_live(status)));
#pragma unroll
        for (unsigned other = GPCI_SL_FIRST_SLOT;
             !in_order && other < GPCI_SL_FIRST_SLOT + GPCI_SL_SLOTS; other++) {
            const GPCI_WORD own =
                columns >> first >> other % PART & 1 ? keys[other % PART] : GPCI_WORD_MAX;
            const GPCI_WORD key =
                __shfl_sync(GPCI_ALL_LANES, own, static_cast<int>(other / PART), LANES);
#pragma unroll
            for (unsigned i = 0; i < PART; i++)
                ranks[i] += key < keys[i];
        }
#pragma unroll
        for (unsigned i = 0, next = gpci_popcount(columns & ((1U << first) - 1)); i < PART; i++)
            if (columns >> first >> i & 1) {
                const unsigned at = to + (in_order ? next++ : ranks[i]);
                held.keys[at] = keys[i];
                held.values[at] = values[i];
            }
    }

    /* Puts the tile's pairs from the packed leaves in order, and returns their number. It holds one
     * barrier. */
    __device__ __forceinline__ unsigned collect(const gpci_sl_map &map, const gpci_sl_batch &batch,
                                                const gpci_sl_tile &tile)
    {
        const unsigned lane = threadIdx.x % LANES;
        const auto *items = static_cast<const GPCI_WORD *>(batch.sorted.keys);
        const GPCI_SL_NODE *leaves = GPCI_W(gpci_sl_packed_node)(tile.slab, GPCI_SL_FIRST_LEAF);
        GPCI_IS_GLOBAL(leaves);
        uint32_t statuses[LEAF_ROUNDS];
        GPCI_WORD rows[LEAF_ROUNDS][2][PART];
#pragma unroll
        for (unsigned i = 0; i < 2 * LEAF_ROUNDS; i++) {
            const unsigned leaf = i / 2 * AT_ONCE + threadIdx.x / LANES;
            const uint4 part =
                leaf < map.leaves
                    ? __ldcs(reinterpret_cast<const uint4 *>(&leaves[leaf]) + i % 2 * LANES + lane)
                    : uint4{};
            memcpy(rows[i / 2][i % 2], &part, sizeof part);
        }
        fetch_items(batch, tile);
        const GPCI_WORD high = tile.ends ? GPCI_WORD_MAX : items[tile.end - 1];
        const GPCI_WORD before = tile.starts ? 0 : items[tile.begin - 1];
#pragma unroll
        for (unsigned round = 0; round < LEAF_ROUNDS; round++) {
            const GPCI_WORD *keys = rows[round][0];
            const uint32_t status =
                __shfl_sync(GPCI_ALL_LANES, static_cast<uint32_t>(keys[0]), 0, LANES);
            uint32_t outside = 0; /* columns */
            if (!tile.starts || !tile.ends) {
#pragma unroll
                for (unsigned i = 0; i < PART; i++)
                    outside |= uint32_t{keys[i] > high || (keys[i] <= before && !tile.starts)}
                               << (lane * PART + i);
#pragma unroll
                for (int distance = 1; distance < int{LANES}; distance *= 2)
                    outside |= __shfl_xor_sync(GPCI_ALL_LANES, outside, distance);
            }
            const uint32_t slots = gpci_sl_pairs_in(status) & ~(outside >> GPCI_SL_FIRST_SLOT);
            statuses[round] = status - gpci_sl_live(status) + slots;
            if (lane == 0)
                counts[round * AT_ONCE + threadIdx.x / LANES] =
                    static_cast<uint8_t>(gpci_popcount(slots));
        }
        __syncthreads();
        /* Each warp sums the counts by itself, four in each lane. */
        const uint32_t four = reinterpret_cast<const uint32_t *>(counts)[threadIdx.x % GPCI_WARP];
        const uint32_t through = gpci::running_sum<GPCI_WARP>(four * 0x01010101 >> 24);
        const uint32_t earlier = through - (four * 0x01010101 >> 24);
#pragma unroll
        for (unsigned round = 0; round < LEAF_ROUNDS; round++) {
            const unsigned leaf = round * AT_ONCE + threadIdx.x / LANES;
            const auto summer = static_cast<int>(leaf / 4);
            hold_leaf(statuses[round], rows[round][0], rows[round][1],
                      __shfl_sync(GPCI_ALL_LANES, earlier, summer) +
                          (__shfl_sync(GPCI_ALL_LANES, four * 0x01010100, summer) >> leaf % 4 * 8 &
                           UINT8_MAX));
        }
        return __shfl_sync(GPCI_ALL_LANES, through, GPCI_WARP - 1);
    }

    /* The place among the old pairs of held item i, or STALE if an old pair or the item before has
     * its key. */
    __device__ __forceinline__ unsigned place_of(const gpci_sl_map &map, const gpci_sl_batch &batch,
                                                 const gpci_sl_tile &tile, unsigned i,
                                                 unsigned old) const
    {
        const auto *items = static_cast<const GPCI_WORD *>(batch.sorted.keys);
        const GPCI_WORD key = held.keys[NEW + i];
        unsigned below = 0;
        for (unsigned span = old; span > 0; span /= 2)
            below += held.keys[below + span / 2] < key ? span - span / 2 : 0;
        if ((below == old || held.keys[below] != key) &&
            (i > 0 ? held.keys[NEW + i - 1] != key : tile.starts || items[tile.begin - 1] != key))
            return below;
        GPCI_W(pass_over)(&map, &batch, tile.begin + i);
        return STALE;
    }

    /* Drops the stale items, notes the places that the others take, and returns their number. It
     * ends in a barrier. */
    __device__ __forceinline__ unsigned place_items(const gpci_sl_map &map,
                                                    const gpci_sl_batch &batch,
                                                    const gpci_sl_tile &tile, unsigned old)
    {
        const unsigned lane = threadIdx.x % GPCI_WARP, count = tile.end - tile.begin;
        GPCI_WORD keys[ITEM_ROUNDS] = {}, values[ITEM_ROUNDS] = {};
        unsigned places[ITEM_ROUNDS];
#pragma unroll
        for (unsigned round = 0, i = threadIdx.x; round < ITEM_ROUNDS;
             round++, i += REBUILD_THREADS) {
            places[round] = STALE;
            if (i < count) {
                places[round] = place_of(map, batch, tile, i, old);
                keys[round] = held.keys[NEW + i];
                values[round] = held.values[NEW + i];
            }
            const uint32_t word = __ballot_sync(GPCI_ALL_LANES, places[round] != STALE);
            if (lane == 0)
                fresh[i / GPCI_WARP] = word;
        }
        __syncthreads();
        const uint32_t through = gpci::running_sum<GPCI_WARP>(gpci_popcount(fresh[lane]));
#pragma unroll
        for (unsigned round = 0, i = threadIdx.x; round < ITEM_ROUNDS;
             round++, i += REBUILD_THREADS) {
            const unsigned up_to =
                __shfl_sync(GPCI_ALL_LANES, through, static_cast<int>(i / GPCI_WARP));
            if (places[round] == STALE)
                continue;
            const unsigned rank = up_to - gpci_popcount(fresh[i / GPCI_WARP] >> lane);
            const unsigned place = places[round] + rank;
            atomicOr(&held.taken[place / GPCI_WARP].places, 1U << place % GPCI_WARP);
            held.keys[NEW + rank] = keys[round];
            held.values[NEW + rank] = values[round];
        }
        __syncthreads();
        if (threadIdx.x < GPCI_WARP) {
            constexpr unsigned EACH = (WORDS + GPCI_WARP - 1) / GPCI_WARP;
            unsigned mine[EACH], all = 0;
#pragma unroll
            for (unsigned i = 0, word = lane * EACH; i < EACH; i++, word++)
                all += mine[i] = word < WORDS ? gpci_popcount(held.taken[word].places) : 0;
            unsigned before = gpci::running_sum<GPCI_WARP>(all) - all;
#pragma unroll
            for (unsigned i = 0, word = lane * EACH; i < EACH; before += mine[i++], word++)
                if (word < WORDS)
                    held.taken[word].before = before;
        }
        return __shfl_sync(GPCI_ALL_LANES, through, GPCI_WARP - 1);
    }

    /* Whether the tile's pairs are just its items, and those hold their values. */
    static __device__ __forceinline__ bool is_ready(const gpci_sl_items &items,
                                                    const gpci_sl_tile &tile)
    {
        const auto *keys = static_cast<const GPCI_WORD *>(items.keys) + tile.begin;
        bool repeats = false;
        if (tile.slab || items.indexed || !tile.moves)
            return false;
#pragma unroll
        for (unsigned round = 0, i = threadIdx.x; round < ITEM_ROUNDS;
             round++, i += REBUILD_THREADS)
            if (i < tile.end - tile.begin && (i > 0 || !tile.starts))
                repeats |= keys[i] == *(keys + i - 1);
        return !__syncthreads_or(repeats);
    }

    /* Returns the pairs that the tile has then. The block needs no barrier before the next. */
    __device__ __forceinline__ unsigned merge(const gpci_sl_map &map,
                                              const gpci_sl_rebuild &rebuild,
                                              const gpci_sl_tile &tile, gpci_sl_tile *record)
    {
        const gpci_sl_batch &batch = rebuild.batch;
        if (is_ready(batch.sorted, tile)) {
            if (threadIdx.x == 0)
                gpci_sl_leave_tile(record);
            return tile.end - tile.begin;
        }
        if (threadIdx.x < WORDS)
            held.taken[threadIdx.x].places = 0;
        if (!tile.slab)
            fetch_items(batch, tile);
        const unsigned old = tile.slab ? collect(map, batch, tile) : 0;
        GPCI_SL_AWAIT_COPIES();
        __syncthreads();
        const unsigned total = old + place_items(map, batch, tile, old);
        if (tile.moves && threadIdx.x == REBUILD_THREADS - 1)
            first = gpci_sl_place_tile(&map, record, total);
        __syncthreads();
        if (!tile.moves) {
            GPCI_W(write_slab)(&map, tile.segment,
                               tile.slab ? tile.slab : map.list.slabs[tile.segment], &held, true,
                               total);
            return total;
        }
        for (unsigned i = threadIdx.x; i < total; i += REBUILD_THREADS) {
            const unsigned from = GPCI_W(held_at)(&held, true, i);
            GPCI_SL_STORE_ONCE(static_cast<GPCI_WORD *>(rebuild.merged.keys) + first + i,
                               held.keys[from]);
            GPCI_SL_STORE_ONCE(static_cast<GPCI_WORD *>(rebuild.merged.values) + first + i,
                               held.values[from]);
        }
        __syncthreads();
        return total;
    }

    __device__ __forceinline__ void run(const gpci_sl_map &map, const gpci_sl_rebuild &rebuild)
    {
        const auto count = static_cast<uint32_t>(gpci_sl_tiles_to_merge(&map, &rebuild));
        uint64_t added = 0;
        for (uint32_t number = GPCI_BLOCK; number < count; number += GPCI_BLOCKS) {
            const gpci_sl_tile tile = rebuild.tiles[number];
            added += merge(map, rebuild, tile, &rebuild.tiles[number]) - uint64_t{tile.pairs};
        }
        if (added && threadIdx.x == 0)
            gpci_sl_add(&map.counters[GPCI_SL_ADDED], added);
    }
};
