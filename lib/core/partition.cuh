/* Searches for the first index in [low, high) at which `is_before` is false, or `high`. It must be
 * true up to some index and false from there on. */
#ifndef GPCI_CORE_PARTITION_CUH
#define GPCI_CORE_PARTITION_CUH

#include "core/launch.cuh"

namespace gpci
{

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

/* A whole warp finds it in a fifth of the trips to memory. */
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

} // namespace gpci

#endif
