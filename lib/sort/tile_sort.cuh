/* A block sorts up to a tile of items in shared memory, stably. A straight line or a polyline
 * predicts each item's slot, the slots are counted, and the few items that share one are compared.
 * With values, an item's origin in the tile counts as the fraction of its code, which spreads equal
 * keys over the slots. */
#ifndef GPCI_SORT_TILE_SORT_CUH
#define GPCI_SORT_TILE_SORT_CUH

#include "sort/refine.cuh"

namespace gpci::tiles
{

/* From codes in [low, high] to slots below 2 * TILE - 1. */
template <class S> struct Line {
    using Code = typename S::Code;
    static constexpr unsigned BITS = 8 * sizeof(Code);
    static constexpr unsigned SLOTS = 2 * S::TILE;
    Code low;
    unsigned shift;
    uint32_t slope;
    uint32_t origin_scale;

    __device__ __forceinline__ Line(Code least, Code greatest) : low(least)
    {
        const Code width = (greatest - least) | 1;
        shift = BITS - 1 - highest_bit(width);
        const uint32_t step =
            shift > BITS - 32 ? 1U << (shift - (BITS - 32)) : 1; /* between codes */
        origin_scale = step / S::TILE;
        const uint32_t last = static_cast<uint32_t>(width << shift >> (BITS - 32)) + (step - 1);
        /* The numerator leaves room for the error of the division. */
        slope = static_cast<uint32_t>(__fdividef((SLOTS - 2) * 0x1p32F, static_cast<float>(last)));
    }

    __device__ __forceinline__ unsigned slot_of(Code code, unsigned origin) const
    {
        const auto position = static_cast<uint32_t>((code - low) << shift >> (BITS - 32));
        return __umulhi(position + (S::PAIRS ? origin * origin_scale : 0), slope);
    }
};

/* Tuned on an H200. Comparing costs more than a round of refinement where the items of a quarter of
 * the threads come after so many others in their slots, on average. */
constexpr unsigned MANY_TURNS = 24;

/* Comes before either sort, with a barrier between them. */
template <class S> __device__ __forceinline__ void clear_for_sort(Slots<S> &slots, unsigned count)
{
#pragma unroll
    for (unsigned c = 0; c < Slots<S>::template Counters<S::ITEMS>::CHUNKS; c++)
        slots.template chunks<S::ITEMS>()[c * THREADS + threadIdx.x] = {};
    slots.clear_slots(count);
}

/* It has the highest bit of the thread's greatest turn. */
template <unsigned N> __device__ __forceinline__ unsigned all_turns(const uint32_t (&places)[N])
{
    uint32_t all = 0;
#pragma unroll
    for (const uint32_t place : places)
        all |= place;
    return turn_of(all);
}

/* Once all items have joined their slots, and passed a barrier, this moves them there. It ends in
 * one. */
template <class S>
__device__ __forceinline__ void fill_slots(Slots<S> &slots, Share<S> &mine, unsigned count,
                                           uint32_t (&places)[S::ITEMS], Order order,
                                           typename S::Code low = 0)
{
    slots.template turn_counts_to_starts<S::ITEMS>();
    slots.put_sentinels(count);
    __syncthreads();
    for_each_item<S>(count, [&](unsigned k, unsigned) { places[k] = slots.locate(places[k]); });
    if (Slots<S>::PACKS && order == Order::PACKED) {
        for_each_item<S>(count, [&](unsigned k, unsigned i) {
            slots.template land_in_sparse<true>(places[k], (mine.codes[k] - low) * S::TILE + i, 0);
        });
        __syncthreads();
        return;
    }
    if (order == Order::SPARSE) {
        for_each_item<S>(count, [&](unsigned k, unsigned i) {
            slots.land_in_sparse(places[k], mine.codes[k], i);
        });
        __syncthreads();
        return;
    }
    uint32_t turns = 0, sum = 0;
    for_each_item<S>(count, [&](unsigned k, unsigned i) {
        turns |= places[k];
        sum += places[k];
        slots.land(places[k], mine.codes[k], i);
    });
    if (__syncthreads_or(turn_of(turns) >= LONG_SLOT) ||
        __syncthreads_count(turn_of(sum) >= MANY_TURNS * S::ITEMS) > int{THREADS / 4})
        refine(mine, LONG_SLOT);
}

/* These leave the block's codes, which lie in [low, high], in short slots. Each passes a barrier
 * before it writes any, and ends in one. */

template <class S>
__device__ __forceinline__ Order sort_by_line(Slots<S> &slots, Share<S> &mine, unsigned count,
                                              typename S::Code low, typename S::Code high)
{
    const Line<S> line(low, high);
    uint32_t places[S::ITEMS] = {};
    for_each_item<S>(count, [&](unsigned k, unsigned i) {
        places[k] = slots.join(line.slot_of(mine.codes[k], i));
    });
    const Order order = __syncthreads_or(all_turns(places) >= SPARSE_SLOT)       ? Order::DENSE
                        : Slots<S>::PACKS && high - low <= S::MAX_CODE / S::TILE ? Order::PACKED
                                                                                 : Order::SPARSE;
    fill_slots(slots, mine, count, places, order, low);
    return order;
}

/* Their order is dense. */
template <class S>
__device__ __forceinline__ void sort_by_polyline(Slots<S> &slots, Share<S> &mine, unsigned count,
                                                 typename S::Code low, typename S::Code high)
{
    uint32_t places[S::ITEMS];
    __syncthreads();
    slots.polyline.fit(mine, count, low, high);
    slots.polyline.tree.classify(MAX_DEPTH, mine.codes, places);
    for_each_item<S>(count, [&](unsigned k, unsigned i) {
        places[k] = slots.polyline.slot_of(places[k], mine.codes[k], i);
    });
    for_each_item<S>(count, [&](unsigned k, unsigned) { places[k] = slots.join(places[k]); });
    __syncthreads();
    fill_slots(slots, mine, count, places, Order::DENSE);
}

} // namespace gpci::tiles

#endif
