/* One block sums the totals of all tiles. */
#include "core/block_sum.cuh"
#include "core/mailbox.cuh"
#include "core/overlap.cuh"
#include "core/totals.h"

using namespace gpci;

namespace
{

constexpr unsigned THREADS = 1024;
constexpr unsigned ITEMS = 8;

__global__ __launch_bounds__(THREADS) void sum_totals(uint64_t *totals, uint64_t count,
                                                      gpci_mailbox *box)
{
    gpci_await_earlier();
    __shared__ BlockSum<uint64_t, THREADS / GPCI_WARP> sum;
    uint64_t earlier = 0;
    for (uint64_t start = 0; start < count; start += THREADS * ITEMS) {
        const uint64_t first = start + threadIdx.x * ITEMS;
        uint64_t running[ITEMS];
        uint64_t mine = 0;
#pragma unroll
        for (unsigned i = 0; i < ITEMS; i++)
            running[i] = mine += first + i < count ? totals[first + i] : 0;
        uint64_t total = 0;
        const uint64_t before = earlier + sum.before(mine, total);
#pragma unroll
        for (unsigned i = 0; i < ITEMS; i++)
            if (first + i < count)
                totals[first + i] = before + running[i];
        earlier += total;
        __syncthreads();
    }
    if (box && threadIdx.x == 0)
        gpci_post_word(box, earlier);
}

} // namespace

gpc_status gpci_sum_totals_gpu(gpci_handle *handle, uint64_t *totals, uint64_t tiles, uint64_t *sum)
{
    return gpci_launch_for_word(handle, totals + tiles, sum, [&](gpci_mailbox *box) {
        return gpci_launch_early(handle, sum_totals, 1, THREADS, 0, totals + 1, tiles, box);
    });
}
