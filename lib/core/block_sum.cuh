/* Running sums over a warp and over a block. */
#ifndef GPCI_CORE_BLOCK_SUM_CUH
#define GPCI_CORE_BLOCK_SUM_CUH

#include "core/launch.cuh"

namespace gpci
{

template <unsigned LANES, class Number> __device__ __forceinline__ Number running_sum(Number number)
{
#pragma unroll
    for (unsigned step = 1; step < LANES; step *= 2) {
        const Number earlier = __shfl_up_sync(GPCI_ALL_LANES, number, step);
        number += threadIdx.x % GPCI_WARP >= step ? earlier : 0;
    }
    return number;
}

/* It lives in shared memory. */
template <class Number, unsigned WARPS> struct BlockSum {
    Number of_warp[WARPS];

    /* The sum over the threads before this one. It holds one barrier, and needs another before its
     * next use. */
    __device__ __forceinline__ Number before(Number mine, Number &total)
    {
        const unsigned lane = threadIdx.x % GPCI_WARP;
        const unsigned warp = threadIdx.x / GPCI_WARP;
        const Number in_warp = running_sum<GPCI_WARP>(mine);
        if (lane == GPCI_WARP - 1)
            of_warp[warp] = in_warp;
        __syncthreads();
        const Number whole_warp = of_warp[lane % WARPS];
        const Number warps = running_sum<WARPS>(whole_warp);
        total = __shfl_sync(GPCI_ALL_LANES, warps, WARPS - 1);
        return __shfl_sync(GPCI_ALL_LANES, warps - whole_warp, static_cast<int>(warp)) + in_warp -
               mine;
    }
};

} // namespace gpci

#endif
