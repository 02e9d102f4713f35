/* Gives each row its run's number. A GPU writes scattered words slowly, even within its cache. So
 * the pairs are split by row until a stretch of rows fits in shared memory, and scattered there. */
#include "core/block_sum.cuh"
#include "core/mailbox.cuh"
#include "core/overlap.cuh"
#include "group/runs.h"

using namespace gpci;

namespace
{

/* Tuned on an H100. */
constexpr unsigned THREADS = 512;
constexpr unsigned ITEMS = 8;
constexpr unsigned TILE = THREADS * ITEMS;
constexpr unsigned MOST_SPLIT_BITS = 8; /* a tile then gives each stretch about a line of memory */
constexpr unsigned LAST_STRETCH_BITS = 14;
constexpr unsigned LAST_STRETCH = 1U << LAST_STRETCH_BITS;

/* Each stretch of 2^(shift + bits) rows becomes stretches of 2^shift. */
struct Split {
    const uint64_t *from; /* as gpci_pair_of a row and its run; NULL at first */
    uint64_t *to;
    uint32_t *filled; /* of each new stretch */
    unsigned shift;
    unsigned bits;
};

/* The rows are a permutation, so each stretch's size is known, and it needs no count. */
template <bool FIRST>
__global__ __launch_bounds__(THREADS) void split_by_row(gpci_runs runs, const uint32_t *order,
                                                        Split split)
{
    gpci_await_earlier();
    __shared__ uint64_t staged[TILE];
    __shared__ uint32_t starts[THREADS];
    __shared__ uint32_t distances[THREADS]; /* from a place in `staged` to its own in the output */
    __shared__ BlockSum<uint32_t, THREADS / GPCI_WARP> sum;
    const uint64_t first = uint64_t{blockIdx.x} * TILE;
    const auto count = static_cast<unsigned>(gpci_min(runs.length - first, TILE));
    const auto stretch_of = [&](uint64_t pair) {
        return static_cast<uint32_t>(pair >> 32) >> split.shift & ((1U << split.bits) - 1);
    };
    starts[threadIdx.x] = 0;
    uint64_t pairs[ITEMS];
    uint32_t turns[ITEMS] = {};
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < ITEMS; i++, at += THREADS) {
        const uint64_t place = first + min(at, count - 1);
        pairs[i] =
            FIRST ? gpci_pair_of(order[place], gpci_run_of(&runs, place)) : split.from[place];
    }
    __syncthreads();
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < ITEMS; i++, at += THREADS)
        if (at < count)
            turns[i] = atomicAdd(&starts[stretch_of(pairs[i])], 1);
    __syncthreads();
    const auto stretch =
        static_cast<uint32_t>(first >> (split.shift + split.bits) << split.bits) + threadIdx.x;
    const uint32_t size = starts[threadIdx.x];
    const uint32_t earlier = size ? atomicAdd(&split.filled[stretch], size) : 0;
    uint32_t total = 0;
    const uint32_t start = starts[threadIdx.x] = sum.before(size, total);
    __syncthreads();
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < ITEMS; i++, at += THREADS)
        if (at < count)
            staged[starts[stretch_of(pairs[i])] + turns[i]] = pairs[i];
    distances[threadIdx.x] = (stretch << split.shift) + earlier - start;
    __syncthreads();
#pragma unroll
    for (unsigned i = 0, at = threadIdx.x; i < ITEMS; i++, at += THREADS)
        if (at < count)
            split.to[distances[stretch_of(staged[at])] + at] = staged[at];
}

__global__ __launch_bounds__(THREADS) void place_by_row(const uint64_t *pairs, gpci_column to)
{
    gpci_await_earlier();
    extern __shared__ uint32_t numbers[];
    const uint64_t first = uint64_t{blockIdx.x} * LAST_STRETCH;
    const auto count = static_cast<unsigned>(gpci_min(to.length - first, LAST_STRETCH));
#pragma unroll ITEMS
    for (unsigned at = threadIdx.x; at < LAST_STRETCH; at += THREADS) {
        const uint64_t pair = pairs[first + min(at, count - 1)];
        if (at < count)
            numbers[(pair >> 32) % LAST_STRETCH] = static_cast<uint32_t>(pair);
    }
    __syncthreads();
    for (unsigned at = threadIdx.x; at < count; at += THREADS)
        gpci_set_word(to.data, to.bytes, first + at, numbers[at]);
}

__global__ __launch_bounds__(THREADS) void post_and_scatter(gpci_runs runs, const uint32_t *order,
                                                            uint32_t *to, gpci_mailbox *box)
{
    gpci_await_earlier();
    if (box && gpci_thread_index() == 0)
        gpci_post(box, *runs.count);
    const uint64_t first = uint64_t{blockIdx.x} * TILE + threadIdx.x;
    uint32_t rows[ITEMS], numbers[ITEMS];
#pragma unroll
    for (unsigned i = 0; i < ITEMS; i++) {
        const uint64_t place = gpci_min(first + uint64_t{i} * THREADS, runs.length - 1);
        rows[i] = order[place];
        numbers[i] = static_cast<uint32_t>(gpci_run_of(&runs, place));
    }
#pragma unroll
    for (unsigned i = 0; i < ITEMS; i++)
        if (first + uint64_t{i} * THREADS < runs.length)
            to[rows[i]] = numbers[i];
}

} // namespace

gpc_status gpci_count_and_number_gpu(gpci_handle *handle, const gpci_runs *runs,
                                     const uint32_t *order, uint32_t *to, uint64_t *count)
{
    return gpci_launch_for_word(handle, runs->count, count, [&](gpci_mailbox *box) {
        return gpci_launch_early(handle, post_and_scatter, gpci_divide_up(runs->length, TILE),
                                 THREADS, 0, *runs, order, to, box);
    });
}

gpc_status gpci_number_rows_gpu(gpci_call *call, const gpci_runs *runs, const uint32_t *order,
                                const gpci_column *to)
{
    const uint64_t rows = runs->length, stretches = gpci_divide_up(rows, LAST_STRETCH);
    unsigned shift = gpci_log2((rows - 1) | LAST_STRETCH) + 1;
    const auto levels =
        static_cast<unsigned>(gpci_divide_up(shift - LAST_STRETCH_BITS, MOST_SPLIT_BITS));
    /* An output of 8 bytes can hold pairs, since a block reads its stretch before it writes it. */
    const unsigned buffers = gpci_min(levels, 2) - (to->bytes == sizeof(uint64_t));
    auto *memory = static_cast<uint64_t *>(
        gpci_scratch(call, buffers * rows + levels * stretches, sizeof(uint64_t)));
    GPCI_TRY(call->status);
    auto *filled = reinterpret_cast<uint32_t *>(memory + buffers * rows);
    GPCI_TRY(gpci_fill(&call->handle, filled, 0, levels * stretches * sizeof *filled));
    uint64_t *const arrays[] = {to->bytes == sizeof(uint64_t)
                                    ? reinterpret_cast<uint64_t *>(to->data)
                                    : memory + (buffers - 1) * rows,
                                memory};
    const uint64_t *pairs = nullptr;
    for (unsigned level = 0; level < levels; level++) {
        const unsigned bits = (shift - LAST_STRETCH_BITS) / (levels - level);
        const Split split = {pairs, arrays[level % 2], filled + level * stretches, shift -= bits,
                             bits};
        GPCI_TRY(gpci_launch_early(&call->handle, pairs ? split_by_row<false> : split_by_row<true>,
                                   gpci_divide_up(rows, TILE), THREADS, 0, *runs, order, split));
        pairs = split.to;
    }
    GPCI_TRY(gpci_launch_early(&call->handle, place_by_row, stretches, THREADS,
                               LAST_STRETCH * sizeof(uint32_t), pairs, *to));
    gpci_free_scratch(call, memory);
    return GPC_OK;
}
