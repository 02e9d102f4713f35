/* The GPU's side of each header's loops. */
#include "pq-bench/hold.h"
#include "pq-bench/paths.h"

template <bool BY_QUEUE, bool REAL>
static __global__
__launch_bounds__(LOOP_MAX_BLOCK_THREADS) void search(const __grid_constant__ paths_task task)
{
    if constexpr (BY_QUEUE)
        paths_by_queue(&task, REAL);
    else
        paths_by_piles(&task, REAL);
}

/* A sparse graph has many small rounds, for which barriers between fewer threads are faster. */
void paths_on_gpu(const bench *run, const paths_task *task, unsigned blocks)
{
    void *arguments[] = {const_cast<paths_task *>(task)};
    const unsigned threads = task->round.lanes < 16 ? LOOP_BLOCK_THREADS : LOOP_MAX_BLOCK_THREADS;
    const bool real = task->round.arcs.real;
    const auto kernel = task->keys ? (real ? search<true, true> : search<true, false>)
                                   : (real ? search<false, true> : search<false, false>);
    device_require_cuda(cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(kernel), blocks,
                                                    threads, arguments, 0, run->stream),
                        "launch a kernel");
}
