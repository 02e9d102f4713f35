/* A stable sort of some tens of thousands of items in two launches, where a radix sort needs ten.
 */
#include "pqueue/gpu_search.cuh"

namespace gpci_pqueue
{

/* Tuned on an H100. Doubling the tile doubles the time to sort it and halves the time to interleave
 * the tiles. */
constexpr unsigned SORT_THREADS = 1024;
constexpr unsigned SORT_PASSES = 11;
constexpr unsigned SORT_TILE = 1U << SORT_PASSES;
constexpr unsigned SORT_ITEMS = SORT_TILE / SORT_THREADS;
/* Tiles that one thread searches at once. */
constexpr unsigned SEARCHES = 4;

/* The keys that come before an item in a stable order, as a range that one comparison tests. */
template <class Key> struct earlier_keys {
    Key greatest;
    bool any; /* if not, `greatest` means nothing */

    __device__ earlier_keys(Key key, bool and_equal)
        : greatest(key - !and_equal), any(and_equal || key > 0)
    {
    }
};

/* Sorts each tile in shared memory. Sorted stretches double in length: every item finds its place
 * among those of the neighbouring stretch by a binary search. The last tile is padded with the
 * greatest code, which a stable sort leaves behind all real items. */
template <class Item>
__global__ static __launch_bounds__(SORT_THREADS) void sort_tiles(gpci_items from, gpci_items to,
                                                                  unsigned count)
{
    using Key = typename Item::key_type;
    __shared__ Key keys[2][SORT_TILE];
    __shared__ uint16_t origins[2][SORT_TILE];
    unsigned first = blockIdx.x * SORT_TILE;
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < SORT_ITEMS; i++, at += SORT_THREADS) {
        keys[0][at] = first + at < count ? load_key<Key>(from, first + at) : ~Key{0};
        origins[0][at] = static_cast<uint16_t>(at);
    }
    __syncthreads();
#pragma unroll
    for (unsigned pass = 0; pass < SORT_PASSES; pass++) {
        unsigned length = 1U << pass, now = pass % 2;
        unsigned place[SORT_ITEMS];
#pragma unroll
        for (unsigned i = 0, at = threadIdx.x; i < SORT_ITEMS; i++, at += SORT_THREADS) {
            earlier_keys<Key> earlier(keys[now][at], at & length);
            unsigned start = (at ^ length) & ~(length - 1);
            /* In bytes, which leaves each step a load, a comparison and an addition. */
            unsigned offset = start * sizeof(Key);
#pragma unroll
            for (unsigned probe = 0; probe <= pass; probe++) {
                unsigned step = max(length >> (probe + 1), 1U);
                const char *base = reinterpret_cast<const char *>(keys[now] + step - 1);
                if (*reinterpret_cast<const Key *>(base + offset) <= earlier.greatest)
                    offset += step * sizeof(Key);
            }
            place[i] = (at & ~length) + (earlier.any ? offset / sizeof(Key) - start : 0);
        }
#pragma unroll
        for (unsigned i = 0, at = threadIdx.x; i < SORT_ITEMS; i++, at += SORT_THREADS) {
            keys[!now][place[i]] = keys[now][at];
            origins[!now][place[i]] = origins[now][at];
        }
        __syncthreads();
    }
    constexpr unsigned last = SORT_PASSES % 2;
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < SORT_ITEMS; i++, at += SORT_THREADS)
        if (first + at < count)
            store(to, first + at,
                  Item{keys[last][at],
                       load_value<typename Item::value_type>(from, first + origins[last][at])});
}

/* How many keys of SEARCHES sorted tiles, from `tile` on, come before `key`, which is in `own`. */
template <class Key>
static __device__ unsigned rank_in_tiles(const Key *keys, unsigned count, unsigned tile, Key key,
                                         unsigned own)
{
    unsigned ends[SEARCHES];
#pragma unroll
    for (unsigned i = 0; i < SEARCHES; i++)
        ends[i] = (tile + i) * SORT_TILE;
#pragma unroll
    for (unsigned probe = 0; probe <= SORT_PASSES; probe++) {
        unsigned step = max(SORT_TILE >> (probe + 1), 1U);
#pragma unroll
        for (unsigned i = 0; i < SEARCHES; i++)
            if (__ldg(keys + min(ends[i] + step - 1, count - 1)) <=
                earlier_keys<Key>(key, tile + i < own).greatest)
                ends[i] += step;
    }
    unsigned sum = 0;
#pragma unroll
    for (unsigned i = 0; i < SEARCHES; i++)
        if (tile + i != own && earlier_keys<Key>(key, tile + i < own).any)
            sum += min(ends[i], count) - min((tile + i) * SORT_TILE, count);
    return sum;
}

/* Merges all sorted tiles at once. A block places 32 neighbouring items, whose searches take nearly
 * the same path, and its warps share out the tiles. */
template <class Item>
__global__ static __launch_bounds__(THREADS) void interleave_tiles(gpci_items from, gpci_items to,
                                                                   unsigned count)
{
    using Key = typename Item::key_type;
    __shared__ unsigned ranks[WARPS][GPCI_WARP];
    unsigned lane = threadIdx.x % GPCI_WARP, warp = threadIdx.x / GPCI_WARP;
    unsigned index = blockIdx.x * GPCI_WARP + lane;
    Item it = load<Item>(from, min(index, count - 1));
    unsigned rank = 0;
    for (unsigned tile = warp * SEARCHES; tile * SORT_TILE < count; tile += WARPS * SEARCHES)
        rank += rank_in_tiles(static_cast<const Key *>(from.keys), count, tile, it.key,
                              index / SORT_TILE);
    ranks[warp][lane] = rank;
    __syncthreads();
    if (warp > 0 || index >= count)
        return;
    for (unsigned other = 1; other < WARPS; other++)
        rank += ranks[other][lane];
    store(to, rank + index % SORT_TILE, it);
}

} // namespace gpci_pqueue

gpc_status gpci_pqueue_gpu_sort(gpci_handle *handle, gpci_shape shape, gpci_items from,
                                gpci_items spare, gpci_items to, uint64_t count)
{
    using namespace gpci_pqueue;
    return with_item(shape, [&](auto it) {
        auto items = static_cast<unsigned>(count);
        GPCI_TRY(gpci_launch(handle, sort_tiles<decltype(it)>, gpci_divide_up(count, SORT_TILE),
                             SORT_THREADS, 0, from, spare, items));
        return gpci_launch(handle, interleave_tiles<decltype(it)>, gpci_divide_up(count, GPCI_WARP),
                           THREADS, 0, spare, to, items);
    });
}
