/* The last pass of the GPU's learned sort: a block sorts one piece into the output. */
#ifndef GPCI_CDF_FINISH_CUH
#define GPCI_CDF_FINISH_CUH

#include "cdf/plan.cuh"

/* Items that share a slot rank each other. Past this many, a merge sort of the piece is faster. */
constexpr unsigned CROWDED_SLOT = 32;

struct Output {
    void *keys;
    void *values;
    gpci_coding coding;
};

/* A straight line from codes in [low, high] to slots below SLOTS - 1. */
template <class Code, unsigned SLOTS> struct Line {
    static constexpr unsigned BITS = 8 * sizeof(Code);
    Code low;
    unsigned shift;
    uint32_t slope;
    bool exact; /* different codes get different slots */

    __device__ __forceinline__ Line(Code least, Code greatest) : low(least)
    {
        const Code width = (greatest - least) | 1;
        shift = BITS - 1 - gpci_log2(width);
        /* The numerator leaves room for the rounding of the division. */
        const uint32_t last = static_cast<uint32_t>(width << shift >> (BITS - 32));
        slope = static_cast<uint32_t>((SLOTS - 2) * 0x1p32F / static_cast<float>(last));
        exact = width < SLOTS - 4;
    }

    __device__ __forceinline__ unsigned slot_of(Code code) const
    {
        return __umulhi(static_cast<uint32_t>((code - low) << shift >> (BITS - 32)), slope);
    }
};

template <class S> struct Finisher {
    using Code = typename S::Code;
    using MergeSort = cub::BlockMergeSort<Code, THREADS, S::ITEMS, typename S::Value>;
    static constexpr unsigned SLOTS = 2 * S::TILE;
    static constexpr unsigned CHUNKS = SLOTS / (8 * THREADS); /* of eight counters, for a thread */
    static_assert(CHUNKS <= 4, "a thread's sums share one 64-bit word");

    Stage<S> stage;
    uint4 chunks[CHUNKS * THREADS]; /* 16 bits for each slot: its count, then its start */
    BlockSum<uint64_t> sum;
    unsigned long long bounds[2];

    /* The outermost pieces have a bound at the end of the type's range, which says little. */
    __device__ __forceinline__ void tighten(Piece &piece, const Share<S> &mine)
    {
        if (threadIdx.x == 0) {
            bounds[0] = piece.high;
            bounds[1] = piece.low;
        }
        __syncthreads();
        unsigned long long low = piece.high;
        unsigned long long high = piece.low;
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++) {
            if (item_index(k) < piece.count) {
                low = gpci_min(low, mine.codes[k]);
                high = gpci_max(high, mine.codes[k]);
            }
        }
        atomicMin(&bounds[0], low);
        atomicMax(&bounds[1], high);
        __syncthreads();
        piece.low = bounds[0];
        piece.high = bounds[1];
    }

    /* Replaces two counts by their starts, and moves `start` past them. */
    static __device__ __forceinline__ uint32_t advance(uint32_t counts, uint32_t &start)
    {
        const uint32_t starts = start * 0x10001 + (counts << 16);
        start = (starts + counts) >> 16;
        return starts;
    }

    __device__ __forceinline__ void turn_counts_to_starts()
    {
        uint64_t mine = 0;
#pragma unroll
        for (unsigned c = 0; c < CHUNKS; c++) {
            const uint4 counts = chunks[item_index(c)];
            mine |= uint64_t{(counts.x + counts.y + counts.z + counts.w) * 0x10001 >> 16} << 16 * c;
        }
        uint64_t totals = 0;
        uint64_t before = sum.before(mine, totals);
        before += totals * 0x0001000100010000;
#pragma unroll
        for (unsigned c = 0; c < CHUNKS; c++) {
            const uint4 counts = chunks[item_index(c)];
            uint32_t start = before >> 16 * c & UINT16_MAX;
            chunks[item_index(c)] = uint4{advance(counts.x, start), advance(counts.y, start),
                                          advance(counts.z, start), advance(counts.w, start)};
        }
    }

    __device__ __forceinline__ unsigned start_of(unsigned slot) const
    {
        return reinterpret_cast<const uint16_t *>(chunks)[slot];
    }

    /* Stages the items in the order of their slots. True if a slot is crowded. */
    __device__ __forceinline__ bool spread(const Line<Code, SLOTS> &line, const Share<S> &mine,
                                           unsigned count)
    {
        uint32_t places[S::ITEMS];
        uint32_t turns = 0;
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++) {
            if (item_index(k) < count) {
                const unsigned slot = line.slot_of(mine.codes[k]);
                const unsigned half = slot % 2 * 16;
                uint32_t *word = reinterpret_cast<uint32_t *>(chunks) + slot / 2;
                const uint32_t turn = atomicAdd(word, 1U << half) >> half & UINT16_MAX;
                places[k] = slot << 16 | turn;
                turns |= turn;
            }
        }
        const bool crowded = __syncthreads_or(turns >= CROWDED_SLOT);
        turn_counts_to_starts();
        __syncthreads();
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            if (item_index(k) < count)
                stage.put(start_of(places[k] >> 16) + (places[k] & UINT16_MAX), mine, k);
        __syncthreads();
        return crowded;
    }

    /* The final place of staged item `i`. */
    __device__ __forceinline__ unsigned rank_of(const Line<Code, SLOTS> &line, unsigned i) const
    {
        const Code *codes = stage.tile.codes;
        const Code code = codes[i];
        const unsigned slot = line.slot_of(code);
        const unsigned begin = start_of(slot);
        const unsigned end = start_of(slot + 1);
        unsigned rank = i;
#pragma unroll 1
        for (unsigned j = begin; j < i; j++)
            rank -= codes[j] > code;
#pragma unroll 1
        for (unsigned j = i + 1; j < end; j++)
            rank += codes[j] < code;
        return rank;
    }
};

/* For a piece that no line fits. The sort is stable, so the padding stays last. */
template <class S>
__device__ __noinline__ void merge_sort(uint32_t target, unsigned count, Output out)
{
    using MergeSort = typename Finisher<S>::MergeSort;
    static_assert(sizeof(typename MergeSort::TempStorage) <= sizeof(Finisher<S>));
    const Tile<S> &tile = shared_as<Finisher<S>>().stage.tile;
    const unsigned first = threadIdx.x * S::ITEMS;
    Share<S> mine = {};
#pragma unroll
    for (unsigned k = 0; k < S::ITEMS; k++) {
        mine.codes[k] = S::MAX_CODE;
        if (first + k < count)
            mine.load(k, tile.codes, tile.values, first + k);
    }
    __syncthreads();
    MergeSort sort(shared_as<typename MergeSort::TempStorage>());
    if constexpr (S::PAIRS)
        sort.StableSort(mine.codes, mine.values, Ascending{});
    else
        sort.StableSort(mine.codes, Ascending{});
#pragma unroll
    for (unsigned k = 0; k < S::ITEMS; k++)
        if (first + k < count)
            mine.store(k, out.keys, out.values, target + first + k, out.coding);
}

/* For a large cell, which is in the output already: a bitonic network in place. Its exchanges all
 * point one way, so the missing items beyond `count` never move. */
template <class S>
__device__ __noinline__ void sort_large(uint32_t target, uint32_t count, Output out)
{
    for (uint32_t size = 2; size / 2 < count; size *= 2) {
        for (uint32_t gap = size / 2; gap > 0; gap /= 2) {
            for (uint32_t i = threadIdx.x; i + (i & -gap) < count; i += THREADS) {
                const uint32_t low = i + (i & -gap);
                const uint32_t high = low ^ (gap == size / 2 ? size - 1 : gap);
                if (high >= count)
                    continue;
                Items<S, 2> pair;
                pair.load(0, out.keys, out.values, target + low);
                pair.load(1, out.keys, out.values, target + high);
                if (encode(out.coding, pair.codes[0]) > encode(out.coding, pair.codes[1])) {
                    pair.store(1, out.keys, out.values, target + low);
                    pair.store(0, out.keys, out.values, target + high);
                }
            }
            __syncthreads();
        }
    }
}

/* The slow large cells come first, so that the other blocks hide them. */
template <class S>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    finish(Level from, const Piece *mixed, uint32_t mixed_count, const Piece *pieces, Output out)
{
    using Code = typename S::Code;
    if (blockIdx.x < mixed_count) {
        sort_large<S>(mixed[blockIdx.x].target, mixed[blockIdx.x].count, out);
        return;
    }
    auto &finisher = shared_as<Finisher<S>>();
    Piece piece = pieces[blockIdx.x - mixed_count];
    if (piece.count == 0)
        return;
    piece.skip = 0;
#pragma unroll
    for (unsigned c = 0; c < Finisher<S>::CHUNKS; c++)
        finisher.chunks[item_index(c)] = uint4{0, 0, 0, 0};
    Share<S> mine;
    finisher.stage.map.gather(from, piece, mine);
    if (piece.low == 0 || piece.high == S::MAX_CODE)
        finisher.tighten(piece, mine);

    const Line<Code, Finisher<S>::SLOTS> line(static_cast<Code>(piece.low),
                                              static_cast<Code>(piece.high));
    if (finisher.spread(line, mine, piece.count) && !line.exact) {
        merge_sort<S>(piece.target, piece.count, out);
        return;
    }
#pragma unroll 2
    for (unsigned i = threadIdx.x; i < piece.count; i += THREADS) {
        const unsigned rank = line.exact ? i : finisher.rank_of(line, i);
        finisher.stage.tile.store(i, out.keys, out.values, piece.target + rank, out.coding);
    }
}

/* A block moves the runs of large cells from one tile to the output. Their totals have become
 * cursors there. */
template <class S>
__global__ void __launch_bounds__(THREADS) move_large(Level from, const Piece *tiles, Output out)
{
    constexpr unsigned BATCH = 4; /* loads in flight */
    struct Move {
        uint32_t source;
        uint32_t target;
        uint32_t length;
    };
    __shared__ Move moves[MAX_CELLS];
    __shared__ unsigned move_count;
    if (tiles[blockIdx.x].count == 0)
        return;
    if (threadIdx.x == 0)
        move_count = 0;
    __syncthreads();
    uint32_t *cursors = from.totals + tiles[blockIdx.x].first_cell * from.cells();
    for (unsigned cell = threadIdx.x; cell < from.cells(); cell += THREADS) {
        if (GPCI_LOAD(&cursors[cell], RELAXED) == NOT_LARGE)
            continue;
        const uint32_t start = from.start_in_tile(blockIdx.x, cell);
        const uint32_t length = from.start_in_tile(blockIdx.x, cell + 1) - start;
        if (length > 0)
            moves[atomicAdd(&move_count, 1)] = {blockIdx.x * S::TILE + start,
                                                atomicAdd(&cursors[cell], length), length};
    }
    __syncthreads();
    for (unsigned m = 0; m < move_count; m++) {
        const Move move = moves[m];
        for (unsigned i = threadIdx.x; i < move.length; i += BATCH * THREADS) {
            Items<S, BATCH> batch;
#pragma unroll
            for (unsigned k = 0; k < BATCH; k++)
                if (i + k * THREADS < move.length)
                    batch.load(k, from.codes, from.values, move.source + i + k * THREADS);
#pragma unroll
            for (unsigned k = 0; k < BATCH; k++)
                if (i + k * THREADS < move.length)
                    batch.store(k, out.keys, out.values, move.target + i + k * THREADS, out.coding);
        }
    }
}

#endif
