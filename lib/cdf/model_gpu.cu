/* The kernels of a model. */
#include "cdf/sample_sort.cuh"
#include "core/launch.cuh"

namespace
{

constexpr unsigned TASK_THREADS = 256;
/* Enough to fill a multiprocessor, and few enough that adding up the threads' totals is cheap. */
constexpr unsigned TASK_BLOCKS_PER_MULTIPROCESSOR = 8;

__global__ void __launch_bounds__(TASK_THREADS) run_task(const __grid_constant__ gpci_cdf_task task)
{
    gpci_task_work(&task, gpci_thread_index(), task.count, uint64_t{gridDim.x} * TASK_THREADS);
}

__global__ void __launch_bounds__(SAMPLE_THREADS) sort_sample(uint64_t *codes, uint32_t count)
{
    __shared__ SampleSort<uint64_t>::TempStorage storage;
    uint64_t mine[SAMPLE_ITEMS];
    for (unsigned k = 0; k < SAMPLE_ITEMS; k++) {
        const unsigned i = k * SAMPLE_THREADS + threadIdx.x;
        mine[k] = i < count ? codes[i] : UINT64_MAX;
    }
    SampleSort<uint64_t>(storage).Sort(mine, Ascending{});
    for (unsigned k = 0; k < SAMPLE_ITEMS; k++) {
        const unsigned i = threadIdx.x * SAMPLE_ITEMS + k;
        if (i < count)
            codes[i] = mine[k];
    }
}

} // namespace

gpc_status gpci_cdf_run_gpu(gpci_owner *owner, const gpci_cdf_task *task)
{
    const uint64_t most = uint64_t{owner->device->multiprocessors} * TASK_BLOCKS_PER_MULTIPROCESSOR;
    const uint64_t blocks = gpci_min(gpci_divide_up(task->count, TASK_THREADS), most);
    return gpci_launch(owner, run_task, blocks, TASK_THREADS, 0, *task);
}

gpc_status gpci_sample_sort_gpu(gpci_owner *owner, uint64_t *codes, uint32_t count)
{
    return gpci_launch(owner, sort_sample, 1, SAMPLE_THREADS, 0, codes, count);
}
