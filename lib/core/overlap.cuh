/* From sm_90 on, a launch can overlap the end of the one before it in its stream, which saves a
 * microsecond or two. Such a kernel starts with gpci_await_earlier. */
#ifndef GPCI_CORE_OVERLAP_CUH
#define GPCI_CORE_OVERLAP_CUH

#include "core/launch.cuh"

/* Comes before any access to global memory. */
static __device__ __forceinline__ void gpci_await_earlier()
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

/* As gpci_launch. A capture gets a plain one, since CUDA 12.2 has no such edges in its graphs. */
template <class... Parameters, class... Arguments>
static gpc_status gpci_launch_early(gpci_handle *handle, void (*kernel)(Parameters...),
                                    uint64_t blocks, unsigned threads, size_t shared_bytes,
                                    const Arguments &...arguments)
{
    return gpci_launch_as(handle->device->architecture >= 90 && !handle->capturing, handle, kernel,
                          blocks, threads, shared_bytes, arguments...);
}

#endif
