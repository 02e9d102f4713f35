/* The kernels of a model. */
#include "cdf/model.h"
#include "core/launch.cuh"

namespace
{

constexpr unsigned TASK_THREADS = 256;
/* Enough to fill a multiprocessor, and few enough that adding up the threads' totals is cheap. */
constexpr unsigned TASK_BLOCKS_PER_MULTIPROCESSOR = 8;
constexpr unsigned RANK_THREADS = 1024;

__global__ void __launch_bounds__(TASK_THREADS) run_task(const __grid_constant__ gpci_cdf_task task)
{
    gpci_task_work(&task, gpci_thread_index(), task.count, uint64_t{gridDim.x} * TASK_THREADS);
}

/* A warp counts the codes that come before its own. */
__global__ void __launch_bounds__(RANK_THREADS)
    rank_sample(const uint64_t *sample, uint32_t count, uint64_t *knots)
{
    __shared__ uint64_t codes[GPCI_SMALL_SAMPLE];
    for (unsigned i = threadIdx.x; i < count; i += RANK_THREADS)
        codes[i] = sample[i];
    __syncthreads();
    const auto mine = static_cast<unsigned>(gpci_thread_index() / GPCI_WARP);
    if (mine >= count)
        return;
    const uint64_t code = codes[mine];
    unsigned other = threadIdx.x % GPCI_WARP;
    unsigned rank = 0;
    for (; other < mine; other += GPCI_WARP)
        rank += codes[other] <= code;
    for (; other < count; other += GPCI_WARP)
        rank += codes[other] < code;
    for (int step = 1; step < int{GPCI_WARP}; step *= 2)
        rank += __shfl_xor_sync(GPCI_ALL_LANES, rank, step);
    if (threadIdx.x % GPCI_WARP == 0)
        knots[rank] = code;
}

} // namespace

gpc_status gpci_cdf_run_gpu(gpci_handle *handle, const gpci_cdf_task *task)
{
    const uint64_t most = uint64_t{handle->device->multiprocessors} * TASK_BLOCKS_PER_MULTIPROCESSOR;
    const uint64_t blocks = gpci_min(gpci_divide_up(task->count, TASK_THREADS), most);
    return gpci_launch(handle, run_task, blocks, TASK_THREADS, 0, *task);
}

gpc_status gpci_sort_small_sample_gpu(gpci_handle *handle, const uint64_t *sample, uint32_t count,
                                      uint64_t *knots)
{
    return gpci_launch(handle, rank_sample, gpci_divide_up(count, RANK_THREADS / GPCI_WARP),
                       RANK_THREADS, 0, sample, count, knots);
}
