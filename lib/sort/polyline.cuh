/* The model of a lumpy tile: knots from a sample of its own, one for each thread, and a line within
 * each cell. Cells hold about as many items whatever the keys, and each has as many slots. */
#ifndef GPCI_SORT_POLYLINE_CUH
#define GPCI_SORT_POLYLINE_CUH

#include "core/partition.cuh"
#include "sort/ranking.cuh"
#include "sort/tiles.cuh"

namespace gpci::tiles
{

/* It lives in shared memory. Items that equal their cell's knot have its first few slots, and all
 * those of the empty cells that a repeated knot leaves before it. */
template <class S> struct Polyline {
    using Code = typename S::Code;
    static constexpr unsigned CELL_SLOTS = 2 * S::TILE / MAX_CELLS;
    static constexpr unsigned KNOT_SLOTS = (CELL_SLOTS + 7) / 8;
    static_assert(MAX_DEPTH % 2 == 1, "the last merge ends in `knots`");

    Code knots[MAX_CELLS];
    Tree<S> tree;
    /* Each is a float, whose lowest bits are the number of equal knots before the cell's. */
    uint32_t slopes[MAX_CELLS];

    /* It never falls as the distance rises, and stays under 2^126. */
    static __device__ __forceinline__ float real_of(Code distance)
    {
        if constexpr (sizeof distance == 4)
            return __uint2float_rz(distance);
        const float low = __ull2float_rz(static_cast<uint64_t>(distance));
        if constexpr (sizeof distance > 8)
            return __fmaf_rz(__ull2float_rz(static_cast<uint64_t>(distance >> 64)), 0x1p61F,
                             low / 8);
        return low;
    }

    /* The codes lie in [low, high]. It ends in a barrier. */
    __device__ __forceinline__ void fit(const Share<S> &mine, unsigned count, Code low, Code high)
    {
        const unsigned cell = opaque_thread();
        Code knot = high;
        uint32_t picked = 1U << cell % S::ITEMS;
        compute_now(picked); /* or it would become an index, and the codes go to local memory */
        for_each_item<S>(
            count, [&](unsigned k, unsigned) { knot = picked >> k & 1 ? mine.codes[k] : knot; });
        tree.nodes[cell] = cell == 0 ? low : knot;
        __syncwarp();
#pragma unroll
        for (unsigned pass = 0; pass < MAX_DEPTH; pass++) {
            const Code *from = pass % 2 ? knots : tree.nodes;
            (pass % 2 ? tree.nodes : knots)[merged_place(from, cell, pass)] = from[cell];
            if (4U << pass <= GPCI_WARP)
                __syncwarp();
            else
                __syncthreads();
        }
        knot = knots[cell];
        tree.plant(cell, MAX_DEPTH, knot);
        const Code width = (cell + 1 < MAX_CELLS ? knots[cell + 1] : high) - knot;
        /* The numerator leaves room for the error of the division and for the lowest bits. */
        const float slope = __fdividef((CELL_SLOTS - KNOT_SLOTS) * 0.999F, real_of(width | 1));
        const unsigned first =
            partition_point(0, cell, [&](unsigned i) { return knots[i] < knot; });
        slopes[cell] = __float_as_uint(slope) / MAX_CELLS * MAX_CELLS + (cell - first);
        __syncthreads();
    }

    /* Equal codes are spread over their slots: by origin if they have values, and else anyhow. */
    __device__ __forceinline__ unsigned slot_of(unsigned cell, Code code, unsigned origin) const
    {
        const Code distance = code - knots[cell];
        const uint32_t slope = slopes[cell];
        const uint32_t share = origin * (S::PAIRS ? UINT32_MAX / S::TILE : 0x9e3779b9U);
        const uint32_t borrowed = slope % MAX_CELLS * CELL_SLOTS;
        return cell * CELL_SLOTS +
               (distance == 0 ? __umulhi(share, borrowed + KNOT_SLOTS) - borrowed
                              : KNOT_SLOTS + static_cast<uint32_t>(real_of(distance) *
                                                                   __uint_as_float(slope)));
    }
};

} // namespace gpci::tiles

#endif
