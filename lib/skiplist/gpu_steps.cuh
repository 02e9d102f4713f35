/* The table of steps on a GPU, and those whose items take a block. Included once for each width. */

#include "skiplist/rebuild/merge.cuh"

GPCI_SL_THREAD_STEPS(THREAD_STEP)

/* Most items may turn out to have no work, so each thread looks at one. */
STEP(long_scan, batch, THREADS, 4, STRIDING(MANY_BLOCKS))
{
    __shared__ gpci_sl_share_of_scan shares[THREADS];
    gpci_await_earlier();
    for (uint64_t first = blockIdx.x; first < count; first += uint64_t{THREADS} * gridDim.x) {
        const uint64_t item = first + uint64_t{threadIdx.x} * gridDim.x;
        const gpci_sl_share_of_scan mine =
            item < count ? gpci_sl_scan_share(&map, &batch, item) : gpci_sl_share_of_scan{};
        shares[threadIdx.x] = mine;
        for (int left = __syncthreads_count(mine.parts > 0), turn = 0; left > 0; turn++)
            if (shares[turn].parts > 0) {
                GPCI_W(run_share)(&map, &batch, shares[turn]);
                left--;
            }
        __syncthreads();
    }
}

STEP(rank_leaves, slabs, THREADS, 8, count)
{
    (void)count;
    gpci_await_earlier();
    GPCI_W(rank_leaves)(&map, &slabs, blockIdx.x);
}

/* Few items seldom make many segments due. */
STEP(merge, rebuild, REBUILD_THREADS, GPCI_WIDTH == 32 ? 5 : 4,
     STRIDING(argument->whole || argument->batch.sorted.count > count ? MANY_BLOCKS : SOME_BLOCKS))
{
    __shared__ GPCI_W(merger) merger;
    (void)count;
    gpci_await_earlier();
    merger.run(map, rebuild);
}

STEP(build, rebuild, REBUILD_THREADS, GPCI_WIDTH == 32 ? 8 : 5, count)
{
    __shared__ GPCI_W(held) held;
    (void)count;
    gpci_await_earlier();
    GPCI_W(build_slab)(&map, &rebuild, &held, blockIdx.x);
}

/* clang-format off */
const gpci_sl_steps GPCI_W(gpci_sl_gpu) = {
    GPCI_SL_THREAD_STEPS(ROW) GPCI_SL_BLOCK_STEPS(ROW) .pass = gpci_sl_pass_gpu,
    .rank_segments = rank_segments, .take_counters = take_counters, .run_fused = gpci_sl_run_fused};
/* clang-format on */
