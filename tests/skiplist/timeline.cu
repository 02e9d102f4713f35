#include "timeline.h"

template <bool JUDGES>
static __global__ void run_timeline(const __grid_constant__ timeline job, uint64_t count)
{
    const uint64_t thread = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (thread < count && JUDGES)
        timeline_judge(&job, thread);
    else if (thread < count)
        timeline_record(&job, thread);
}

gpc_status timeline_launch(const timeline *job, bool judges)
{
    const uint64_t count = judges ? job->keys : job->threads;
    const auto blocks = static_cast<unsigned>(gpci_divide_up(count, 128));
    (judges ? run_timeline<true> : run_timeline<false>)<<<blocks, 128>>>(*job, count);
    return cudaGetLastError() == cudaSuccess ? GPC_OK : GPC_ERR_DEVICE;
}
