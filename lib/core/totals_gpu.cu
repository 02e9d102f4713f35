/* One block sums the totals of all tiles, unless they are very many. */
#include "core/mailbox.cuh"
#include "core/overlap.cuh"
#include "core/totals.cuh"
#include "core/totals.h"

using namespace gpci;

namespace
{

constexpr unsigned THREADS = 1024;
constexpr uint64_t SHARE = THREADS * SUMMED_BY_A_THREAD;
/* More shares take one block longer than two more launches do. */
constexpr uint64_t MOST_SHARES_ALONE = 3;

/* Of every `stride`-th number: all, or with more than one block, each share by itself. */
__global__ __launch_bounds__(THREADS) void sum_totals(uint64_t *totals, uint64_t count,
                                                      uint64_t stride, gpci_mailbox *box)
{
    gpci_await_earlier();
    const uint64_t begin = blockIdx.x * SHARE;
    const uint64_t all =
        sum_through<THREADS>([&](uint64_t i) { return totals[i * stride]; },
                             [&](uint64_t i, uint64_t sum) { totals[i * stride] = sum; }, begin,
                             gridDim.x > 1 ? gpci_min(begin + SHARE, count) : count, 0);
    if (box && threadIdx.x == 0)
        gpci_post(box, all);
}

/* The last number of each whole share is done. */
__global__ __launch_bounds__(THREADS) void add_earlier_shares(uint64_t *totals, uint64_t count)
{
    gpci_await_earlier();
    const uint64_t i = SHARE + gpci_thread_index();
    if (i < count && (i + 1) % SHARE > 0)
        totals[i] += totals[i - i % SHARE - 1];
}

} // namespace

gpc_status gpci_sum_totals_gpu(gpci_handle *handle, uint64_t *totals, uint64_t tiles, uint64_t *sum)
{
    const auto launch = [&](uint64_t blocks, uint64_t *first, uint64_t count, uint64_t stride,
                            gpci_mailbox *box) {
        return gpci_launch_early(handle, sum_totals, blocks, THREADS, 0, first, count, stride, box);
    };
    if (sum || tiles <= MOST_SHARES_ALONE * SHARE)
        return gpci_launch_for_word(handle, totals + tiles, sum, [&](gpci_mailbox *box) {
            return launch(1, totals + 1, tiles, 1, box);
        });
    GPCI_TRY(launch(gpci_divide_up(tiles, SHARE), totals + 1, tiles, 1, nullptr));
    GPCI_TRY(launch(1, totals + SHARE, tiles / SHARE, SHARE, nullptr));
    return gpci_launch_early(handle, add_earlier_shares, gpci_divide_up(tiles - SHARE, THREADS),
                             THREADS, 0, totals + 1, tiles);
}
