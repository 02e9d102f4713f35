/* A block makes one window of the stable merge of two sorted arrays, by merge path. */
#ifndef GPCI_SORT_MERGE_CUH
#define GPCI_SORT_MERGE_CUH

#include "core/items.h"
#include "core/partition.cuh"

#include <cub/thread/thread_load.cuh>

namespace gpci
{

constexpr unsigned MERGE_THREADS = 256;
/* Odd, so that the threads start in different banks of shared memory. */
template <class Key> constexpr unsigned MERGE_ITEMS = sizeof(Key) < sizeof(Wide) ? 11 : 7;
template <class Key> constexpr unsigned MERGE_WINDOW = MERGE_THREADS * MERGE_ITEMS<Key>;

/* Both have the same coding. Of equal keys, those of `upper` come first. */
template <class It> struct MergeInputs {
    const typename It::Key *upper_keys;
    const typename It::Key *lower_keys;
    const typename It::Value *upper_values;
    const typename It::Value *lower_values;
    uint64_t upper_count;
    uint64_t lower_count;
    gpci_coding coding;
};

/* Past the first-level cache, since other blocks of the launch may have written it. */
template <class Word> static __device__ __forceinline__ Word load_fresh(const Word *word)
{
    return cub::ThreadLoad<cub::LOAD_CG>(word);
}

/* How many of a merge's first `count` items come from its upper array. */
template <class It>
static __device__ uint64_t upper_share(const MergeInputs<It> &in, uint64_t count)
{
    return warp_partition_point(
        count - gpci_min(count, in.lower_count), gpci_min(count, in.upper_count), [&](uint64_t i) {
            return encode(in.coding, load_fresh(in.upper_keys + i)) <=
                   encode(in.coding, load_fresh(in.lower_keys + (count - 1 - i)));
        });
}

/* `keys` holds two sorted stretches, parted at `middle`. Notes where each item of their merge comes
 * from, MERGE_ITEMS of them in each thread. */
template <class Key>
static __device__ void trace_merge(const Key *keys, unsigned middle, unsigned count,
                                   uint16_t *origins)
{
    const unsigned first = min(threadIdx.x * MERGE_ITEMS<Key>, count);
    unsigned up =
        partition_point(first - min(first, count - middle), min(first, middle),
                        [&](unsigned i) { return keys[i] <= keys[middle + first - 1 - i]; });
    unsigned low = middle + first - up;
    Key upper = keys[min(up, count - 1)];
    Key lower = keys[min(low, count - 1)];
#pragma unroll
    for (unsigned i = 0; i < MERGE_ITEMS<Key>; i++) {
        const bool from_upper = up < middle && (low >= count || upper <= lower);
        const unsigned origin = from_upper ? up++ : low++;
        origins[threadIdx.x * MERGE_ITEMS<Key> + i] = static_cast<uint16_t>(origin);
        const Key next = keys[min(origin + 1, count - 1)];
        upper = from_upper ? next : upper;
        lower = from_upper ? lower : next;
    }
}

/* Calls emit(index, item) for `count` items of the merge from `first` on: at least one, and at most
 * MERGE_WINDOW. */
template <class It, class Emit>
static __device__ __forceinline__ void merge_window(const MergeInputs<It> &in, uint64_t first,
                                                    unsigned count, Emit emit)
{
    using Key = typename It::Key;
    constexpr unsigned ITEMS = MERGE_ITEMS<Key>;
    __shared__ Key keys[MERGE_WINDOW<Key>];
    __shared__ uint16_t origins[MERGE_WINDOW<Key>];
    __shared__ uint64_t shares[2];
    if (const unsigned warp = threadIdx.x / GPCI_WARP; warp < 2) {
        const uint64_t share = upper_share(in, first + warp * count);
        if (threadIdx.x % GPCI_WARP == 0)
            shares[warp] = share;
    }
    __syncthreads();

    const auto middle = static_cast<unsigned>(shares[1] - shares[0]);
    const uint64_t upper_first = shares[0];
    const uint64_t lower_first = first - upper_first;
    const auto fetch = [&](const auto *upper, const auto *lower, unsigned at) {
        return load_fresh(at < middle ? upper + upper_first + at
                                      : lower + lower_first + (at - middle));
    };
    Key staged[ITEMS];
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < ITEMS; i++, at += MERGE_THREADS)
        staged[i] = fetch(in.upper_keys, in.lower_keys, min(at, count - 1));
#pragma unroll
    for (unsigned i = 0; i < ITEMS; i++)
        keys[threadIdx.x + i * MERGE_THREADS] = encode(in.coding, staged[i]);
    __syncthreads();
    trace_merge(keys, middle, count, origins);
    __syncthreads();

    It items[ITEMS];
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < ITEMS; i++, at += MERGE_THREADS) {
        const unsigned origin = origins[min(at, count - 1)];
        items[i].key = keys[origin];
        if constexpr (It::PAIR)
            items[i].value = fetch(in.upper_values, in.lower_values, origin);
    }
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < ITEMS; i++, at += MERGE_THREADS)
        if (at < count)
            emit(first + at, items[i]);
}

} // namespace gpci

#endif
