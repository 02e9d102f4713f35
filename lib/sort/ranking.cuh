/* The order of a few thousand keys, in one launch: every block holds them all, and each warp counts
 * those that come before one. Sorted stretches are merged by such counts too. */
#ifndef GPCI_SORT_RANKING_CUH
#define GPCI_SORT_RANKING_CUH

#include "core/launch.cuh"
#include "sort/methods.h"

namespace gpci
{

constexpr unsigned RANK_THREADS = 1024;
constexpr unsigned RANK_WARPS = RANK_THREADS / GPCI_WARP;
template <class Key> constexpr unsigned MOST_RANKED = GPCI_MOST_RANKED(sizeof(Key));

/* Puts key_at(i) for each i below `count` in shared memory. Ends in a barrier. */
template <class Key, class KeyAt>
static __device__ const Key *share_keys(unsigned count, KeyAt key_at)
{
    constexpr unsigned ITEMS = MOST_RANKED<Key> / RANK_THREADS;
    __shared__ Key keys[MOST_RANKED<Key>];
    Key mine[ITEMS];
#pragma unroll
    for (unsigned k = 0, i = threadIdx.x; k < ITEMS; k++, i += RANK_THREADS)
        mine[k] = i < count ? key_at(i) : 0;
#pragma unroll
    for (unsigned k = 0; k < ITEMS; k++)
        keys[threadIdx.x + k * RANK_THREADS] = mine[k];
    __syncthreads();
    return keys;
}

/* The place of keys[index] in a stable order. */
template <class Key>
static __device__ unsigned warp_rank(const Key *keys, unsigned count, unsigned index)
{
    /* Signed indices can't wrap, which lets the compiler unroll these loops. */
    const auto lane = static_cast<int>(threadIdx.x % GPCI_WARP);
    const Key key = keys[index];
    unsigned rank = 0;
    for (int other = lane; other < static_cast<int>(index); other += int{GPCI_WARP})
        rank += keys[other] <= key;
    for (int other = static_cast<int>(index) + lane; other < static_cast<int>(count);
         other += int{GPCI_WARP})
        rank += keys[other] < key;
    for (int distance = GPCI_WARP / 2; distance > 0; distance /= 2)
        rank += __shfl_xor_sync(GPCI_ALL_LANES, rank, distance);
    return rank;
}

/* The keys that come before an item in a stable order, as a range that one comparison tests. */
template <class Key> struct EarlierKeys {
    Key greatest;
    bool any; /* if not, `greatest` means nothing */

    __device__ EarlierKeys(Key key, bool and_equal)
        : greatest(key - !and_equal), any(and_equal || key > 0)
    {
    }
};

/* The place of the key at `at` once its stretch, of 2^pass, is merged with the neighbouring one. */
template <class Key>
__device__ __forceinline__ unsigned merged_place(const Key *keys, unsigned at, unsigned pass)
{
    const unsigned length = 1U << pass;
    const EarlierKeys<Key> earlier(keys[at], at & length);
    const unsigned start = (at ^ length) & ~(length - 1);
    /* In bytes, which leaves each step a load, a comparison and an addition. */
    unsigned offset = start * sizeof(Key);
#pragma unroll
    for (unsigned probe = 0; probe <= pass; probe++) {
        const unsigned step = max(length >> (probe + 1), 1U);
        const char *base = reinterpret_cast<const char *>(keys + step - 1);
        if (*reinterpret_cast<const Key *>(base + offset) <= earlier.greatest)
            offset += step * sizeof(Key);
    }
    return (at & ~length) + (earlier.any ? offset / sizeof(Key) - start : 0);
}

} // namespace gpci

#endif
