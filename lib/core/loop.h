/* One source for a plain loop on either back end. For a function
 *     GPCI_INLINE void item(const job_type *job, uint64_t index)
 * GPCI_DEFINE_LOOP(item, job_type) defines item_loop(handle, &job, count, live), which calls it for
 * each index below `count`, and below *live, in the device's memory, if that is not NULL. The
 * header that says so is included by C code and by one .cu file. */
#ifndef GPCI_CORE_LOOP_H
#define GPCI_CORE_LOOP_H

#include "core/handle.h"

#include <gpucore/detail/loop.h>

#ifdef __CUDACC__

#include "core/launch.cuh"

/* Short blocks, which the card takes in order, keep neighbouring items close in time, whatever
 * the kernel's registers. A loop that may find no items has only enough to fill the card. */
static inline uint64_t gpci_loop_blocks(const gpci_handle *handle, uint64_t count, unsigned threads,
                                        bool may_be_empty)
{
    constexpr unsigned items = 4; /* for each thread; tuned on an H100 */
    return gpci_max(gpci_striding_blocks(handle, count, threads),
                    may_be_empty ? 0 : gpci_min(count / threads / items, INT32_MAX));
}

#define GPCI_DEFINE_LOOP(item, job_type)                                                          \
    extern "C" gpc_status item##_on_gpu(gpci_handle *handle, const job_type *job, uint64_t count, \
                                        const uint64_t *live)                                     \
    {                                                                                             \
        constexpr unsigned threads = 256;                                                         \
        return gpci_launch(handle, gpci_loop_kernel<job_type, item>,                              \
                           gpci_loop_blocks(handle, count, threads, live), threads, 0, *job,      \
                           count, live);                                                          \
    }

#else

#define GPCI_DEFINE_LOOP(item, job_type)                                                \
    gpc_status item##_on_gpu(gpci_handle *handle, const job_type *job, uint64_t count,  \
                             const uint64_t *live);                                     \
    GPCI_DEFINE_PIECE(item, job_type)                                                   \
    __attribute__((unused)) static inline gpc_status item##_loop(                       \
        gpci_handle *handle, const job_type *job, uint64_t count, const uint64_t *live) \
    {                                                                                   \
        if (handle->device->kind == GPC_DEVICE_GPU)                                     \
            return GPCI_ON_GPU(item##_on_gpu(handle, job, count, live));                \
        gpc_parallel_for(handle->device, gpci_live_count(count, live), GPCI_LOOP_GRAIN, \
                         item##_piece, (void *)job);                                    \
        return GPC_OK;                                                                  \
    }

#endif

#endif
