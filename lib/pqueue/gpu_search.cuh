/* What the queue's kernels share: typed access to items, and searches of sorted arrays. */
#ifndef GPCI_PQUEUE_GPU_SEARCH_CUH
#define GPCI_PQUEUE_GPU_SEARCH_CUH

#include "core/launch.cuh"
#include "pqueue/primitives.h"

#include <type_traits>

namespace gpci_pqueue
{

/* In a block, unless a kernel says otherwise. */
constexpr unsigned THREADS = 256;
constexpr unsigned WARPS = THREADS / GPCI_WARP;

struct no_value {
};

template <class Key, class Value> struct item {
    using key_type = Key;
    using value_type = Value;
    static constexpr bool has_value = !std::is_same_v<Value, no_value>;
    Key key;
    Value value;
};

/* Calls `launch` with an item of the shape, which stands for its type. */
template <class Launch> static gpc_status with_item(gpci_shape shape, Launch launch)
{
    auto with_key = [&](auto key) {
        using Key = decltype(key);
        return shape.value_bytes == 0   ? launch(item<Key, no_value>{})
               : shape.value_bytes == 4 ? launch(item<Key, uint32_t>{})
                                        : launch(item<Key, uint64_t>{});
    };
    return shape.key_bytes == 4 ? with_key(uint32_t{}) : with_key(uint64_t{});
}

template <class Key> static __device__ Key load_key(const gpci_items &items, uint64_t index)
{
    Key bits = static_cast<const Key *>(items.keys)[index];
    if constexpr (sizeof(Key) == 4)
        return gpci_encode32(items.coding, bits);
    else
        return gpci_encode64(items.coding, bits);
}

template <class Value> static __device__ Value load_value(const gpci_items &items, uint64_t index)
{
    if constexpr (!std::is_same_v<Value, no_value>)
        if (items.values)
            return static_cast<const Value *>(items.values)[index];
    return Value{};
}

template <class Item> static __device__ Item load(const gpci_items &items, uint64_t index)
{
    return {load_key<typename Item::key_type>(items, index),
            load_value<typename Item::value_type>(items, index)};
}

template <class Item> static __device__ void store(const gpci_items &items, uint64_t index, Item it)
{
    if constexpr (sizeof it.key == 4)
        static_cast<uint32_t *>(items.keys)[index] = gpci_decode32(items.coding, it.key);
    else
        static_cast<uint64_t *>(items.keys)[index] = gpci_decode64(items.coding, it.key);
    if constexpr (Item::has_value)
        static_cast<typename Item::value_type *>(items.values)[index] = it.value;
}

/* Writes item `index` of a sorted result. */
template <class Item> static __device__ void emit(const gpci_outlet &to, uint64_t index, Item it)
{
    if (index < to.popped_count)
        store(to.popped, index, it);
    else
        store(gpci_items{to.kept.keys, to.kept.values, {}}, index, it);
}

/* The first index in [low, high) at which `is_before` is false, or `high`. It must be true up to
 * some index and false from there on. */
template <class Test>
static __device__ unsigned partition_point(unsigned low, unsigned high, Test is_before)
{
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (is_before(middle))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The same, found by a whole warp in a fifth of the trips to memory. */
template <class Test>
static __device__ uint64_t warp_partition_point(uint64_t low, uint64_t high, Test is_before)
{
    while (low < high) {
        uint64_t step = (high - low + GPCI_WARP - 1) / GPCI_WARP;
        uint64_t probe = low + (threadIdx.x % GPCI_WARP + 1) * step - 1;
        low +=
            step * gpci_popcount(__ballot_sync(GPCI_ALL_LANES, probe < high && is_before(probe)));
        high = gpci_min(high, low + step - 1);
    }
    return low;
}

template <class Key>
static __device__ uint64_t warp_count_below(const void *keys, uint64_t count, Key bound)
{
    return warp_partition_point(
        0, count, [&](uint64_t i) { return static_cast<const Key *>(keys)[i] < bound; });
}

} // namespace gpci_pqueue

#endif
