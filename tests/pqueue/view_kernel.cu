#include "rounds.h"
#include "view_kernel.h"

#include <gpucore/pqueue.cuh>

/* The typed form, where the queue's shape is one of these. */
__device__ static gpc_status push_typed(gpc_pqueue_view view, uint64_t key, uint64_t value)
{
    gpc_status status =
        gpc_pqueue_view_push(view, __uint_as_float(static_cast<uint32_t>(key)), value);
    if (status == GPC_ERR_ARGUMENT)
        status =
            gpc_pqueue_view_push(view, static_cast<int64_t>(key), static_cast<uint32_t>(value));
    return status;
}

__global__ static void push_items(view_pushes pushes)
{
    uint64_t i = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i >= pushes.count)
        return;
    uint64_t key = pushes.keys[i];
    gpc_pqueue_view view = key % 2 ? pushes.views[1] : pushes.views[0];
    if (i % 3 == 0) {
        __nanosleep(key % 512);
        pushes.statuses[i] = gpc_pqueue_view_push_bits(view, key, pushes.values[i]);
    } else {
        pushes.statuses[i] = push_typed(view, key, pushes.values[i]);
    }
}

int push_from_kernel(view_pushes pushes)
{
    constexpr unsigned threads = 128;
    push_items<<<gpci_divide_up(pushes.count, threads), threads>>>(pushes);
    return cudaGetLastError();
}

__global__ static __launch_bounds__(1024) void rounds_kernel(rounds job)
{
    run_rounds(job);
}

int launch_rounds(rounds job, unsigned blocks, unsigned threads)
{
    void *arguments[] = {&job};
    return cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(rounds_kernel), blocks,
                                       threads, arguments);
}
