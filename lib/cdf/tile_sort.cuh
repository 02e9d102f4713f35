/* A block sorts up to a tile of items in shared memory. A straight line predicts each item's slot,
 * the slots are counted, and the few items that share one are put in order by insertion. */
#ifndef GPCI_CDF_TILE_SORT_CUH
#define GPCI_CDF_TILE_SORT_CUH

#include "cdf/tiles.cuh"

#include <cub/block/block_merge_sort.cuh>

/* With more items in a slot, not all equal, the tile is sorted by merging. Insertion is less work
 * up to 32, but leaves it to a few threads, which only a long launch can hide. A power of two. */
static __device__ __forceinline__ unsigned crowded_slot()
{
    constexpr unsigned LONG_LAUNCH = 2048;
    return gridDim.x > LONG_LAUNCH ? 32 : 16;
}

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
        /* The numerator leaves room for the error of the division. */
        const auto last = static_cast<uint32_t>(width << shift >> (BITS - 32));
        slope = static_cast<uint32_t>(__fdividef((SLOTS - 2) * 0x1p32F, static_cast<float>(last)));
        exact = width < SLOTS - 4;
    }

    __device__ __forceinline__ unsigned slot_of(Code code) const
    {
        return __umulhi(static_cast<uint32_t>((code - low) << shift >> (BITS - 32)), slope);
    }
};

struct Ascending {
    template <class Code> __device__ bool operator()(Code a, Code b) const
    {
        return a < b;
    }
};

/* It must be at the start of the block's shared memory. */
template <class S> struct TileSorter {
    using Code = typename S::Code;
    static constexpr unsigned SLOTS = 2 * S::TILE;
    static constexpr unsigned CHUNKS = SLOTS / (8 * THREADS); /* of eight counters, for a thread */
    static_assert(CHUNKS <= 4, "a thread's sums share one 64-bit word");

    Stage<S> stage;
    uint4 chunks[CHUNKS][THREADS]; /* 16 bits for each slot: its count, then its start */
    BlockSum<uint64_t> sum;
    unsigned long long bounds[2];

    __device__ __forceinline__ void tighten(const Share<S> &mine, unsigned count, Code &low,
                                            Code &high)
    {
        if (threadIdx.x == 0) {
            bounds[0] = high;
            bounds[1] = low;
        }
        __syncthreads();
        Code least = high;
        Code greatest = low;
        for_each_item<S>(count, [&](unsigned k, unsigned) {
            least = min(least, mine.codes[k]);
            greatest = max(greatest, mine.codes[k]);
        });
        for (unsigned step = 1; step < GPCI_WARP; step *= 2) {
            least = min(least, __shfl_xor_sync(GPCI_ALL_LANES, least, step));
            greatest = max(greatest, __shfl_xor_sync(GPCI_ALL_LANES, greatest, step));
        }
        if (threadIdx.x % GPCI_WARP == 0) {
            atomicMin(&bounds[0], least);
            atomicMax(&bounds[1], greatest);
        }
        __syncthreads();
        low = static_cast<Code>(bounds[0]);
        high = static_cast<Code>(bounds[1]);
    }

    /* Returns which of this thread's slots hold several items: bit 16 * half + 4 * chunk + word. */
    __device__ __forceinline__ uint32_t turn_counts_to_starts()
    {
        uint64_t mine = 0;
#pragma unroll
        for (unsigned c = 0; c < CHUNKS; c++) {
            const uint4 counts = chunks[c][threadIdx.x];
            mine |= uint64_t{(counts.x + counts.y + counts.z + counts.w) * 0x10001 >> 16} << 16 * c;
        }
        uint64_t totals = 0;
        uint64_t before = sum.before(mine, totals);
        before += totals * 0x0001000100010000;
        uint32_t several = 0;
#pragma unroll
        for (unsigned c = 0; c < CHUNKS; c++) {
            const uint4 counts = chunks[c][threadIdx.x];
            uint32_t start = before >> 16 * c & UINT16_MAX;
            const auto advance = [&](uint32_t two_counts, unsigned word) {
                const uint32_t two_starts = start * 0x10001 + (two_counts << 16);
                start = (two_starts + two_counts) >> 16;
                several |= ((two_counts + 0x7ffe7ffe) & 0x80008000) >> (15 - 4 * c - word);
                return two_starts;
            };
            chunks[c][threadIdx.x] = uint4{advance(counts.x, 0), advance(counts.y, 1),
                                           advance(counts.z, 2), advance(counts.w, 3)};
        }
        return several;
    }

    __device__ __forceinline__ unsigned start_of(unsigned slot) const
    {
        return reinterpret_cast<const uint16_t *>(chunks)[slot];
    }

    /* Whether some crowded slot holds different codes. */
    __device__ __forceinline__ bool has_mixed_crowd(const Line<Code, SLOTS> &line,
                                                    unsigned count) const
    {
        const Code *codes = stage.tile.codes;
        bool mixed = false;
        for (unsigned i = threadIdx.x; i < count && !mixed; i += THREADS) {
            const unsigned slot = line.slot_of(codes[i]);
            const unsigned begin = start_of(slot);
            mixed = start_of(slot + 1) - begin > crowded_slot() && codes[i] != codes[begin];
        }
        return __syncthreads_or(mixed);
    }

    /* Most such slots hold two items, so those are loaded together. */
    __device__ __forceinline__ void order_slot(unsigned begin, unsigned end)
    {
        Tile<S> &tile = stage.tile;
        Items<S, 2> two;
        two.take(0, tile, begin);
        two.take(1, tile, begin + 1);
        if (two.codes[0] > two.codes[1]) {
            tile.take(begin, two, 1);
            tile.take(begin + 1, two, 0);
        }
#pragma unroll 1
        for (unsigned i = begin + 2; i < end; i++) {
            unsigned at = i;
            two.take(0, tile, i);
#pragma unroll 1
            for (; at > begin && tile.codes[at - 1] > two.codes[0]; at--)
                tile.take(at, tile, at - 1);
            tile.take(at, two, 0);
        }
    }

    __device__ __forceinline__ void order_slots(uint32_t several)
    {
        for (; several != 0; several &= several - 1) {
            const unsigned bit = gpci_lowest_bit(several);
            const unsigned slot =
                (bit / 4 % 4 * THREADS + threadIdx.x) * 8 + bit % 4 * 2 + bit / 16;
            const unsigned begin = start_of(slot);
            const unsigned end = start_of(slot + 1);
            if (end - begin <= crowded_slot())
                order_slot(begin, end);
        }
    }

    /* For items that no line fits. The sort is stable, so the padding stays last. An odd number of
     * items a thread keeps the threads of a warp in different memory banks. */
    static __device__ __noinline__ void merge_sort(unsigned count)
    {
        constexpr unsigned ITEMS = S::ITEMS + 1;
        using MergeSort = cub::BlockMergeSort<Code, THREADS, ITEMS, typename S::Value>;
        static_assert(sizeof(typename MergeSort::TempStorage) <= sizeof(TileSorter));
        Tile<S> &tile = shared_as<TileSorter>().stage.tile;
        const unsigned first = threadIdx.x * ITEMS;
        Items<S, ITEMS> mine = {};
#pragma unroll
        for (unsigned k = 0; k < ITEMS; k++) {
            mine.codes[k] = S::MAX_CODE;
            if (first + k < count)
                mine.take(k, tile, first + k);
        }
        __syncthreads();
        MergeSort sort(shared_as<typename MergeSort::TempStorage>());
        if constexpr (S::PAIRS)
            sort.StableSort(mine.codes, mine.values, Ascending{});
        else
            sort.StableSort(mine.codes, Ascending{});
        __syncthreads();
#pragma unroll
        for (unsigned k = 0; k < ITEMS; k++)
            if (first + k < count)
                tile.take(first + k, mine, k);
    }

    /* Comes before `sort`, with a barrier between them. */
    __device__ __forceinline__ void clear()
    {
#pragma unroll
        for (unsigned c = 0; c < CHUNKS; c++)
            chunks[c][threadIdx.x] = uint4{0, 0, 0, 0};
    }

    /* Leaves the block's items, whose codes lie in [low, high], in order in the stage. It passes a
     * barrier before it writes there, and ends in one. */
    __device__ __forceinline__ void sort(const Share<S> &mine, unsigned count, Code low, Code high)
    {
        /* A bound at the end of the type's range says little. */
        if (low == 0 || high == S::MAX_CODE)
            tighten(mine, count, low, high);
        const Line<Code, SLOTS> line(low, high);
        uint32_t places[S::ITEMS] =
            {}; /* an item's slot in the upper half, its turn in the lower */
        uint32_t turns = 0;
        for_each_item<S>(count, [&](unsigned k, unsigned) {
            const unsigned slot = line.slot_of(mine.codes[k]);
            const unsigned half = slot % 2 * 16;
            uint32_t *word = reinterpret_cast<uint32_t *>(chunks) + slot / 2;
            places[k] = __byte_perm(atomicAdd(word, 1U << half) >> half, slot, 0x5410);
            turns |= places[k];
        });
        const bool crowded = __syncthreads_or((turns & UINT16_MAX) >= crowded_slot());
        const uint32_t several = turn_counts_to_starts();
        __syncthreads();
        for_each_item<S>(count, [&](unsigned k, unsigned) {
            places[k] = start_of(places[k] >> 16) + (places[k] & UINT16_MAX);
        });
        for_each_item<S>(count, [&](unsigned k, unsigned) { stage.tile.take(places[k], mine, k); });
        __syncthreads();
        if (line.exact)
            return;
        if (crowded && has_mixed_crowd(line, count))
            merge_sort(count);
        else
            order_slots(several);
        __syncthreads();
    }
};

#endif
