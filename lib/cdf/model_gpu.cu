/* The kernel of a model. */
#include "cdf/model.h"
#include "core/launch.cuh"

namespace
{

constexpr unsigned TASK_THREADS = 256;

__global__ void __launch_bounds__(TASK_THREADS) run_task(const __grid_constant__ gpci_cdf_task task)
{
    gpci_task_work(&task, gpci_thread_index(), task.count, uint64_t{gridDim.x} * TASK_THREADS);
}

} // namespace

gpc_status gpci_cdf_run_gpu(gpci_handle *handle, const gpci_cdf_task *task)
{
    return gpci_launch(handle, run_task, gpci_striding_blocks(handle, task->count, TASK_THREADS),
                       TASK_THREADS, 0, *task);
}
