/* A block's sums over a stretch of numbers. Every thread makes these calls. */
#ifndef GPCI_CORE_TOTALS_CUH
#define GPCI_CORE_TOTALS_CUH

#include "core/block_sum.cuh"

namespace gpci
{

constexpr unsigned SUMMED_BY_A_THREAD = 8;

/* Calls set(i, sum) with `earlier` and the numbers from get(begin) through get(i), for each i below
 * `end`. Returns the sum with all. */
template <unsigned THREADS, class Get, class Set>
__device__ __forceinline__ uint64_t sum_through(Get get, Set set, uint64_t begin, uint64_t end,
                                                uint64_t earlier)
{
    constexpr unsigned ITEMS = SUMMED_BY_A_THREAD;
    __shared__ BlockSum<uint64_t, THREADS / GPCI_WARP> sum;
    for (uint64_t start = begin; start < end; start += THREADS * ITEMS) {
        const uint64_t first = start + threadIdx.x * ITEMS;
        uint64_t running[ITEMS];
        uint64_t mine = 0;
#pragma unroll
        for (unsigned i = 0; i < ITEMS; i++)
            running[i] = mine += first + i < end ? get(first + i) : 0;
        uint64_t total = 0;
        const uint64_t before = earlier + sum.before(mine, total);
#pragma unroll
        for (unsigned i = 0; i < ITEMS; i++)
            if (first + i < end)
                set(first + i, before + running[i]);
        earlier += total;
        __syncthreads();
    }
    return earlier;
}

} // namespace gpci

#endif
