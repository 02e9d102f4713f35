/* A tile is what one block of the GPU's sorts holds: its shape, and moving its items. */
#ifndef GPCI_SORT_TILES_CUH
#define GPCI_SORT_TILES_CUH

#include "core/block_sum.cuh"
#include "core/overlap.cuh"
#include "core/search_tree.cuh"
#include "core/warp_reduce.cuh"
#include "sort/methods.h"

namespace gpci::tiles
{

/* Tuned on an H100. Two blocks share a multiprocessor, so that one computes while the other waits
 * for memory; that leaves 64 registers a thread, half of them for its items. */
constexpr unsigned THREADS = 512;
constexpr unsigned BLOCKS_PER_MULTIPROCESSOR = 2;
constexpr unsigned WARPS = THREADS / GPCI_WARP;

/* A block prefetches the tile of one that starts a few microseconds later. */
constexpr unsigned LEAD = 128;

template <class Number> using Sum = BlockSum<Number, WARPS>;

constexpr unsigned MAX_DEPTH = 9; /* a thread for each cell */
constexpr unsigned MAX_CELLS = 1U << MAX_DEPTH;
static_assert(MAX_CELLS == THREADS);
template <class S> using Tree = SearchTree<typename S::Code, MAX_DEPTH>;

/* A tile takes at most 64 KiB, and a block 99 KiB. Before sm_80 a block has only 64 KiB, so tiles
 * are HALVED. */
template <class ItemType, bool HALVED, unsigned MAX_ITEMS = 16> struct Shape {
    using It = ItemType;
    using Code = typename It::Key;
    using Value = typename It::Value;
    static constexpr bool PAIRS = It::PAIR;
    static constexpr unsigned ITEMS = (It::BYTES <= 8    ? MAX_ITEMS
                                       : It::BYTES <= 16 ? 8
                                                         : 4) >>
                                      HALVED;
    static constexpr unsigned STRETCH = GPCI_WARP * ITEMS; /* of a tile, for each warp */
    static constexpr unsigned TILE = THREADS * ITEMS;
    /* Only such a tile gains more by prefetching its runs than looking them up costs. */
    static constexpr bool IS_LARGE = TILE * It::BYTES == 64 << 10;
    static constexpr Code MAX_CODE = ~Code{0};
    /* For sorting a sample of such items. */
    using Sample = Shape<Item<Code, NoValue>, HALVED, 8>;
};

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
template <class It> using ShapeHere = Shape<It, true>;
#else
template <class It> using ShapeHere = Shape<It, false>;
#endif

/* Calls `use` with the shape that the device's kernels have for the widths. */
template <class Use> static auto with_shape(const gpc_device *device, gpci_widths widths, Use use)
{
    return with_item<true>(widths, [&](auto item) {
        using It = decltype(item);
        return device->architecture < 80 ? use(Shape<It, true>{}) : use(Shape<It, false>{});
    });
}

/* A grid for so many tiles. Its blocks stride, so where the true count is on the device, and may be
 * far less, it need only fill the card. */
static inline uint64_t grid_for(const gpci_handle *handle, const gpci_sort_job &job, uint64_t tiles)
{
    return job.live
               ? gpci_min(tiles, 4 * BLOCKS_PER_MULTIPROCESSOR * handle->device->multiprocessors)
               : tiles;
}

/* From sm_90 on, the top byte of an address is the block's rank in its cluster, and so 0 here.
 * Short of registers, the compiler would read that rank anew for each access. */
template <class Storage> __device__ __forceinline__ Storage &shared_as()
{
    extern __shared__ uint4 shared_memory[];
    const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(shared_memory)) & 0xffffff;
    return *static_cast<Storage *>(__builtin_assume_aligned(__cvta_shared_to_generic(address), 16));
}

/* threadIdx.x, hidden from the optimiser. It would keep all that follows from it for the next use,
 * and spill the items to make room. */
__device__ __forceinline__ unsigned opaque_thread()
{
    unsigned thread = 0;
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
    return thread;
}

/* Starts to bring elements [first, first + count) of an array into the L2 cache. */
template <class T>
__device__ __forceinline__ void prefetch(const void *array, size_t first, uint32_t count)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    constexpr uint32_t UNIT = 16;
    const auto start = reinterpret_cast<uintptr_t>(static_cast<const T *>(array) + first);
    const uint32_t skipped = (0 - start) % UNIT;
    const uint32_t bytes = count * uint32_t{sizeof(T)};
    if (bytes >= skipped + UNIT)
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;"
                     :
                     : "l"(start + skipped), "r"((bytes - skipped) / UNIT * UNIT));
#endif
}

template <class S>
__device__ __forceinline__ void prefetch_items(const gpci_pairs &items, size_t first,
                                               uint32_t count)
{
    prefetch<typename S::Code>(items.keys, first, count);
    if (S::PAIRS && items.values)
        prefetch<typename S::Value>(items.values, first, count);
}

/* Keeps the optimiser from holding the word's ingredients instead. */
__device__ __forceinline__ void compute_now(uint32_t &word)
{
    asm volatile("" : "+r"(word));
}

static __device__ __forceinline__ uint32_t warp_least_word(uint32_t word)
{
#if GPCI_WARP_REDUCES
    return __reduce_min_sync(GPCI_ALL_LANES, word);
#else
    for (int distance = GPCI_WARP / 2; distance > 0; distance /= 2)
        word = min(word, __shfl_xor_sync(GPCI_ALL_LANES, word, distance));
    return word;
#endif
}

template <class Code> __device__ __forceinline__ Code warp_least(Code code)
{
    Code least = 0;
    bool competes = true;
#pragma unroll
    for (int shift = 8 * sizeof code - 32; shift >= 0; shift -= 32) {
        const auto own = static_cast<uint32_t>(code >> shift);
        const uint32_t word = warp_least_word(competes ? own : UINT32_MAX);
        competes &= own == word;
        least |= Code{word} << shift;
    }
    return least;
}

/* Calls visit(k, i) for each of this thread's items among a tile's first `count`: its k-th, which
 * is the tile's i-th. A warp has a stretch of the tile, so all but one need no test for each item.
 */
template <class S, class Visit>
__device__ __forceinline__ void for_each_item(unsigned count, Visit visit)
{
    const unsigned thread = opaque_thread();
    const unsigned start = thread / GPCI_WARP * S::STRETCH;
    const unsigned first = start + thread % GPCI_WARP;
    if (start + S::STRETCH <= count) {
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            visit(k, first + k * GPCI_WARP);
    } else if (start < count) {
        const int left = static_cast<int>(count - first);
#pragma unroll
        for (unsigned k = 0; k < S::ITEMS; k++)
            if (static_cast<int>(k * GPCI_WARP) < left)
                visit(k, first + k * GPCI_WARP);
    }
}

/* The same with visit(k, first + i), in a form that leaves a thread's items at constant offsets
 * from one address. Allowing for an `i` that wraps would cost five instructions an access. */
template <class S, class Visit>
__device__ __forceinline__ void for_each_item_from(size_t first, unsigned count, Visit visit)
{
    for_each_item<S>(count, [&](unsigned k, unsigned i) {
        visit(k, first + (i - k * GPCI_WARP) + size_t{k} * GPCI_WARP);
    });
}

/* A tile's items in shared memory, or a thread's in registers. */
template <class S, unsigned COUNT> struct Items {
    typename S::Code codes[COUNT];
    typename S::Value values[S::PAIRS ? COUNT : 1];

    __device__ __forceinline__ void load(unsigned at, const void *from_codes,
                                         const void *from_values, size_t index)
    {
        codes[at] = static_cast<const typename S::Code *>(from_codes)[index];
        if constexpr (S::PAIRS)
            values[at] = static_cast<const typename S::Value *>(from_values)[index];
    }

    template <class Others>
    __device__ __forceinline__ void take(unsigned at, const Others &from, unsigned index)
    {
        load(at, from.codes, from.values, index);
    }
};

template <class S> using Tile = Items<S, S::TILE>;
template <class S> using Share = Items<S, S::ITEMS>;

/* This thread's share of `count` items of a job's input, from `first` on. */
template <class S>
__device__ __forceinline__ void read(Share<S> &mine, const gpci_sort_input &from, size_t first,
                                     unsigned count)
{
    using Value = typename S::Value;
    for_each_item_from<S>(first, count, [&](unsigned k, size_t i) {
        mine.codes[k] = static_cast<const typename S::Code *>(from.pairs.keys)[i];
    });
    if constexpr (S::PAIRS) {
        if (from.numbered || !from.pairs.values)
            for_each_item_from<S>(first, count, [&](unsigned k, size_t i) {
                mine.values[k] = load_value<Value>(from, i);
            });
        else
            for_each_item_from<S>(first, count, [&](unsigned k, size_t i) {
                mine.values[k] = static_cast<const Value *>(from.pairs.values)[i];
            });
    }
#pragma unroll
    for (unsigned k = 0; k < S::ITEMS; k++)
        mine.codes[k] = encode(from.pairs.coding, mine.codes[k]);
    if constexpr (S::PAIRS && sizeof(typename S::Code) <= 8)
        if (from.has_ties) {
            const Ties<typename S::Code> ties(from.pairs.coding, true);
#pragma unroll
            for (unsigned k = 0; k < S::ITEMS; k++)
                mine.codes[k] = ties.least(mine.codes[k]);
        }
}

template <class S, class To>
__device__ __forceinline__ void write(const Share<S> &mine, const To &to, size_t first,
                                      unsigned count)
{
    for_each_item_from<S>(first, count, [&](unsigned k, size_t i) {
        store(to, i, typename S::It{mine.codes[k], mine.values[S::PAIRS ? k : 0]});
    });
}

} // namespace gpci::tiles

#endif
