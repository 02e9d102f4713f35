/* The quantiles of a few thousand items, in one launch: a warp ranks each item, and writes those
 * that start at it. */
#include "select/lanes.cuh"
#include "select/quantile.h"
#include "sort/ranking.cuh"

using namespace gpci;

namespace
{

/* The code that follows the one of that rank. */
template <class Code>
__device__ Code next_after(const Code *codes, unsigned length, Code code, unsigned rank)
{
    unsigned through = 0;
    Code next = ABSENT<Code>;
    for (unsigned i = threadIdx.x % GPCI_WARP; i < length; i += GPCI_WARP) {
        through += codes[i] <= code;
        next = codes[i] > code ? min(next, codes[i]) : next;
    }
    return Lanes{}.sum(through) > rank + 1 ? code : Lanes{}.least(next);
}

template <class Code>
__global__ void __launch_bounds__(RANK_THREADS)
    rank_kernel(const __grid_constant__ gpci_quantile_job job)
{
    __shared__ BlockSum<uint32_t, RANK_WARPS> sum;
    const gpci_column &items = job.rows.items;
    const auto length = static_cast<unsigned>(items.length);
    uint32_t mine = 0, all = 0; /* nulls in the upper half, and numbers in the lower */
    const Code *codes = share_keys<Code>(length, [&](unsigned i) {
        const Code code = Reader<Code>{items}.code_of(static_cast<Code>(gpci_item_at(&items, i)));
        const bool is_null = gpci_is_null(&items, i);
        mine += is_null ? 1U << 16 : code <= job.greatest;
        return is_null ? ABSENT<Code> : code;
    });
    sum.before(mine, all);
    const gpci_row_counts counts = {length - (all >> 16), all & UINT16_MAX};
    const auto index = static_cast<unsigned>(gpci_thread_index() / GPCI_WARP);
    if (index >= length)
        return;
    const unsigned rank = warp_rank(codes, length, index);
    for (unsigned first = 0; first < job.share_count; first += GPCI_WARP) {
        const unsigned share = min(first + threadIdx.x % GPCI_WARP, job.share_count - 1);
        const gpci_quantile_ranks ranks =
            gpci_wanted_ranks(&job, share, gpci_max(counts.numbers, 1));
        const bool is_own = ranks.low == rank && share == first + threadIdx.x % GPCI_WARP;
        const Code next = __any_sync(GPCI_ALL_LANES, is_own && ranks.high != rank)
                              ? next_after(codes, length, codes[index], rank)
                              : 0;
        if (is_own)
            gpci_finish_share(&job, 0, share, counts, codes[index],
                              ranks.high == rank ? codes[index] : next);
    }
}

} // namespace

gpc_status gpci_rank_quantiles_gpu(gpci_handle *handle, const gpci_quantile_job *job)
{
    return with_code(job->rows.items, [&](auto code) {
        static_assert(GPCI_MOST_RANKED_ITEMS <= MOST_RANKED<decltype(code)>);
        return gpci_launch(handle, rank_kernel<decltype(code)>,
                           gpci_divide_up(job->rows.length, RANK_WARPS), RANK_THREADS, 0, *job);
    });
}
