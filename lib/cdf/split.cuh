/* The first two passes of the GPU's learned sort: a block splits one tile into cells. */
#ifndef GPCI_CDF_SPLIT_CUH
#define GPCI_CDF_SPLIT_CUH

#include "cdf/tiles.cuh"

template <class S> struct Splitter {
    using Code = typename S::Code;

    Stage<S> stage;
    Code tree[MAX_CELLS]; /* in Eytzinger order, whose upper levels don't share a memory bank */
    alignas(8) uint32_t counts[MAX_CELLS]; /* then starts */
    BlockSum<uint32_t> sum;

    __device__ __forceinline__ void plant(const Level &to, unsigned segment)
    {
        for (unsigned cell = threadIdx.x; cell < to.cells(); cell += THREADS) {
            counts[cell] = 0;
            if (cell > 0)
                tree[gpci_tree_node(cell, to.depth)] =
                    static_cast<Code>(to.least_code(segment, cell, S::MAX_CODE));
        }
    }

    /* Gives each item its cell. */
    __device__ __forceinline__ void classify(const Level &to, const Share<S> &mine,
                                             uint32_t (&places)[S::ITEMS]) const
    {
        /* Nodes are byte offsets in the tree, which saves an instruction a step. */
        const char *nodes = reinterpret_cast<const char *>(tree);
        const Code root = tree[1];
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            places[k] = (root <= mine.codes[k] ? 3 : 2) * sizeof(Code);
#pragma unroll 1
        for (unsigned level = 1; level < to.depth; level++) {
#pragma unroll
            for (unsigned k = 0; k < S::ITEMS; k++) {
                const Code start = *reinterpret_cast<const Code *>(nodes + places[k]);
                places[k] *= 2;
                if (start <= mine.codes[k])
                    places[k] += sizeof(Code);
            }
        }
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            places[k] = places[k] / sizeof(Code) - to.cells();
    }

    /* Moves each item's cell to the upper 16 bits, and puts its turn there in the lower. */
    __device__ __forceinline__ void take_turns(unsigned count, uint32_t (&places)[S::ITEMS])
    {
        const uint32_t cell = __shfl_sync(GPCI_ALL_LANES, places[0], 0);
        uint32_t others = count < S::TILE;
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            others |= places[k] ^ cell;
        if (__any_sync(GPCI_ALL_LANES, others != 0)) {
            for_each_item<S>(count, [&](unsigned k, unsigned) {
                places[k] = places[k] << 16 | atomicAdd(&counts[places[k]], 1);
            });
            return;
        }
        /* Sorted or equal keys would queue at one counter, so the warp takes all its turns at once.
         */
        const unsigned lane = threadIdx.x % GPCI_WARP;
        const uint32_t first =
            __shfl_sync(GPCI_ALL_LANES, lane == 0 ? atomicAdd(&counts[cell], S::STRETCH) : 0, 0);
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            places[k] = cell << 16 | (first + k * GPCI_WARP + lane);
    }

    /* Turns counts into starts, and adds this tile to the level's table and totals. */
    __device__ __forceinline__ void publish(const Level &to, unsigned segment)
    {
        const unsigned cell = 2 * threadIdx.x;
        uint2 &pair = reinterpret_cast<uint2 *>(counts)[threadIdx.x];
        const uint2 sizes = cell < to.cells() ? pair : uint2{0, 0};
        uint32_t total = 0;
        const uint32_t start = sum.before(sizes.x + sizes.y, total);
        if (cell >= to.cells())
            return;
        const uint32_t middle = start + sizes.x;
        pair = uint2{start, middle};
        reinterpret_cast<uint32_t *>(to.ends + (size_t{blockIdx.x} << to.depth))[threadIdx.x] =
            middle | (middle + sizes.y) << 16;
        /* One addition serves both totals, since neither overflows. */
        if (sizes.x + sizes.y > 0)
            GPCI_FETCH_ADD(reinterpret_cast<uint64_t *>(to.totals + (segment << to.depth) + cell),
                           uint64_t{sizes.y} << 32 | sizes.x, RELAXED);
    }

    /* Writes the block's items as its tile of the level. */
    __device__ __forceinline__ void split(const Level &to, unsigned segment, const Share<S> &mine,
                                          unsigned count)
    {
        uint32_t places[S::ITEMS];
        classify(to, mine, places);
        take_turns(count, places);
        __syncthreads();
        publish(to, segment);
        __syncthreads();
        for_each_item<S>(count, [&](unsigned k, unsigned) {
            places[k] = counts[places[k] >> 16] + (places[k] & UINT16_MAX);
        });
        for_each_item<S>(count, [&](unsigned k, unsigned) { stage.tile.take(places[k], mine, k); });
        __syncthreads();
        stage.write(count, to.codes, to.values, size_t{blockIdx.x} * S::TILE);
    }
};

/* A block reads its whole tile before it writes, so the level may be the input. */
template <class S>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    split_input(const void *keys, const void *values, uint32_t total, gpci_coding coding, Level to)
{
    auto &splitter = shared_as<Splitter<S>>();
    const uint32_t first = blockIdx.x * S::TILE;
    const unsigned count = min(total - first, S::TILE);
    Share<S> mine = {};
    for_each_item<S>(
        count, [&](unsigned k, unsigned i) { mine.load(k, keys, values, size_t{first} + i); });
    splitter.plant(to, 0);
    __syncthreads();
#pragma unroll
    for (unsigned k = 0; k < S::ITEMS; k++)
        mine.codes[k] = encode(coding, mine.codes[k]);
    splitter.split(to, 0, mine, count);
}

template <class S>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    split_segments(Level from, const Piece *pieces, Level to)
{
    auto &splitter = shared_as<Splitter<S>>();
    const Piece piece = pieces[blockIdx.x];
    if (piece.count == 0)
        return;
    Share<S> mine = {};
    splitter.plant(to, piece.first_cell);
    splitter.stage.map.gather(from, piece, mine);
    splitter.split(to, piece.first_cell, mine, piece.count);
}

#endif
