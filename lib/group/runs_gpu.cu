/* Runs on a GPU: marking their heads. */
#include "core/block_sum.cuh"
#include "core/mailbox.cuh"
#include "core/overlap.cuh"
#include "group/plain.cuh"
#include "group/runs.h"

using namespace gpci;

namespace
{

/* Tuned on an H100. */
constexpr unsigned THREADS = 512;
constexpr unsigned WARPS = THREADS / GPCI_WARP;
constexpr unsigned ITEMS = GPCI_RUN_TILE_WORDS / WARPS;

/* A warp marks ITEMS words, and keeps one in each of its first lanes. */
template <unsigned BYTES>
__global__ __launch_bounds__(THREADS) void mark_heads(gpci_runs runs, gpci_column column, bool adds,
                                                      gpci_mailbox *box)
{
    gpci_await_earlier();
    __shared__ BlockSum<uint32_t, WARPS> sum;
    const gpci_column sorted = as_plain<BYTES>(column);
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const uint64_t first = gpci_thread_index() / GPCI_WARP * ITEMS;
    uint32_t own = 0;
    if (runs.length > 0) {
#pragma unroll
        for (unsigned i = 0; i < ITEMS; i++) {
            const uint64_t place = (first + i) * GPCI_RUN_WORD + lane;
            own |= (gpci_starts_run(&sorted, gpci_min(place, runs.length - 1)) &
                    unsigned{place < runs.length})
                   << i;
        }
    }
    uint32_t heads = 0;
#pragma unroll
    for (unsigned i = 0; i < ITEMS; i++) {
        const uint32_t word = __ballot_sync(GPCI_ALL_LANES, (own >> i & 1) != 0);
        heads = lane == i ? word : heads;
    }
    const uint32_t closing =
        first + lane == runs.length / GPCI_RUN_WORD ? 1U << runs.length % GPCI_RUN_WORD : 0;
    if (adds && lane < ITEMS)
        heads |= runs.words[first + lane].heads & ~closing;
    uint32_t total = 0;
    const uint32_t before = sum.before(gpci_popcount(heads), total);
    if (lane < ITEMS)
        runs.words[first + lane] = {heads | closing, before};
    if (threadIdx.x == 0)
        runs.before_tile[blockIdx.x + 1] = total;
    if (gpci_thread_index() == 0)
        runs.before_tile[0] = 0;
    if (box && threadIdx.x == 0)
        gpci_post<uint64_t>(box, total);
}

} // namespace

gpc_status gpci_mark_runs_gpu(gpci_handle *handle, const gpci_runs *runs, const gpci_column *sorted,
                              bool adds, uint64_t *count)
{
    const uint64_t tiles = gpci_run_tiles(runs->length);
    const auto launch = [&](gpci_mailbox *box) {
        return with_plain(plain_bytes(*sorted), [&](auto bytes) {
            return gpci_launch_early(handle, mark_heads<bytes.value>, tiles, THREADS, 0, *runs,
                                     *sorted, adds, box);
        });
    };
    return gpci_launch_for_word(handle, runs->count, tiles == 1 ? count : nullptr, launch);
}
