/* Knots in shared memory, as a search tree that finds each item's cell. */
#ifndef GPCI_SORT_TREE_CUH
#define GPCI_SORT_TREE_CUH

#include "sort/tiles.cuh"

namespace gpci::tiles
{

constexpr unsigned MAX_DEPTH = 9; /* a thread for each cell */
constexpr unsigned MAX_CELLS = 1U << MAX_DEPTH;
static_assert(MAX_CELLS == THREADS);

/* It lies level by level, so the upper ones don't share a memory bank. A path is a byte offset in a
 * level, with its first turn as its lowest bit. So a step is a load, a comparison and an addition,
 * and a whole path is its cell backwards. */
template <class S> struct Tree {
    using Code = typename S::Code;
    Code nodes[MAX_CELLS];

    /* The least code of a cell, from 1. */
    __device__ __forceinline__ void plant(unsigned cell, unsigned depth, Code floor)
    {
        nodes[__brev(cell) >> (32 - depth)] = floor;
    }

    __device__ __forceinline__ uint32_t turns_right(unsigned level, uint32_t path, Code code) const
    {
        const auto *row = reinterpret_cast<const char *>(nodes + (1U << level));
        return *reinterpret_cast<const Code *>(row + (level > 0 ? path : 0)) <= code;
    }

    static __device__ __forceinline__ uint32_t right_turn(unsigned level)
    {
        return sizeof(Code) << level;
    }

    static __device__ __forceinline__ uint32_t cell_of(uint32_t path, unsigned depth)
    {
        return __brev(path) >> (32 - depth - gpci_log2(sizeof(Code)));
    }

    __device__ __forceinline__ void classify(unsigned depth, const Share<S> &mine,
                                             uint32_t (&cells)[S::ITEMS]) const
    {
#pragma unroll
        for (uint32_t &path : cells)
            path = 0;
#pragma unroll
        for (unsigned level = 0; level < MAX_DEPTH; level++) {
            if (level > 0 && level >= depth)
                break;
#pragma unroll
            for (unsigned k = 0; k < S::ITEMS; k++)
                asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p add.u32 %0, %0, %2; }"
                    : "+r"(cells[k])
                    : "r"(turns_right(level, cells[k], mine.codes[k])), "r"(right_turn(level)));
        }
#pragma unroll
        for (uint32_t &path : cells)
            path = cell_of(path, depth);
    }
};

} // namespace gpci::tiles

#endif
