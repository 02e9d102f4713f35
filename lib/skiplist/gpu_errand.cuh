/* An errand as one cooperative kernel. Its steps read nothing by way of the read-only cache, since
 * earlier ones of the same launch may have written it. Included once for each width. */

#if GPCI_WIDTH == 32
constexpr unsigned CREW_WARPS = REPAIR_THREADS / GPCI_WARP;
/* More operations or segments gain more from a second block on each multiprocessor than its
 * barriers lose. */
constexpr uint64_t MOST_FOR_ONE_BLOCK = 1 << 15;

/* One block sums a few numbers. Otherwise each first sums its share. */
__device__ __noinline__ void sum_together(uint64_t *numbers, uint64_t count, uint64_t *block_sums)
{
    constexpr unsigned ITEMS = 8;
    constexpr uint64_t TILE = uint64_t{ITEMS} * REPAIR_THREADS;
    __shared__ gpci::BlockSum<uint64_t, CREW_WARPS> sum;
    const auto sum_of = [&](const uint64_t *words, uint64_t begin, uint64_t end) {
        uint64_t mine = 0, total = 0;
        for (uint64_t i = begin + threadIdx.x; i < end; i += REPAIR_THREADS)
            mine += words[i];
        sum.before(mine, total);
        __syncthreads();
        return total;
    };
    const uint64_t share = gpci_max(gpci_divide_up(count, gridDim.x), TILE);
    const uint64_t end = gpci_min(count, (blockIdx.x + 1) * share);
    uint64_t before = 0;
    if (count > share) {
        before = sum_of(numbers, blockIdx.x * share, end);
        if (threadIdx.x == 0)
            block_sums[blockIdx.x] = before;
        GPCI_MEET();
        before = sum_of(block_sums, 0, blockIdx.x);
    }
    for (uint64_t tile = blockIdx.x * share; tile < end; tile += TILE) {
        const uint64_t first = tile + uint64_t{threadIdx.x} * ITEMS;
        uint64_t mine[ITEMS], all_mine = 0, total = 0;
#pragma unroll
        for (unsigned i = 0; i < ITEMS; i++)
            all_mine += mine[i] = first + i < end ? numbers[first + i] : 0;
        uint64_t running = before + sum.before(all_mine, total);
#pragma unroll
        for (unsigned i = 0; i < ITEMS; running += mine[i++])
            if (first + i < end)
                numbers[first + i] = running;
        before += total;
        __syncthreads();
    }
}
#endif

/* A few items are each placed by a warp, and copied back. */
__device__ __noinline__ void GPCI_W(sort_together)(gpci_pairs pairs, gpci_pairs spare,
                                                   unsigned value_bytes, uint64_t count)
{
    const gpci_widths widths = {GPCI_WIDTH / 8, value_bytes};
    if (count <= GPCI_CREW_TILE || count > GPCI_CREW_MOST_INSERTED) {
        gpci_crew_sort(widths, pairs, pairs, spare, count);
        return;
    }
    gpci_crew_merge(widths, {pairs, pairs, count, 0, {spare, spare, 0}}, false);
    GPCI_MEET();
    gpci_crew_merge(widths, {spare, spare, count, 0, {pairs, pairs, 0}}, true);
}

/* Runs each operation from its leaf, and hands in its outcome. */
template <class Work>
__device__ __forceinline__ void GPCI_W(pass_together)(const gpci_sl_job &job, uint64_t count,
                                                      bool in_place, Work work)
{
    GPCI_EACH_THREAD (item, count) {
        const uint64_t operation = gpci_sl_operation(&job.batch, item);
        const GPCI_WORD key = GPCI_W(key_of)(&job.batch, operation);
        gpci_sl_cursor cursor = GPCI_W(gpci_sl_enter)(&job.list, in_place, key);
        GPCI_W(gpci_sl_descend)(&job.list, in_place, key, &cursor);
        const uint32_t segment = cursor.segment;
        const gpci_sl_outcome outcome =
            work(operation, key, &cursor, GPCI_W(gpci_sl_here)(&cursor));
        if (outcome < GPCI_SL_DEFERRED)
            gpci_sl_add(&job.census[segment], gpci_sl_census_change(outcome));
        const uint64_t turn = outcome <= GPCI_SL_DEFERRED ? gpci_take_turn(&job.tally[outcome]) : 0;
        if (outcome == GPCI_SL_DEFERRED)
            job.batch.deferred[turn] = static_cast<uint32_t>(operation);
    }
}

/* The two steps that need shared memory take turns with it. */
union GPCI_W(workshop) {
    GPCI_W(merger) merger;
    GPCI_W(builder) builder;
};
__shared__ GPCI_W(workshop) GPCI_W(bench);

#define CREW_STEP(name) \
    __device__ __noinline__ void GPCI_W(name##_together)(const gpci_sl_job &job, uint64_t count)
#define PLAIN_CREW_STEP(name)               \
    __attribute__((unused)) CREW_STEP(name) \
    {                                       \
        GPCI_EACH_THREAD (item, count)      \
            GPCI_W(name)(&job, item);       \
    }
GPCI_SL_PLAIN_STEPS(PLAIN_CREW_STEP)

CREW_STEP(merge)
{
    GPCI_W(bench).merger.run(job, count);
}

CREW_STEP(build)
{
    GPCI_W(bench).builder.run(job, count);
}

CREW_STEP(apply_in_place)
{
    GPCI_W(pass_together)(
        job, count, true,
        [&](uint64_t operation, GPCI_WORD key, gpci_sl_cursor *cursor, const GPCI_SL_NODE *leaf) {
            return GPCI_W(apply_in_place)(&job, operation, key, cursor, leaf);
        });
}

CREW_STEP(update)
{
    GPCI_W(pass_together)(
        job, count, true,
        [&](uint64_t operation, GPCI_WORD key, gpci_sl_cursor *cursor, const GPCI_SL_NODE *leaf) {
            GPCI_WORD *value = GPCI_W(update)(&job, operation, key, cursor, leaf);
            if (value && job.batch.op == GPCI_SL_OP_ADD)
                add_atomically(job.batch.value_type, value,
                               GPCI_W(value_of)(&job.batch, operation));
            return value ? GPCI_SL_PRESENT : GPCI_SL_DEFERRED;
        });
}

CREW_STEP(fill)
{
    GPCI_W(pass_together)(
        job, count, true,
        [&](uint64_t operation, GPCI_WORD key, gpci_sl_cursor *cursor, const GPCI_SL_NODE *leaf) {
            return GPCI_W(fill_unless_crowded)(job, __activemask(), operation, key, cursor, leaf);
        });
}

CREW_STEP(apply_lockfree)
{
    GPCI_W(pass_together)(
        job, count, false,
        [&](uint64_t operation, GPCI_WORD key, gpci_sl_cursor *cursor, const GPCI_SL_NODE *) {
            return GPCI_W(apply_lockfree)(&job, operation, key, cursor);
        });
}

#define ERRAND(name) __device__ __noinline__ void GPCI_W(name)
#define STEP(name, count) GPCI_W(name##_together)(errand->job, count)
#define FOR_EACH GPCI_EACH_THREAD
#define SUM(numbers, count) sum_together(numbers, count, errand->state->block_sums)
#define SORT(pairs, widths, count) \
    GPCI_W(sort_together)(pairs, errand->spare, (widths).value, count)
#include "skiplist/errand.h"

__global__
__launch_bounds__(REPAIR_THREADS,
                  2) void GPCI_W(errand_kernel)(const __grid_constant__ gpci_sl_errand given)
{
    __shared__ gpci_sl_errand errand;
    gpci_block_copy(&errand, &given, sizeof errand);
    GPCI_W(do_errand)(&errand);
}

gpc_status GPCI_W(run_errand)(gpci_handle *handle, const gpci_sl_errand *errand)
{
    int blocks = 1;
    if (gpci_max(errand->job.batch.arrays.count, errand->job.segments) > MOST_FOR_ONE_BLOCK &&
        2 * handle->device->multiprocessors <= GPCI_SL_MOST_BLOCKS)
        GPCI_TRY(gpci_cuda_status(handle->device,
                                  cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                                      &blocks, GPCI_W(errand_kernel), REPAIR_THREADS, 0)));
    return gpci_launch_crew(handle, GPCI_W(errand_kernel), blocks > 1 ? 2 : 1, REPAIR_THREADS,
                            *errand);
}

#undef CREW_STEP
#undef PLAIN_CREW_STEP
