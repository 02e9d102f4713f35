#include "crowd.h"

static __global__ void run_crowd(const __grid_constant__ crowd job, uint64_t threads)
{
    const uint64_t thread = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (thread < threads)
        crowd_thread(&job, thread);
}

gpc_status crowd_launch(const crowd *job, uint64_t threads)
{
    run_crowd<<<static_cast<unsigned>(gpci_divide_up(threads, 128)), 128>>>(*job, threads);
    return cudaGetLastError() == cudaSuccess ? GPC_OK : GPC_ERR_DEVICE;
}
