/* What every kernel and launcher needs. */
#ifndef GPCI_CORE_LAUNCH_CUH
#define GPCI_CORE_LAUNCH_CUH

#include "core/handle.h"

#include <cuda_runtime.h>

constexpr unsigned GPCI_WARP = 32;
constexpr unsigned GPCI_ALL_LANES = 0xffffffffU;

/* For __launch_bounds__: `blocks`, or as many as a multiprocessor of the target holds. Only the
 * data-centre cards hold 2048 threads and 32 blocks. */
constexpr unsigned gpci_resident_blocks(unsigned threads, unsigned blocks)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 800 && __CUDA_ARCH__ != 900 && __CUDA_ARCH__ != 1000
    const unsigned by_threads = (__CUDA_ARCH__ == 750 ? 1024 : 1536) / threads;
    const unsigned most = by_threads < 16 ? by_threads : 16;
#else
    const unsigned by_threads = 2048 / threads;
    const unsigned most = by_threads < 32 ? by_threads : 32;
#endif
    return blocks < most ? blocks : most;
}

static __device__ __forceinline__ uint64_t gpci_thread_index()
{
    return uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

/* For a kernel whose threads stride over `count` items: enough blocks to fill the card. */
static inline uint64_t gpci_striding_blocks(const gpci_handle *handle, uint64_t count,
                                            unsigned threads)
{
    return gpci_min(gpci_divide_up(count, threads),
                    uint64_t{handle->device->multiprocessors} * 2048 / threads);
}

/* Comes before a device-wide call of CUB, which would return as its own any error that this thread
 * has left unread, such as a failed cudaMalloc in a caller's allocator. */
static inline void gpci_forget_cuda_error()
{
    (void)cudaGetLastError();
}

/* Launches `blocks` blocks, which may be none, on the stream of the handle's call. For `is_early`,
 * see core/overlap.cuh. */
template <class... Parameters, class... Arguments>
static gpc_status gpci_launch_as(bool is_early, gpci_handle *handle, void (*kernel)(Parameters...),
                                 uint64_t blocks, unsigned threads, size_t shared_bytes,
                                 const Arguments &...arguments)
{
    /* A kernel has 48 KiB without asking, of which its static arrays take some. */
    constexpr size_t shared_bytes_by_default = size_t{24} << 10;
    if (blocks == 0)
        return GPC_OK;
    if (blocks > INT32_MAX)
        return GPC_ERR_LIMIT;
    if (shared_bytes > shared_bytes_by_default)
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
                                       is_early};
    return gpci_cuda_status(handle->device, cudaLaunchKernelEx(&launch, kernel, arguments...));
}

template <class... Parameters, class... Arguments>
static gpc_status gpci_launch(gpci_handle *handle, void (*kernel)(Parameters...), uint64_t blocks,
                              unsigned threads, size_t shared_bytes, const Arguments &...arguments)
{
    return gpci_launch_as(false, handle, kernel, blocks, threads, shared_bytes, arguments...);
}

#endif
