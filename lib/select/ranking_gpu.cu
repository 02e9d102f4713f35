/* The quantiles of short rows, in one launch: each item counts those that come before it. */
#include "select/lanes.cuh"
#include "select/quantile.h"
#include "sort/ranked_rows.cuh"
#include "sort/ranking.cuh"

using namespace gpci;

namespace
{

/* A block sorts its rows, and a thread then reads each quantile off. */
template <class Code>
__global__ void __launch_bounds__(RowTiles::THREADS)
    rank_by_threads(const __grid_constant__ gpci_quantile_job job, const RowTiles tiles)
{
    __shared__ Code codes[RowTiles::MOST_ITEMS], sorted[RowTiles::MOST_ITEMS];
    const gpci_column &column = job.rows.items;
    const uint64_t first = tiles.first_row() * tiles.length;
    const Reader<Code> reader = {column};
    Code items[RowTiles::EACH];
    const unsigned count = tiles.fetch(reader, items);
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < RowTiles::EACH; i++, at += RowTiles::THREADS)
        codes[at] = at < count && gpci_is_null(&column, first + at) ? ABSENT<Code>
                                                                    : reader.code_of(items[i]);
    __syncthreads();
    for (unsigned at = threadIdx.x; at < count; at += RowTiles::THREADS) {
        const unsigned start = tiles.row_of(at) * tiles.length;
        sorted[start + tiles.rank(codes + start, at - start)] = codes[at];
    }
    __syncthreads();
    for (unsigned i = threadIdx.x; i < tiles.own_rows() * job.share_count; i += RowTiles::THREADS) {
        const unsigned row = i / job.share_count, share = i % job.share_count;
        const Code *own = sorted + row * tiles.length;
        unsigned present = tiles.length;
        for (unsigned at = 0; column.validity && at < tiles.length; at++)
            present -= gpci_is_null(&column, first + row * tiles.length + at);
        finish_sorted_share(job, tiles.first_row() + row, share, present,
                            [&](unsigned place) { return own[place]; });
    }
}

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

/* A warp ranks one item, and writes the quantiles that start at it. */
template <class Code>
__global__ void __launch_bounds__(RANK_THREADS)
    rank_by_warps(const __grid_constant__ gpci_quantile_job job, unsigned blocks_each)
{
    __shared__ BlockSum<uint32_t, RANK_WARPS> sum;
    const gpci_column &items = job.rows.items;
    const auto length = static_cast<unsigned>(job.rows.length);
    const unsigned row = blockIdx.x / blocks_each;
    uint32_t mine = 0, all = 0; /* nulls in the upper half, and numbers in the lower */
    const Code *codes = share_keys<Code>(length, [&](unsigned i) {
        const auto item = static_cast<Code>(gpci_item_at(&items, row * length + i));
        const Code code = Reader<Code>{items}.code_of(item);
        const bool is_null = gpci_is_null(&items, row * length + i);
        mine += is_null ? 1U << 16 : code <= job.greatest;
        return is_null ? ABSENT<Code> : code;
    });
    sum.before(mine, all);
    const gpci_row_counts counts = {length - (all >> 16), all & UINT16_MAX};
    const unsigned index = blockIdx.x % blocks_each * RANK_WARPS + threadIdx.x / GPCI_WARP;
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
            gpci_finish_share(&job, row, share, counts, codes[index],
                              ranks.high == rank ? codes[index] : next);
    }
}

} // namespace

gpc_status gpci_rank_quantiles_gpu(gpci_handle *handle, const gpci_quantile_job *job)
{
    const gpci_rows &rows = job->rows;
    return with_code(rows.items, [&](auto code) {
        using Code = decltype(code);
        if (rows.length > GPCI_ALWAYS_RANKED_ROW) {
            const auto each = static_cast<unsigned>(gpci_divide_up(rows.length, RANK_WARPS));
            return gpci_launch(handle, rank_by_warps<Code>, rows.count * each, RANK_THREADS, 0,
                               *job, each);
        }
        const RowTiles tiles(handle->device, rows.items.length, rows.length);
        return gpci_launch(handle, rank_by_threads<Code>, tiles.blocks(), RowTiles::THREADS, 0,
                           *job, tiles);
    });
}
