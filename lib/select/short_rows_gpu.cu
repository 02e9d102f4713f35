/* Picks in rows that fit the registers of a warp, or of a few of its lanes. */
#include "select/lanes.cuh"
#include "select/quantile.h"
#include "select/top.h"

using namespace gpci;

namespace
{

constexpr unsigned THREADS = 128;
constexpr unsigned EACH = GPCI_SHORT_ROW / GPCI_WARP;

/* A lane holds the items lane, lane + lanes.count, ... A row past the last holds none. */
template <class Code> struct Row {
    Lanes lanes;
    uint64_t number;
    unsigned lane;
    bool is_real;
    Code codes[EACH];

    __device__ Row(const gpci_rows &rows, unsigned lane_bits)
        : lanes{1U << lane_bits}, number(gpci_thread_index() >> lane_bits),
          lane(threadIdx.x & (lanes.count - 1)), is_real(number < rows.count)
    {
        const uint64_t start = number * rows.length;
        Reader<Code, true>{rows.items}.read(start + lane, lanes.count,
                                            is_real ? start + rows.length : 0, codes);
    }
};

/* Counts the lesser items, and then the equal ones in their order. */
template <class Code>
__global__ void __launch_bounds__(THREADS)
    locate_kernel(const __grid_constant__ gpci_locating job, unsigned lane_bits)
{
    const Row<Code> row(job.rows, lane_bits);
    const auto wanted = static_cast<Code>(
        row.is_real ? gpci_code_of(&job.rows.items, gpci_item_at(&job.values, row.number)) : 0);
    unsigned passed = 0;
#pragma unroll
    for (const Code code : row.codes)
        passed += code < wanted;
    passed = row.lanes.sum(passed);
    unsigned found = UINT32_MAX;
#pragma unroll
    for (unsigned i = 0; i < EACH; i++) {
        const uint32_t equal = __ballot_sync(GPCI_ALL_LANES, row.codes[i] == wanted) >>
                               (threadIdx.x % GPCI_WARP - row.lane);
        if (row.codes[i] == wanted &&
            passed + gpci_popcount(equal & ((1U << row.lane) - 1)) == job.rank)
            found = i << lane_bits | row.lane;
        passed += gpci_popcount(equal << (GPCI_WARP - row.lanes.count));
    }
    if (row.is_real && found != UINT32_MAX)
        gpci_finish_locating(&job, row.number, found);
}

/* Takes out the least item, k times. */
template <class Code>
__global__ void __launch_bounds__(THREADS)
    top_kernel(const __grid_constant__ gpci_top_job job, unsigned lane_bits)
{
    const Row<Code> row(job.rows, lane_bits);
    unsigned taken = 0, noted = 0;
    for (unsigned place = 0; place < job.k; place++) {
        Code best = ABSENT<Code>;
        unsigned slot = EACH;
#pragma unroll
        for (unsigned i = EACH; i-- > 0;)
            if (!(taken >> i & 1) && row.codes[i] <= best)
                best = row.codes[i], slot = i;
        const unsigned mine = slot << lane_bits | row.lane;
        const unsigned index = row.lanes.least(best == row.lanes.least(best) ? mine : UINT32_MAX);
        taken |= unsigned{index == mine} << slot;
        /* The lanes note one each, and then write together. */
        const unsigned turn = place & (row.lanes.count - 1);
        noted = turn == row.lane ? index : noted;
        if ((turn == row.lanes.count - 1 || place == job.k - 1) && row.lane <= turn && row.is_real)
            gpci_set_top(&job, row.number, place - turn + row.lane, noted);
    }
}

template <class Job>
gpc_status launch(gpci_handle *handle, void (*kernel)(Job, unsigned), const Job &job)
{
    const unsigned lane_bits = gpci_log2_up(gpci_divide_up(job.rows.length, EACH));
    return gpci_launch(handle, kernel, gpci_divide_up(job.rows.count << lane_bits, THREADS),
                       THREADS, 0, job, lane_bits);
}

} // namespace

gpc_status gpci_short_locate_gpu(gpci_handle *handle, const gpci_locating *job)
{
    return with_code(job->rows.items, [&](auto code) {
        return launch(handle, locate_kernel<decltype(code)>, *job);
    });
}

gpc_status gpci_short_top_gpu(gpci_handle *handle, const gpci_top_job *job)
{
    return with_code(job->rows.items,
                     [&](auto code) { return launch(handle, top_kernel<decltype(code)>, *job); });
}
