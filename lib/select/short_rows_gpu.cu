/* Selection in rows that fit the registers of a warp, or of a few of its lanes. */
#include "select/lanes.cuh"
#include "select/quantile.h"
#include "select/top.h"

using namespace gpci;

namespace
{

constexpr unsigned THREADS = 128;
constexpr unsigned EACH = GPCI_SHORT_ROW / GPCI_WARP;

/* A lane holds the items lane, lane + lanes.count, ... A row past the last holds none. */
template <class Code, bool TIES> struct Row {
    Lanes lanes;
    uint64_t number;
    unsigned lane;
    bool is_real;
    unsigned nulls;
    Code codes[EACH];

    __device__ Row(const gpci_rows &rows, unsigned lane_bits)
        : lanes{1U << lane_bits}, number(gpci_thread_index() >> lane_bits),
          lane(threadIdx.x & (lanes.count - 1)), is_real(number < rows.count)
    {
        const uint64_t start = number * rows.length;
        nulls = Reader<Code, TIES>{rows.items}.read(start + lane, lanes.count,
                                                    is_real ? start + rows.length : 0, codes);
    }

    __device__ unsigned count_through(Code last) const
    {
        unsigned count = 0;
#pragma unroll
        for (const Code code : codes)
            if (code <= last)
                count++;
        return lanes.sum(count);
    }

    /* Lesser codes go round to the top. Some code must be at least `first`. */
    __device__ Code least_from(Code first) const
    {
        Code least = ABSENT<Code>;
#pragma unroll
        for (const Code code : codes)
            least = min(least, code - first);
        return lanes.least(least) + first;
    }

    /* The greatest code + 1, ABSENT aside. */
    __device__ Code beyond() const
    {
        Code most = 0;
#pragma unroll
        for (const Code code : codes)
            most = max(most, code + 1);
        return lanes.most(most);
    }

    /* A bitonic network, for a row that one lane holds. */
    __device__ void sort()
    {
#pragma unroll
        for (unsigned run = 2; run <= EACH; run *= 2)
#pragma unroll
            for (unsigned step = run / 2; step > 0; step /= 2)
#pragma unroll
                for (unsigned i = 0; i < EACH; i++) {
                    const Code a = codes[i], b = codes[i ^ step];
                    if (!(i & step)) {
                        codes[i] = i & run ? max(a, b) : min(a, b);
                        codes[i ^ step] = i & run ? min(a, b) : max(a, b);
                    }
                }
    }

    __device__ Code at(uint64_t index) const
    {
        Code code = codes[0];
#pragma unroll
        for (unsigned i = 1; i < EACH; i++)
            code = i == static_cast<unsigned>(index) ? codes[i] : code;
        return code;
    }

    /* Bisects until the code of that rank is the first of those left. */
    __device__ Code select(unsigned rank, Code low, Code high) const
    {
        high = rank == 0 ? low : high;
        while (__any_sync(GPCI_ALL_LANES, low < high)) {
            const Code middle = low + (high - low) / 2;
            const unsigned count = count_through(middle);
            if (low < high) {
                low = count <= rank ? middle + 1 : low;
                high = count < rank ? high : count == rank ? low : middle;
            }
        }
        return least_from(low);
    }
};

template <class Code>
__global__ void __launch_bounds__(THREADS)
    quantile_kernel(const __grid_constant__ gpci_quantile_job job, unsigned lane_bits)
{
    Row<Code, false> row(job.rows, lane_bits);
    gpci_row_counts counts = {job.rows.length, 0};
    if (job.rows.items.validity)
        counts.present -= row.lanes.sum(row.nulls);
    counts.numbers = numbers_among<Code>(
        counts.present, row.count_through(static_cast<Code>(job.greatest)), job.greatest);
    if (lane_bits == 0) {
        row.sort();
        for (unsigned share = 0; share < job.share_count && row.is_real; share++) {
            const gpci_quantile_ranks ranks =
                gpci_wanted_ranks(&job, share, gpci_max(counts.numbers, 1));
            gpci_finish_share(&job, row.number, share, counts, row.at(ranks.low),
                              row.at(ranks.high));
        }
        return;
    }
    const Code least = row.least_from(0), beyond = row.beyond();
    for (unsigned share = 0; share < job.share_count; share++) {
        const gpci_quantile_ranks ranks =
            gpci_wanted_ranks(&job, share, gpci_max(counts.numbers, 1));
        const Code low = row.select(static_cast<unsigned>(ranks.low), least, beyond);
        Code high = low;
        if (__any_sync(GPCI_ALL_LANES, ranks.high != ranks.low)) {
            const Code next = row.least_from(low + 1);
            high = row.count_through(low) > ranks.high ? low : next;
        }
        if (row.is_real && row.lane == 0)
            gpci_finish_share(&job, row.number, share, counts, low, high);
    }
}

/* Counts the lesser items, and then the equal ones in their order. */
template <class Code>
__global__ void __launch_bounds__(THREADS)
    locate_kernel(const __grid_constant__ gpci_locating job, unsigned lane_bits)
{
    const Row<Code, true> row(job.rows, lane_bits);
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
    const Row<Code, true> row(job.rows, lane_bits);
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

/* A warp for each item counts those that come before it. That is the most work, but the least wait.
 */
template <class Code>
__global__ void __launch_bounds__(THREADS) count_kernel(const __grid_constant__ gpci_top_job job)
{
    constexpr unsigned BATCH = 8;
    const auto length = static_cast<unsigned>(job.rows.length);
    const unsigned item = (blockIdx.x * THREADS + threadIdx.x) / GPCI_WARP;
    const unsigned row = item / length, index = item % length;
    if (row >= job.rows.count)
        return;
    const gpci_column &items = job.rows.items;
    const Reader<Code, true> reader = {items};
    const uint64_t own = gpci_item_at(&items, item);
    unsigned place = 0;
    for (unsigned first = threadIdx.x % GPCI_WARP; first < length; first += BATCH * GPCI_WARP) {
        Code codes[BATCH];
        reader.read(row * length + first, GPCI_WARP, (row + 1) * length, codes);
        const Code mine = reader.code_of(static_cast<Code>(own));
#pragma unroll
        for (unsigned i = 0; i < BATCH; i++)
            place += codes[i] < mine || (codes[i] == mine && first + i * GPCI_WARP < index);
    }
    place = Lanes{}.sum(place);
    if (place < job.k && threadIdx.x % GPCI_WARP == 0)
        gpci_set_top(&job, row, place, index);
}

template <class Job>
gpc_status launch(gpci_handle *handle, void (*kernel)(Job, unsigned), const Job &job)
{
    const unsigned lane_bits = gpci_log2_up(gpci_divide_up(job.rows.length, EACH));
    return gpci_launch(handle, kernel, gpci_divide_up(job.rows.count << lane_bits, THREADS),
                       THREADS, 0, job, lane_bits);
}

} // namespace

gpc_status gpci_short_quantiles_gpu(gpci_handle *handle, const gpci_quantile_job *job)
{
    return with_code(job->rows.items, [&](auto code) {
        return launch(handle, quantile_kernel<decltype(code)>, *job);
    });
}

gpc_status gpci_short_locate_gpu(gpci_handle *handle, const gpci_locating *job)
{
    return with_code(job->rows.items, [&](auto code) {
        return launch(handle, locate_kernel<decltype(code)>, *job);
    });
}

gpc_status gpci_tiny_top_gpu(gpci_handle *handle, const gpci_top_job *job)
{
    const uint64_t blocks = gpci_divide_up(job->rows.items.length * GPCI_WARP, THREADS);
    return with_code(job->rows.items, [&](auto code) {
        return gpci_launch(handle, count_kernel<decltype(code)>, blocks, THREADS, 0, *job);
    });
}

gpc_status gpci_short_top_gpu(gpci_handle *handle, const gpci_top_job *job)
{
    return with_code(job->rows.items,
                     [&](auto code) { return launch(handle, top_kernel<decltype(code)>, *job); });
}
