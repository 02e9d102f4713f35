/* Stable sorts of up to some tens of thousands of items in one or two launches, where a radix sort
 * needs ten. Every item finds its own place, by counting those that come before it. */
#include "core/overlap.cuh"
#include "sort/methods.h"
#include "sort/ranking.cuh"

using namespace gpci;

namespace
{

/* Tuned on an H100. Doubling the tile doubles the time to sort it and halves the time to interleave
 * the tiles. */
constexpr unsigned SORT_THREADS = 1024;
template <class Key> constexpr unsigned PASSES = sizeof(Key) < sizeof(Wide) ? 11 : 10;
template <class Key> constexpr unsigned TILE = 1U << PASSES<Key>;
constexpr unsigned THREADS = 256;
constexpr unsigned WARPS = THREADS / GPCI_WARP;
/* Tiles that one thread searches at once. */
constexpr unsigned SEARCHES = 4;

/* An outlet for some places of the order. */
struct Window {
    Outlet to;
    unsigned first;
    unsigned count;

    template <class It> __device__ void put(unsigned rank, It item) const
    {
        if (rank - first < count)
            store(to, rank - first, item);
    }
};

/* A warp places one item. */
template <class It>
__global__ __launch_bounds__(RANK_THREADS) void rank_items(gpci_sort_input from, Window to,
                                                           uint64_t limit, const uint64_t *live)
{
    gpci_await_earlier();
    using Key = typename It::Key;
    const auto count = static_cast<unsigned>(gpci_live_count(limit, live));
    const auto index = static_cast<unsigned>(gpci_thread_index() / GPCI_WARP);
    const Ties<Key> ties(from);
    const Key *keys = share_keys<Key>(
        count, [&](unsigned i) { return ties.least(load_key<Key>(from.pairs, i)); });
    if (index >= count)
        return;
    const It item = load<It>(from, index);
    const unsigned rank = warp_rank(keys, count, index);
    if (threadIdx.x % GPCI_WARP == 0)
        to.put(rank, item);
}

/* Sorts each tile in shared memory, by stretches that double in length. The last tile is padded
 * with the greatest code, which a stable sort leaves behind all real items. */
template <class It>
__global__ __launch_bounds__(SORT_THREADS) void sort_tiles(gpci_sort_input from, gpci_pairs to,
                                                           uint64_t limit, const uint64_t *live)
{
    gpci_await_earlier();
    using Key = typename It::Key;
    constexpr unsigned ITEMS = TILE<Key> / SORT_THREADS;
    __shared__ Key keys[2][TILE<Key>];
    __shared__ uint16_t origins[2][TILE<Key>];
    const auto count = static_cast<unsigned>(gpci_live_count(limit, live));
    const unsigned first = blockIdx.x * TILE<Key>;
    const Ties<Key> ties(from);
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < ITEMS; i++, at += SORT_THREADS) {
        keys[0][at] =
            first + at < count ? ties.least(load_key<Key>(from.pairs, first + at)) : ~Key{0};
        origins[0][at] = static_cast<uint16_t>(at);
    }
    __syncthreads();
#pragma unroll
    for (unsigned pass = 0; pass < PASSES<Key>; pass++) {
        const unsigned now = pass % 2;
        unsigned place[ITEMS];
#pragma unroll
        for (unsigned i = 0, at = threadIdx.x; i < ITEMS; i++, at += SORT_THREADS)
            place[i] = merged_place(keys[now], at, pass);
#pragma unroll
        for (unsigned i = 0, at = threadIdx.x; i < ITEMS; i++, at += SORT_THREADS) {
            keys[!now][place[i]] = keys[now][at];
            origins[!now][place[i]] = origins[now][at];
        }
        __syncthreads();
    }
    constexpr unsigned last = PASSES<Key> % 2;
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < ITEMS; i++, at += SORT_THREADS)
        if (first + at < count)
            store(to, first + at, load<It>(from, first + origins[last][at]));
}

/* How many keys of SEARCHES sorted tiles, from `tile` on, come before an item in `own`, which ties
 * with the keys from `least` to `greatest`. */
template <class Key>
__device__ unsigned rank_in_tiles(const Key *__restrict__ keys, unsigned count, unsigned tile,
                                  Key least, Key greatest, unsigned own)
{
    const auto earlier = [&](unsigned i) {
        return EarlierKeys<Key>(tile + i < own ? greatest : least, tile + i < own);
    };
    unsigned ends[SEARCHES];
#pragma unroll
    for (unsigned i = 0; i < SEARCHES; i++)
        ends[i] = (tile + i) * TILE<Key>;
#pragma unroll
    for (unsigned probe = 0; probe <= PASSES<Key>; probe++) {
        const unsigned step = max(TILE<Key> >> (probe + 1), 1U);
#pragma unroll
        for (unsigned i = 0; i < SEARCHES; i++)
            if (keys[min(ends[i] + step - 1, count - 1)] <= earlier(i).greatest)
                ends[i] += step;
    }
    unsigned sum = 0;
#pragma unroll
    for (unsigned i = 0; i < SEARCHES; i++)
        if (tile + i != own && earlier(i).any)
            sum += min(ends[i], count) - min((tile + i) * TILE<Key>, count);
    return sum;
}

/* Merges all sorted tiles at once. A block places 32 neighbouring items, whose searches take nearly
 * the same path, and its warps share out the tiles. */
template <class It>
__global__ __launch_bounds__(THREADS) void interleave_tiles(gpci_pairs from,
                                                            Ties<typename It::Key> ties, Window to,
                                                            uint64_t limit, const uint64_t *live)
{
    gpci_await_earlier();
    using Key = typename It::Key;
    __shared__ unsigned ranks[WARPS][GPCI_WARP];
    const auto count = static_cast<unsigned>(gpci_live_count(limit, live));
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const unsigned warp = threadIdx.x / GPCI_WARP;
    const unsigned index = blockIdx.x * GPCI_WARP + lane;
    if (index - lane >= count)
        return;
    const It item = load<It>(uncoded(from), min(index, count - 1));
    unsigned rank = 0;
    for (unsigned tile = warp * SEARCHES; tile * TILE<Key> < count; tile += WARPS * SEARCHES)
        rank += rank_in_tiles(static_cast<const Key *>(from.keys), count, tile,
                              ties.least(item.key), ties.greatest(item.key), index / TILE<Key>);
    ranks[warp][lane] = rank;
    __syncthreads();
    if (warp > 0 || index >= count)
        return;
    for (unsigned other = 1; other < WARPS; other++)
        rank += ranks[other][lane];
    to.put(rank + index % TILE<Key>, item);
}

template <class It>
gpc_status sort(gpci_handle *handle, const gpci_sort_job &job, gpci_pairs spare, Window to)
{
    using Key = typename It::Key;
    const gpci_pairs &from = job.from.pairs;
    const bool in_place = from.keys == job.to.keys || (It::PAIR && from.values == job.to.values);
    if (job.count <= MOST_RANKED<Key> && !in_place)
        return gpci_launch_early(handle, rank_items<It>, gpci_divide_up(job.count, RANK_WARPS),
                                 RANK_THREADS, 0, job.from, to, job.count, job.live);
    GPCI_TRY(gpci_launch_early(handle, sort_tiles<It>, gpci_divide_up(job.count, TILE<Key>),
                               SORT_THREADS, 0, job.from, spare, job.count, job.live));
    return gpci_launch_early(handle, interleave_tiles<It>, gpci_divide_up(job.count, GPCI_WARP),
                             THREADS, 0, spare, Ties<Key>(job.from), to, job.count, job.live);
}

} // namespace

gpc_status gpci_sort_small_gpu(gpci_handle *handle, const gpci_sort_job *job, gpci_pairs spare,
                               uint64_t first, uint64_t count)
{
    const Window to = {outlet_of(*job), static_cast<unsigned>(first), static_cast<unsigned>(count)};
    return with_item<true>(
        job->widths, [&](auto item) { return sort<decltype(item)>(handle, *job, spare, to); });
}
