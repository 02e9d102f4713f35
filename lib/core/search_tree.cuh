/* A search tree in shared memory, which finds the cells of a thread's codes. */
#ifndef GPCI_CORE_SEARCH_TREE_CUH
#define GPCI_CORE_SEARCH_TREE_CUH

#include "core/launch.cuh"

namespace gpci
{

/* A tree of some depth, from 1, has 2^depth cells. It lies level by level, so the upper ones don't
 * share a memory bank. A path is a byte offset in a level, with its first turn as its lowest bit.
 * So a step is a load, a comparison and an addition, and a whole path is its cell backwards. */
template <class Code, unsigned MOST_DEPTH> struct SearchTree {
    Code nodes[1U << MOST_DEPTH];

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

    /* Finds the last cell whose floor is at most each code. */
    template <unsigned N>
    __device__ __forceinline__ void classify(unsigned depth, const Code (&codes)[N],
                                             uint32_t (&cells)[N]) const
    {
#pragma unroll
        for (uint32_t &path : cells)
            path = 0;
#pragma unroll
        for (unsigned level = 0; level < MOST_DEPTH; level++) {
            if (level > 0 && level >= depth)
                break;
#pragma unroll
            for (unsigned k = 0; k < N; k++)
                asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p add.u32 %0, %0, %2; }"
                    : "+r"(cells[k])
                    : "r"(turns_right(level, cells[k], codes[k])), "r"(right_turn(level)));
        }
#pragma unroll
        for (uint32_t &path : cells)
            path = cell_of(path, depth);
    }
};

} // namespace gpci

#endif
