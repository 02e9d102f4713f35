/* The passes of the GPU's learned sort before the last: a block splits one tile into cells. */
#ifndef GPCI_SORT_SPLIT_CUH
#define GPCI_SORT_SPLIT_CUH

#include "sort/levels.cuh"

namespace gpci::tiles
{

/* An item's place is first its cell, and then its turn there in the upper 16 bits and its counter
 * in the lower. In a STABLE split each warp counts apart, and gives its turns in the items' order.
 */
template <class S, bool STABLE> struct Splitter {
    using Code = typename S::Code;
    using Count = std::conditional_t<STABLE, uint16_t, uint32_t>;
    static constexpr unsigned ROWS = STABLE ? WARPS : 1;

    union {
        RunMap<S> map;
        Tile<S> tile;
    };
    Tree<S> tree;
    Count counts[ROWS][MAX_CELLS]; /* then starts */
    Sum<uint32_t> sum;

    /* A counter goes by its offset in bytes. */
    static __device__ __forceinline__ uint32_t counter_of(uint32_t cell)
    {
        return ((STABLE ? threadIdx.x / GPCI_WARP * MAX_CELLS : 0) + cell) * sizeof(Count);
    }

    __device__ __forceinline__ Count &count_at(uint32_t counter)
    {
        return *reinterpret_cast<Count *>(reinterpret_cast<char *>(counts) + counter);
    }

    __device__ __forceinline__ void plant(const Level<Code> &to, uint32_t part, unsigned depth)
    {
        const unsigned cell = threadIdx.x;
        if (cell >> depth)
            return;
#pragma unroll
        for (unsigned row = 0; row < ROWS; row++)
            counts[row][cell] = 0;
        if (cell > 0)
            tree.plant(cell, depth, cell_floor(to.knots + size_t{part} * MAX_CELLS, cell));
    }

    __device__ __forceinline__ void take_any_turns(unsigned count, uint32_t (&places)[S::ITEMS])
    {
        const uint32_t cell = __shfl_sync(GPCI_ALL_LANES, places[0], 0);
        uint32_t others = count < S::TILE;
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            others |= places[k] ^ cell;
        if (__any_sync(GPCI_ALL_LANES, others != 0)) {
            for_each_item<S>(count, [&](unsigned k, unsigned) {
                const uint32_t counter = counter_of(places[k]);
                places[k] = __byte_perm(counter, atomicAdd(&count_at(counter), 1), 0x5410);
            });
            return;
        }
        /* Sorted or equal keys would queue at one counter, so the warp takes its turns at once. */
        const unsigned lane = threadIdx.x % GPCI_WARP;
        const uint32_t first =
            __shfl_sync(GPCI_ALL_LANES, lane == 0 ? atomicAdd(&counts[0][cell], S::STRETCH) : 0, 0);
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            places[k] = (first + k * GPCI_WARP + lane) << 16 | counter_of(cell);
    }

    /* The lanes that take the same way at each node of the tree share a cell. */
    __device__ __forceinline__ void take_turns_in_order(unsigned depth, unsigned count,
                                                        const Share<S> &mine,
                                                        uint32_t (&places)[S::ITEMS])
    {
        constexpr unsigned GROUP = S::ITEMS < 4 ? S::ITEMS : 4; /* descents in flight */
        const unsigned lane = threadIdx.x % GPCI_WARP;
        const int left = static_cast<int>(count - threadIdx.x / GPCI_WARP * S::STRETCH - lane);
        /* The compiler can't see their value, and so inverts on the multiplier, which is idle. */
        const uint32_t ones = __ballot_sync(GPCI_ALL_LANES, depth > 0);
#pragma unroll
        for (unsigned first = 0; first < S::ITEMS; first += GROUP) {
            uint32_t peers[GROUP];
#pragma unroll
            for (unsigned g = 0, k = first; g < GROUP; g++, k++) {
                places[k] = 0;
                peers[g] = __ballot_sync(GPCI_ALL_LANES, static_cast<int>(k * GPCI_WARP) < left);
            }
#pragma unroll
            for (unsigned level = 0; level < MAX_DEPTH; level++) {
                if (level > 0 && level >= depth)
                    break;
#pragma unroll
                for (unsigned g = 0, k = first; g < GROUP; g++, k++) {
                    const uint32_t right = tree.turns_right(level, places[k], mine.codes[k]);
                    /* Left to itself, the compiler would compare twice. */
                    asm volatile("{ .reg .pred p; .reg .b32 lanes; setp.ne.u32 p, %2, 0;"
                                 "  vote.sync.ballot.b32 lanes, p, -1;"
                                 "  @!p mad.lo.u32 lanes, lanes, %4, %4; and.b32 %0, %0, lanes;"
                                 "  @p add.u32 %1, %1, %3; }"
                                 : "+r"(peers[g]), "+r"(places[k])
                                 : "r"(right), "r"(tree.right_turn(level)), "r"(ones));
                }
            }
#pragma unroll
            for (unsigned g = 0, k = first; g < GROUP; g++, k++) {
                const uint32_t counter = counter_of(tree.cell_of(places[k], depth));
                const uint32_t turn = count_at(counter) + __popc(peers[g] & ((1U << lane) - 1));
                __syncwarp();
                if (peers[g] >> lane == 1)
                    count_at(counter) = static_cast<Count>(turn + 1);
                __syncwarp();
                places[k] = __byte_perm(counter, turn, 0x5410);
                compute_now(places[k]);
            }
        }
    }

    /* Turns counts into starts, and adds this tile to the level's table and totals. */
    __device__ __forceinline__ void publish(const Level<Code> &to, uint32_t index, uint32_t part,
                                            unsigned depth)
    {
        const unsigned cell = threadIdx.x;
        uint32_t size = 0;
        if (cell >> depth == 0) {
#pragma unroll 4
            for (unsigned row = 0; row < ROWS; row++)
                size += counts[row][cell];
        }
        uint32_t total = 0;
        uint32_t start = sum.before(size, total);
        if (cell >> depth)
            return;
        to.ends[size_t{index} * MAX_CELLS + cell] = static_cast<uint16_t>(start + size);
        if (size > 0)
            atomicAdd(&to.totals[size_t{part} * MAX_CELLS + cell], size);
#pragma unroll 4
        for (unsigned row = 0; row < ROWS; row++) {
            const uint32_t items = counts[row][cell];
            counts[row][cell] = static_cast<Count>(start);
            start += items;
        }
    }

    /* Writes the block's items as tile `index` of the level. The tree must be planted. */
    __device__ __forceinline__ void split(const Level<Code> &to, uint32_t index, const Feed &feed,
                                          Share<S> &mine)
    {
        const unsigned count = feed.runs.count;
        uint32_t places[S::ITEMS];
        if constexpr (STABLE) {
            take_turns_in_order(feed.depth, count, mine, places);
        } else {
            tree.classify(feed.depth, mine.codes, places);
            take_any_turns(count, places);
        }
        __syncthreads();
        publish(to, index, feed.part, feed.depth);
        __syncthreads();
        for_each_item<S>(count, [&](unsigned k, unsigned) {
            places[k] = count_at(places[k] & UINT16_MAX) + (places[k] >> 16);
        });
        for_each_item<S>(count, [&](unsigned k, unsigned) { tile.take(places[k], mine, k); });
        __syncthreads();
        Share<S> ordered = {};
        /* The first few go apart, so that each warp writes whole lines. */
        const unsigned few = min((0 - feed.runs.target) % GPCI_WARP, count);
        if (threadIdx.x < few)
            store(uncoded(to.items), feed.runs.target + threadIdx.x,
                  typename S::It{tile.codes[threadIdx.x], tile.values[S::PAIRS ? threadIdx.x : 0]});
        for_each_item<S>(count - few,
                         [&](unsigned k, unsigned i) { ordered.take(k, tile, few + i); });
        write(ordered, uncoded(to.items), feed.runs.target + few, count - few);
    }
};

/* A block reads its whole tile before it writes, so the level may be the input. */
template <class It, bool STABLE>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    split_input(gpci_sort_input from, uint64_t limit, const uint64_t *live, unsigned depth,
                Level<typename It::Key> to)
{
    gpci_await_earlier();
    using S = ShapeHere<It>;
    auto &splitter = shared_as<Splitter<S, STABLE>>();
    const auto total = static_cast<uint32_t>(gpci_live_count(limit, live));
    for (uint32_t tile = blockIdx.x; tile < (total + S::TILE - 1) / S::TILE; tile += gridDim.x) {
        Feed feed = {};
        feed.runs.target = tile * S::TILE;
        feed.runs.count = min(total - feed.runs.target, S::TILE);
        feed.depth = depth;
        Share<S> mine = {};
        read(mine, from, feed.runs.target, feed.runs.count);
        splitter.plant(to, 0, depth);
        if (threadIdx.x == 0 && tile + LEAD < total / S::TILE)
            prefetch_items<S>(from.pairs, size_t{tile + LEAD} * S::TILE, S::TILE);
        __syncthreads();
        splitter.split(to, tile, feed, mine);
    }
}

template <class It, bool STABLE>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    split_parts(Level<typename It::Key> from, uint64_t limit, const uint64_t *live,
                Level<typename It::Key> to)
{
    gpci_await_earlier();
    using S = ShapeHere<It>;
    auto &splitter = shared_as<Splitter<S, STABLE>>();
    const auto tiles =
        static_cast<uint32_t>(gpci_live_count(limit, live) / S::TILE + to.part_count);
    for (uint32_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        const Feed feed = to.feeds[tile];
        if (feed.runs.count == 0)
            continue;
        Share<S> mine = {};
        splitter.plant(to, feed.part, feed.depth);
        splitter.map.gather(
            from, feed.runs,
            S::IS_LARGE && tile + LEAD < tiles ? &to.feeds[tile + LEAD].runs : nullptr, mine);
        splitter.split(to, tile, feed, mine);
        if (tile + gridDim.x < tiles)
            __syncthreads();
    }
}

} // namespace gpci::tiles

#endif
