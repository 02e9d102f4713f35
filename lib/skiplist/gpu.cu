/* The skip list's primitives on a GPU. */
#include "core/block_sum.cuh"
#include "skiplist/gpu_sweep.cuh"
#include "skiplist/items.h"

#include <cub/device/device_scan.cuh>
#include <cuda_pipeline.h>
#include <gpucore/detail/crew_sort.h>

namespace
{

/* All measured on an H100 with 2^24 keys. */
constexpr unsigned THREADS = 128;
/* With this share of the list's size in new keys, most segments would need a repair anyway. */
constexpr unsigned MERGE_RATIO = 10;
/* Inserts are left to a repair if their warp sends more than this to one leaf. */
constexpr unsigned CROWD_IN_A_WARP = 4;
/* Much of a smaller batch is under way before a hot key can be noted. */
constexpr uint64_t LEAST_HOT_BATCH = 1 << 19;
constexpr uint64_t MOST_FOR_A_CREW = 1 << 16;

/* With fewer scans than this for each turn, the halves of a warp take fewer turns. */
constexpr uint64_t SCANS_A_TURN = 1 << 13;
constexpr unsigned REPAIR_THREADS = 256;

constexpr unsigned WARPS = THREADS / GPCI_WARP;
constexpr int SCAN_LANES = GPCI_WARP / 2;

using kernel = void(gpci_sl_job, uint64_t);
using pass_kernel = void(gpci::Pass, uint64_t);

template <kernel *KERNEL>
gpc_status launch(gpci_handle *handle, const gpci_sl_job *job, uint64_t count)
{
    return gpci_launch(handle, KERNEL, gpci_divide_up(count, THREADS), THREADS, 0, *job, count);
}

/* The scans that each half of a warp runs. */
__host__ __device__ unsigned scan_turns(uint64_t count)
{
    return gpci_min(gpci_divide_up(count, SCANS_A_TURN), SCAN_LANES);
}

template <kernel *KERNEL>
gpc_status launch_scans(gpci_handle *handle, const gpci_sl_job *job, uint64_t count)
{
    return gpci_launch(handle, KERNEL,
                       gpci_divide_up(count, THREADS / SCAN_LANES * scan_turns(count)), THREADS, 0,
                       *job, count);
}

/* Blocks stride over the items, of which there may be fewer than `count`. */
template <kernel *KERNEL, unsigned BLOCK, unsigned MOST_A_MULTIPROCESSOR = 1 << 10>
gpc_status launch_blocks(gpci_handle *handle, const gpci_sl_job *job, uint64_t count)
{
    return gpci_launch(handle, KERNEL,
                       gpci_min(count, MOST_A_MULTIPROCESSOR * handle->device->multiprocessors),
                       BLOCK, 0, *job, count);
}

#define KERNEL(name, least_blocks) KERNEL_OF(THREADS, name, least_blocks)
#define PASS_KERNEL(name, least_blocks)                                                            \
    __global__ __launch_bounds__(PASS_THREADS<GPCI_WORD>,                                          \
                                 gpci_resident_blocks(PASS_THREADS<GPCI_WORD>, least_blocks)) void \
        GPCI_W(name##_kernel)(const __grid_constant__ gpci::Pass pass, uint64_t count)
#define KERNEL_OF(threads, name, least_blocks)                                              \
    __global__ __launch_bounds__(threads, gpci_resident_blocks(threads, least_blocks)) void \
        GPCI_W(name##_kernel)(const __grid_constant__ gpci_sl_job job, uint64_t count)

/* clang-format off */
#include "skiplist/gpu_loads.cuh"
#include "skiplist/gpu_hot.cuh"
#include "skiplist/gpu_pass.cuh"
#define GPCI_WIDTH 32
#include "skiplist/gpu_batch.cuh"
#include "skiplist/gpu_scan.cuh"
#include "skiplist/gpu_repair.cuh"
#include "skiplist/gpu_errand.cuh"
#include "skiplist/gpu_steps.cuh"
#undef GPCI_WIDTH
#define GPCI_WIDTH 64
#include "skiplist/gpu_batch.cuh"
#include "skiplist/gpu_scan.cuh"
#include "skiplist/gpu_repair.cuh"
#include "skiplist/gpu_errand.cuh"
#include "skiplist/gpu_steps.cuh"
#undef GPCI_WIDTH
/* clang-format on */

gpc_status sum(gpci_handle *handle, uint64_t *numbers, uint64_t count, void *scratch,
               uint64_t *scratch_bytes)
{
    size_t bytes = scratch ? *scratch_bytes : 0;
    gpci_forget_cuda_error();
    const cudaError_t error =
        cub::DeviceScan::ExclusiveSum(scratch, bytes, numbers, count, handle->stream);
    *scratch_bytes = bytes;
    return gpci_cuda_status(handle->device, error);
}

} // namespace

const gpci_sl_backend gpci_sl_gpu = {.width32 = &primitives32,
                                     .width64 = &primitives64,
                                     .sum = sum,
                                     .merge_ratio = MERGE_RATIO,
                                     .least_hot_batch = LEAST_HOT_BATCH,
                                     .most_for_a_crew = MOST_FOR_A_CREW};
