#include "core/block_sum.cuh"
#include "core/totals.h"
#include "sort/filter.h"

using namespace gpci;

namespace
{

/* A thread has one word of its block's marks, and a warp the keys of its own words. */
constexpr unsigned THREADS = GPCI_FILTER_BLOCK / GPCI_WARP;

/* The bits that stand for items, in the word of marks from `start` on. */
__device__ uint32_t live_bits(uint64_t start, uint32_t count)
{
    if (start + GPCI_WARP <= count)
        return UINT32_MAX;
    return start < count ? (1U << (count - start)) - 1 : 0;
}

template <class Key, bool BY_THRESHOLD>
__global__ __launch_bounds__(THREADS) void mark(gpci_filtering job)
{
    constexpr unsigned LOADS = 64 / sizeof(Key); /* in flight */
    __shared__ BlockSum<uint32_t, THREADS / GPCI_WARP> sum;
    const auto count = static_cast<uint32_t>(gpci_live_count(job.count, job.live));
    if (threadIdx.x == 0)
        job.starts[0] = job.starts[blockIdx.x + 1] = 0;
    if (blockIdx.x * GPCI_FILTER_BLOCK >= count)
        return;
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const uint32_t first = static_cast<uint32_t>(gpci_thread_index() - lane) * GPCI_WARP + lane;
    const auto *keys = static_cast<const Key *>(job.keys);
    const Key threshold = BY_THRESHOLD ? threshold_of<Key>(job, count) : 0;
    uint32_t word = 0;
    for (unsigned row = 0; row < GPCI_WARP; row += LOADS) {
        Key own[LOADS];
        Key before[LOADS];
#pragma unroll
        for (unsigned k = 0; k < LOADS; k++) {
            const uint32_t i = min(first + (row + k) * GPCI_WARP, count - 1);
            own[k] = keys[i];
            before[k] = BY_THRESHOLD || i == 0 ? ~own[k] : keys[i - 1];
        }
#pragma unroll
        for (unsigned k = 0; k < LOADS; k++) {
            const uint32_t marks =
                __ballot_sync(GPCI_ALL_LANES, BY_THRESHOLD ? code_of(job.order, own[k]) <= threshold
                                                           : own[k] != before[k]);
            word = lane == row + k ? marks : word;
        }
    }
    const uint64_t start = gpci_thread_index() * GPCI_WARP;
    if (!BY_THRESHOLD && job.lists_ties) {
        const uint64_t next = start + GPCI_WARP;
        word |= ~live_bits(start, count);
        const uint32_t next_is_head = next >= count || keys[next] != keys[next - 1];
        word = ~(word & (word >> 1 | next_is_head << 31));
    }
    word &= live_bits(start, count);
    job.marks[gpci_thread_index()] = word;
    uint32_t marked = 0;
    sum.before(gpci_popcount(word), marked);
    if (threadIdx.x == 0)
        job.starts[blockIdx.x + 1] = marked;
}

__global__ __launch_bounds__(THREADS) void expand(gpci_filtering job)
{
    __shared__ BlockSum<uint32_t, THREADS / GPCI_WARP> sum;
    const auto count = static_cast<uint32_t>(gpci_live_count(job.count, job.live));
    const uint32_t first = blockIdx.x * GPCI_FILTER_BLOCK;
    const uint64_t marked = job.starts[gridDim.x];
    const uint64_t passed = all_must_pass(job, marked) ? count : marked;
    if (gpci_thread_index() == 0)
        *job.passed = passed;
    if (first >= count)
        return;
    if (passed == count) {
        for (uint32_t i = first + threadIdx.x; i < min(first + GPCI_FILTER_BLOCK, count);
             i += THREADS)
            job.positions[i] = i;
        return;
    }
    const unsigned lane = threadIdx.x % GPCI_WARP;
    const uint32_t word = job.marks[gpci_thread_index()];
    uint32_t total = 0;
    const uint32_t start =
        static_cast<uint32_t>(job.starts[blockIdx.x]) + sum.before(gpci_popcount(word), total);
    for (uint32_t rows = __ballot_sync(GPCI_ALL_LANES, word != 0); rows != 0; rows &= rows - 1) {
        const unsigned row = gpci_lowest_bit(rows);
        const uint32_t marks = __shfl_sync(GPCI_ALL_LANES, word, static_cast<int>(row));
        const uint32_t place = __shfl_sync(GPCI_ALL_LANES, start, static_cast<int>(row));
        if (marks >> lane & 1)
            job.positions[place + gpci_popcount(marks & ((1U << lane) - 1))] =
                first + (threadIdx.x - lane + row) * GPCI_WARP + lane;
    }
}

} // namespace

gpc_status gpci_filter_gpu(gpci_handle *handle, const gpci_filtering *job)
{
    const uint64_t blocks = gpci_filter_blocks(job->count);
    GPCI_TRY(with_key<true>(job->key_bytes, [&](auto key) {
        using Key = decltype(key);
        return gpci_launch(handle, job->sample ? mark<Key, true> : mark<Key, false>, blocks,
                           THREADS, 0, *job);
    }));
    GPCI_TRY(gpci_sum_totals(handle, job->starts, blocks, nullptr));
    return gpci_launch(handle, expand, blocks, THREADS, 0, *job);
}
