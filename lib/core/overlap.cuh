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
    if (handle->device->architecture < 90 || handle->capturing || blocks == 0 || blocks > INT32_MAX)
        return gpci_launch(handle, kernel, blocks, threads, shared_bytes, arguments...);
    if (shared_bytes > 24 << 10)
        GPCI_TRY(gpci_allow_shared_bytes(handle->device, reinterpret_cast<const void *>(kernel),
                                         shared_bytes));
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t launch = {dim3(static_cast<unsigned>(blocks)),
                                       dim3(threads),
                                       shared_bytes,
                                       handle->stream,
                                       &early,
                                       1};
    return gpci_cuda_status(handle->device, cudaLaunchKernelEx(&launch, kernel, arguments...));
}

#endif
